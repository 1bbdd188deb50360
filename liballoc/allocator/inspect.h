/* Which nodes a block lies on, and moving it to others. */
#ifndef OA_ALLOCATOR_INSPECT_H
#define OA_ALLOCATOR_INSPECT_H

#include <ompalloc.h>

/* As oa_block_nodes and oa_move in ompalloc.h. */
oa_status oa_count_block_nodes(const void *pointer, size_t count, size_t *bytes);
oa_status oa_move_block(void *pointer, oa_space space);

#endif
