/* The general way to allocate and free, for all that the fast paths leave. It is in a file of its
 * own so that those need no stack frame, while it keeps frame pointers: see observe/local.mk. */
#ifndef OA_ALLOCATOR_GENERAL_H
#define OA_ALLOCATOR_GENERAL_H

#include "gpu/copy.h"

void *oa_allocate_slowly(size_t size, uint64_t handle, const void *caller, size_t alignment);
void *oa_allocate_zeroed_slowly(size_t alignment, size_t count, size_t size, uint64_t handle,
                                const void *caller);

/* Frees the block and gives NULL if a GPU's driver fails. */
void *oa_clear_anywhere(void *block, size_t size);

OA_INLINE void *oa_clear(void *block, size_t size)
{
    return OA_LIKELY(oa_contents_are_reachable()) ? memset(block, 0, size)
                                                  : oa_clear_anywhere(block, size);
}

#endif
