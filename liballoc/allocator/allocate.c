#include "allocator/allocate.h"

#include "allocator/general.h"
#include "allocator/predefined.h"
#include "allocator/task.h"
#include "observe/tally.h"

/* Without a call, the cache can be tried only while all tasks have the same default. */
OA_INLINE bool try_cache(size_t size, size_t alignment, uint64_t handle, void **block)
{
    return oa_is_power_of_two(alignment) &&
           oa_fast_alloc(size, oa_alignment_mask(alignment),
                         handle != OA_NULL_HANDLE ? handle : oa_default_if_common(), false, block);
}

/* Out of line, as are the two for frees below, so that no path saves registers for another. */
static __attribute__((noinline)) void *allocate_counted(size_t size,
                                                        const struct oa_site_shortcut *shortcut)
{
    void *block;
    return oa_tally_alloc(shortcut, size, 0, true, &block)
               ? block
               : oa_allocate_slowly(size, shortcut->handle, shortcut->caller, 1);
}

void *oa_allocate_further(size_t size, uint64_t handle, const void *caller)
{
    void *block;
    if (handle == OA_NULL_HANDLE) {
        handle = oa_default_if_common();
        if (oa_fast_alloc(size, 0, handle, false, &block))
            return block;
    }
    struct oa_sheet *sheet = oa_own_sheet;
    const struct oa_site_shortcut *shortcut = sheet ? oa_tally_find(sheet, caller, handle) : NULL;
    return shortcut ? allocate_counted(size, shortcut)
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

/* A thread with a sheet is not being checked, so the handle and the caller are of no more use. */
static __attribute__((noinline)) void release_counted(void *block, struct oa_sheet *sheet,
                                                      struct oa_slot slot)
{
    if (OA_UNLIKELY(!oa_tally_free(sheet, block, slot, false)))
        oa_release_slowly(block, OA_NULL_HANDLE, NULL);
}

static __attribute__((noinline)) void release_counted_to_pool(void *block, struct oa_sheet *sheet,
                                                              struct oa_slot slot)
{
    if (OA_UNLIKELY(!oa_tally_free(sheet, block, slot, true)))
        oa_release_slowly(block, OA_NULL_HANDLE, NULL);
}

void oa_release_from_slot(void *block, uint64_t handle, const void *caller, struct oa_slot slot)
{
    struct oa_sheet *sheet = oa_own_sheet;
    if (OA_UNLIKELY(!sheet || !slot.slab->heap->stats))
        oa_release_slowly(block, handle, caller);
    else if (OA_UNLIKELY(slot.slab->heap->pooled))
        release_counted_to_pool(block, sheet, slot);
    else
        release_counted(block, sheet, slot);
}
