/* Giving a block another size, in its own heap or in another. */
#ifndef OA_HEAP_RESIZE_H
#define OA_HEAP_RESIZE_H

#include "heap/block.h"

/* A block stays where it is if it has the room, and moving it would not free half of that. */
OA_INLINE bool oa_is_worth_staying(size_t block_size, size_t last_byte)
{
    return last_byte < block_size && (last_byte | (OA_MIN_ALIGNMENT - 1)) >= block_size / 2;
}

/* Changes the size without copying the block, and returns its address. NULL if it cannot. */
void *oa_block_resize(const struct oa_block *block, size_t size, size_t alignment);

/* Prints why, if it fails. */
oa_status oa_block_copy(const struct oa_block *to, const struct oa_block *from, size_t size);

/* Serves a request from HEAP. If it has an old block, that is resized, or else copied and freed.
 * After a failure it is unchanged. */
oa_status oa_block_serve(struct oa_heap *heap, const struct oa_request *request,
                         struct oa_block *block);

#endif
