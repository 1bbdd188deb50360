/* The calls under test. The worker links none of these libraries: their symbols are weak, and the
 * preloaded one supplies them, so each is reached through the PLT from the same loop. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include "worker.h"

#include <malloc.h>
#include <ompalloc.h>
#include <stdlib.h>

#define WEAK __attribute__((weak))
#define INLINE static inline __attribute__((always_inline))

/* OpenMP's numbers, so that no omp.h is needed. struct oa_trait has omp_alloctrait_t's layout. */
enum { NULL_ALLOCATOR = 0, DEFAULT_MEM_ALLOC = 1, HIGH_BW_MEM_ALLOC = 4 };

WEAK uintptr_t omp_init_allocator(uintptr_t space, int count, const struct oa_trait *traits);
WEAK void omp_destroy_allocator(uintptr_t allocator);
WEAK int omp_get_memspace_num_resources(uintptr_t space);
WEAK uintptr_t omp_get_submemspace(uintptr_t space, int count, int *resources);
WEAK void *omp_alloc(size_t size, uintptr_t allocator);
WEAK void *omp_calloc(size_t count, size_t size, uintptr_t allocator);
WEAK void *omp_realloc(void *block, size_t size, uintptr_t allocator, uintptr_t free_allocator);
WEAK void omp_free(void *block, uintptr_t allocator);

/* A kind is a pointer, which is passed as a handle is. */
WEAK int memkind_check_available(uintptr_t kind);
WEAK void *memkind_malloc(uintptr_t kind, size_t size);
WEAK void *memkind_calloc(uintptr_t kind, size_t count, size_t size);
WEAK void *memkind_realloc(uintptr_t kind, void *block, size_t size);
WEAK void memkind_free(uintptr_t kind, void *block);

INLINE char *checked(void *block)
{
    if (__builtin_expect(!block, 0))
        fail("an allocation returned NULL");
    return block;
}

INLINE char *allocate(enum interface interface, uintptr_t handle, size_t size)
{
    switch (interface) {
    case INTERFACE_OMP:
        return checked(omp_alloc(size, handle));
    case INTERFACE_MEMKIND:
        return checked(memkind_malloc(handle, size));
    case INTERFACE_MEMALIGN:
        return checked(memalign(handle, size));
    default:
        return checked(malloc(size));
    }
}

INLINE char *allocate_zeroed(enum interface interface, uintptr_t handle, size_t size)
{
    switch (interface) {
    case INTERFACE_OMP:
        return checked(omp_calloc(1, size, handle));
    case INTERFACE_MEMKIND:
        return checked(memkind_calloc(handle, 1, size));
    default:
        return checked(calloc(1, size));
    }
}

INLINE char *reallocate(enum interface interface, uintptr_t handle, void *block, size_t size)
{
    switch (interface) {
    case INTERFACE_OMP:
        return checked(omp_realloc(block, size, handle, handle));
    case INTERFACE_MEMKIND:
        return checked(memkind_realloc(handle, block, size));
    default:
        return checked(realloc(block, size));
    }
}

INLINE void release(enum interface interface, uintptr_t handle, void *block)
{
    switch (interface) {
    case INTERFACE_OMP:
        omp_free(block, handle);
        break;
    case INTERFACE_MEMKIND:
        memkind_free(handle, block);
        break;
    default:
        free(block);
    }
}

/* Defines NAME as a round_function that runs NAME_loop with a constant interface, so that the
 * switches above are gone from the timed code. */
#define SPECIALIZE(name)                                                                           \
    size_t name(struct thread *thread)                                                             \
    {                                                                                              \
        switch (thread->job->interface) {                                                          \
        case INTERFACE_OMP:                                                                        \
            return name##_loop(INTERFACE_OMP, thread);                                             \
        case INTERFACE_MEMKIND:                                                                    \
            return name##_loop(INTERFACE_MEMKIND, thread);                                         \
        case INTERFACE_MEMALIGN:                                                                   \
            return name##_loop(INTERFACE_MEMALIGN, thread);                                        \
        default:                                                                                   \
            return name##_loop(INTERFACE_MALLOC, thread);                                          \
        }                                                                                          \
    }

#endif
