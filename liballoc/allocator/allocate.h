/* Allocating and freeing through a handle. The inline functions try the thread's cache, and leave
 * everything else to the rest: the default allocator, pools, fallbacks and bad arguments. */
#ifndef OA_ALLOCATOR_ALLOCATE_H
#define OA_ALLOCATOR_ALLOCATE_H

#include "heap/fast.h"

/* A block leads to its allocator. The handle that it comes back with is only checked, on request.
 */
void *oa_allocate_further(size_t size, uint64_t handle, const void *caller);
void *oa_allocate_aligned(size_t alignment, size_t size, uint64_t handle, const void *caller);
void *oa_allocate_zeroed(size_t alignment, size_t count, size_t size, uint64_t handle,
                         const void *caller);
void *oa_reallocate(void *block, size_t size, uint64_t handle, uint64_t old_handle,
                    const void *caller);
void oa_release_from_slot(void *block, uint64_t handle, const void *caller, struct oa_slot slot);
void oa_release_slowly(void *block, uint64_t handle, const void *caller);

OA_INLINE void *oa_allocate(size_t size, uint64_t handle)
{
    void *block;
    return oa_fast_alloc(size, 0, handle, false, &block)
               ? block
               : oa_allocate_further(size, handle, OA_CALLER);
}

OA_INLINE void oa_release(void *block, uint64_t handle)
{
    struct oa_slot slot = {0};
    if (oa_fast_free(block, &slot))
        return;
    if (slot.slab)
        oa_release_from_slot(block, handle, OA_CALLER, slot);
    else
        oa_release_slowly(block, handle, OA_CALLER);
}

/* For allocate directives and clauses. Generated code never tests for NULL, so OpenMP makes null_fb
 * act as abort_fb there. */
void *oa_allocate_variable_further(size_t alignment, size_t size, uint64_t handle,
                                   const void *caller);

OA_INLINE void *oa_allocate_variable(size_t alignment, size_t size, uint64_t handle)
{
    void *block;
    if (OA_LIKELY(oa_is_power_of_two(alignment)) &&
        oa_fast_alloc(size, oa_alignment_mask(alignment), handle, false, &block))
        return block;
    return oa_allocate_variable_further(alignment, size, handle, OA_CALLER);
}

#endif
