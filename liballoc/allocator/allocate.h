/* Allocating and freeing through a handle. A call takes the first of three ways that can serve it:
 *
 * 1. The fast path (heap/fast.h), which is inlined into each entry point.
 * 2. The cache that the handle is bound to, with its refill, its pool and its observer
 * (allocate.c).
 * 3. The allocator itself, and then its fallbacks (fallback.h). That binds a cache for next time.
 */
#ifndef OA_ALLOCATOR_ALLOCATE_H
#define OA_ALLOCATOR_ALLOCATE_H

#include "heap/fast.h"

/* Their arguments come in the order that costs the fast paths the fewest moves. */
void *oa_allocate_slowly(size_t size, uint64_t handle, const void *caller, size_t alignment);
void *oa_allocate_variable_slowly(size_t alignment, size_t size, uint64_t handle,
                                  const void *caller);
void *oa_allocate_zeroed_slowly(size_t alignment, size_t count, size_t size, uint64_t handle,
                                const void *caller);
void *oa_reallocate_slowly(void *pointer, size_t size, uint64_t handle, uint64_t old_handle,
                           const void *caller);
void oa_release_slowly(void *pointer, uint64_t handle, const void *caller);

OA_INLINE void *oa_try_fast_path(size_t alignment, size_t size, uint64_t handle)
{
    return OA_LIKELY(oa_is_power_of_two(alignment)) ? oa_fast_alloc(size, alignment, handle) : NULL;
}

OA_INLINE void *oa_allocate(size_t alignment, size_t size, uint64_t handle)
{
    void *block = oa_try_fast_path(alignment, size, handle);
    return OA_LIKELY(block) ? block : oa_allocate_slowly(size, handle, OA_CALLER, alignment);
}

/* For allocate directives and clauses. Generated code never tests for NULL, so OpenMP makes null_fb
 * act as abort_fb there. */
OA_INLINE void *oa_allocate_variable(size_t alignment, size_t size, uint64_t handle)
{
    void *block = oa_try_fast_path(alignment, size, handle);
    return OA_LIKELY(block) ? block
                            : oa_allocate_variable_slowly(alignment, size, handle, OA_CALLER);
}

OA_INLINE void *oa_allocate_zeroed(size_t alignment, size_t count, size_t size, uint64_t handle)
{
    size_t total;
    /* A larger block may be known to read as zeros, and is then not touched. */
    void *block = __builtin_mul_overflow(count, size, &total) || total > OA_SMALL_MAX
                      ? NULL
                      : oa_try_fast_path(alignment, total, handle);
    return OA_LIKELY(block) ? memset(block, 0, total)
                            : oa_allocate_zeroed_slowly(alignment, count, size, handle, OA_CALLER);
}

/* A block leads to its allocator, so in the next two the handle that it comes back with is only
 * checked, on request. Without a new handle, a block stays with its allocator. */

OA_INLINE void *oa_reallocate(void *pointer, size_t size, uint64_t handle, uint64_t old_handle)
{
    void *block = OA_LIKELY(handle != 0) ? oa_fast_realloc(pointer, size, handle, false) : NULL;
    return OA_LIKELY(block) ? block
                            : oa_reallocate_slowly(pointer, size, handle, old_handle, OA_CALLER);
}

OA_INLINE void oa_release(void *pointer, uint64_t handle)
{
    if (OA_UNLIKELY(!oa_fast_free(pointer)))
        oa_release_slowly(pointer, handle, OA_CALLER);
}

#endif
