/* The general way for the blocks of a observed allocator: with its space's limit, a note, and
 * perhaps a guard and a shadow. */
#ifndef OA_ALLOCATOR_WATCHED_H
#define OA_ALLOCATOR_WATCHED_H

#include "allocator/chain.h"

/* Serves ORDER from HEAP. That or the heap of the old block is observed. */
oa_status oa_watched_serve(struct oa_heap *heap, const struct oa_binding *binding,
                           struct oa_order *order);

/* False if another thread has just freed it too. */
bool oa_watched_free(const struct oa_block *block, const void *caller);

/* The bytes that the program may use. */
size_t oa_watched_size(const struct oa_block *block);

bool oa_take_back_further(void *pointer, const char *action, uint64_t handle, const void *caller,
                          struct oa_block *block);

/* Finds the block that the program gives back through HANDLE, or else says what is wrong. ACTION is
 * a verb. */
static inline bool oa_take_back(void *pointer, const char *action, uint64_t handle,
                                const void *caller, struct oa_block *block)
{
    return OA_LIKELY(oa_block_at(pointer, block) && !block->heap->stats) ||
           oa_take_back_further(pointer, action, handle, caller, block);
}

#endif
