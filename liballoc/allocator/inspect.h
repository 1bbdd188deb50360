/* Questions about a pointer, and moving the block that it points to. */
#ifndef OA_ALLOCATOR_INSPECT_H
#define OA_ALLOCATOR_INSPECT_H

#include "heap/block.h"

/* Says what is wrong with a pointer that is not the start of a live block. ACTION is a verb. */
void oa_refuse_pointer(const void *pointer, const char *action);

/* Finds the block that the program holds around POINTER, with the size that it may use. Gives the
 * place in it that POINTER stands for (see observe/shadow.h), or NULL. */
const char *oa_find_around(const void *pointer, struct oa_block *block);

/* As oa_block_nodes and oa_move in ompalloc.h. */
oa_status oa_count_block_nodes(const void *pointer, size_t count, size_t *bytes);
oa_status oa_move_block(void *pointer, oa_space space);

#endif
