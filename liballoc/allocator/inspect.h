/* Questions about a pointer, and moving the block that it points to. */
#ifndef OA_ALLOCATOR_INSPECT_H
#define OA_ALLOCATOR_INSPECT_H

#include "heap/block.h"

/* Says what is wrong with a pointer that is not the start of a live block. ACTION is a verb. */
void oa_refuse_pointer(const void *pointer, const char *action);

static inline bool oa_require_block(const void *pointer, const char *action, struct oa_block *block)
{
    if (OA_LIKELY(oa_block_at(pointer, block)))
        return true;
    oa_refuse_pointer(pointer, action);
    return false;
}

/* As oa_block_nodes and oa_move in ompalloc.h. */
oa_status oa_count_block_nodes(const void *pointer, size_t count, size_t *bytes);
oa_status oa_move_block(void *pointer, oa_space space);

#endif
