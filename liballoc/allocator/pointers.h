/* From a pointer that the program has to its block, or to a message that says what is wrong. In
 * each function, ACTION is the verb for that message. */
#ifndef OA_ALLOCATOR_POINTERS_H
#define OA_ALLOCATOR_POINTERS_H

#include "observe/hook.h"

/* Finds the block that the program holds around POINTER, with the size that it may use. Gives the
 * place in it that POINTER stands for (see observe/shadow.h), or NULL. */
const char *oa_find_around(const void *pointer, struct oa_block *block);

/* Says what is wrong with a pointer that is not the start of a live block. */
void oa_refuse_pointer(const void *pointer, const char *action);

bool oa_take_back_slowly(void *pointer, const char *action, uint64_t handle, const void *caller,
                         struct oa_block *block);

/* Finds the block that the program gives back through HANDLE, or else says what is wrong. */
OA_INLINE bool oa_take_back(void *pointer, const char *action, uint64_t handle, const void *caller,
                            struct oa_block *block)
{
    return OA_LIKELY(oa_block_at(pointer, block) &&
                     (!block->heap->observer || (!oa_is_strict() && oa_site_of(block) != 0))) ||
           oa_take_back_slowly(pointer, action, handle, caller, block);
}

#endif
