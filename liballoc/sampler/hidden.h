/* The definitions that the sampler's own hide. */
#ifndef OA_SAMPLER_HIDDEN_H
#define OA_SAMPLER_HIDDEN_H

#include <dlfcn.h>
#include <stdatomic.h>

/* Another library's constructor may call before the sampler's has run. That one looks each up, so
 * that no signal handler has to. Relaxed: threads that race find the same. */
static inline void *oa_hidden(_Atomic(void *) *known, const char *name)
{
    void *found = atomic_load_explicit(known, memory_order_relaxed);
    if (!found)
        atomic_store_explicit(known, found = dlsym(RTLD_NEXT, name), memory_order_relaxed);
    return found;
}

#define OA_DECLARE_HIDDEN(name) static _Atomic(void *) hidden_##name
#define OA_HIDDEN_DEFINITION(name) ((__typeof__(&(name)))oa_hidden(&hidden_##name, #name))

#endif
