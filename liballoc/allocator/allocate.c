#include "allocator/allocate.h"

#include "allocator/general.h"

/* Without a call, the cache can be tried only while all tasks have the same default. */
OA_INLINE bool try_cache(size_t size, size_t alignment, uint64_t handle, void **block)
{
    return oa_is_power_of_two(alignment) &&
           oa_fast_alloc(size, oa_alignment_mask(alignment),
                         handle != OA_NULL_HANDLE ? handle : oa_default_if_common(), false, block);
}

void *oa_allocate_further(size_t size, uint64_t handle, const void *caller)
{
    void *block;
    if (handle == OA_NULL_HANDLE && try_cache(size, 1, handle, &block))
        return block;
    return oa_try_tallies(size, 1, handle, caller, &block)
               ? block
               : oa_allocate_slowly(size, handle, caller, 1);
}

void *oa_allocate_aligned(size_t alignment, size_t size, uint64_t handle, const void *caller)
{
    void *block;
    return try_cache(size, alignment, handle, &block)
               ? block
               : oa_allocate_slowly(size, handle, caller, alignment);
}

void *oa_allocate_zeroed(size_t alignment, size_t count, size_t size, uint64_t handle,
                         const void *caller)
{
    size_t total;
    void *block;
    return !__builtin_mul_overflow(count, size, &total) &&
                   try_cache(total, alignment, handle, &block)
               ? oa_clear(block, total)
               : oa_allocate_zeroed_slowly(alignment, count, size, handle, caller);
}

void oa_release_further(void *block, uint64_t handle, const void *caller)
{
    struct oa_sheet *sheet = oa_own_sheet;
    if (!sheet || !oa_tally_free(sheet, block))
        oa_release_slowly(block, handle, caller);
}
