/* The general way to allocate and free, for all that the fast paths leave. It is in a file of its
 * own so that those need no stack frame, while it keeps frame pointers: see observe/local.mk. */
#ifndef OA_ALLOCATOR_GENERAL_H
#define OA_ALLOCATOR_GENERAL_H

#include "allocator/predefined.h"
#include "allocator/task.h"
#include "heap/contents.h"
#include "observe/tally.h"

void *oa_allocate_slowly(size_t size, uint64_t handle, const void *caller, size_t alignment);
void *oa_allocate_zeroed_slowly(size_t alignment, size_t count, size_t size, uint64_t handle,
                                const void *caller);
void oa_release_slowly(void *block, uint64_t handle, const void *caller);

/* Frees the block and gives NULL if a GPU's driver fails. */
void *oa_clear_anywhere(void *block, size_t size);

OA_INLINE void *oa_clear(void *block, size_t size)
{
    return OA_LIKELY(oa_contents_are_reachable()) ? memset(block, 0, size)
                                                  : oa_clear_anywhere(block, size);
}

/* The fast path of a watched allocator. */
OA_INLINE bool oa_try_tallies(size_t size, size_t alignment, uint64_t handle, const void *caller,
                              void **block)
{
    struct oa_sheet *sheet = oa_own_sheet;
    return sheet && oa_is_power_of_two(alignment) &&
           oa_tally_alloc(sheet, size, oa_alignment_mask(alignment),
                          handle != OA_NULL_HANDLE ? handle : oa_default_if_common(), caller,
                          block);
}

#endif
