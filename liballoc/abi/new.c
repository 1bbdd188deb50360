/* C++'s operators new and delete, by their mangled names, in libompalloc-jemalloc.so. The standard
 * library's would call malloc and do, but jemalloc has its own, which do not, and those win
 * wherever the standard library is only an indirect dependency of the program. */
#include <dlfcn.h>
#include <ompalloc.h>
#include <stdlib.h>

#include "abi/malloc.h"

/* When there is no memory, the standard library's definition runs the new-handler and throws or
 * returns null; jemalloc's would quietly use other memory. Every form takes up to three arguments
 * in registers, so one signature serves to pass them on. */
static void *ask_library(const char *name, size_t size, size_t second, size_t third)
{
    void *library = dlopen("libc++.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (!library)
        library = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
    void *(*next)(size_t, size_t, size_t) =
        (__typeof__(next))dlsym(library ? library : RTLD_NEXT, name);
    return next ? next(size, second, third) : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it defines a function
#define NEW(name, alignment)                                                                       \
    OA_PUBLIC void *name(size_t size, size_t second, size_t third)                                 \
    {                                                                                              \
        void *block = oa_malloc(alignment, size, false, OA_CALLER);                                \
        return block ? block : ask_library(#name, size, second, third);                            \
    }
// NOLINTEND(bugprone-macro-parentheses)

NEW(_Znwm, 1)
NEW(_Znam, 1)
NEW(_ZnwmRKSt9nothrow_t, 1)
NEW(_ZnamRKSt9nothrow_t, 1)
NEW(_ZnwmSt11align_val_t, second)
NEW(_ZnamSt11align_val_t, second)
NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, second)
NEW(_ZnamSt11align_val_tRKSt9nothrow_t, second)

OA_PUBLIC void _ZdlPv(void *block)
{
    free(block);
}

#define DELETE(name) OA_PUBLIC void name(void *block) __attribute__((alias("_ZdlPv")))

DELETE(_ZdaPv);
DELETE(_ZdlPvm);
DELETE(_ZdaPvm);
DELETE(_ZdlPvRKSt9nothrow_t);
DELETE(_ZdaPvRKSt9nothrow_t);
DELETE(_ZdlPvSt11align_val_t);
DELETE(_ZdaPvSt11align_val_t);
DELETE(_ZdlPvmSt11align_val_t);
DELETE(_ZdaPvmSt11align_val_t);
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t);
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t);
