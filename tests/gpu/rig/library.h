/* The tests open the drivers as they go, so that a case can leave that to ompalloc. */
#ifndef TESTS_GPU_LIBRARY_H
#define TESTS_GPU_LIBRARY_H

#include <dlfcn.h>

#include "support/case.h"

static inline void *function_of(const char *file, const char *name)
{
    void *library = dlopen(file, RTLD_NOW), *function = library ? dlsym(library, name) : NULL;
    if (!function)
        FAIL("%s", dlerror());
    return function;
}

/* The header's macros apply first, so that cuMemAlloc stands for cuMemAlloc_v2. */
#define FUNCTION(file, name) ((__typeof__(name) *)function_of(file, QUOTED(name)))
#define QUOTED(name) #name

/* Each fails the case unless the call succeeds. */
#define CUDA(name, ...) CHECK(FUNCTION("libcuda.so.1", name)(__VA_ARGS__) == 0)
#define HSA(name, ...) CHECK(FUNCTION("libhsa-runtime64.so.1", name)(__VA_ARGS__) == 0)

#endif
