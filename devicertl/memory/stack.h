/* The slots of a thread's data-sharing stack that come from the global pool. Its first slot is in
 * shared memory: see team/frames.c. Frames leave in the reverse of the order in which they came,
 * and their sizes are multiples of 16. */
#ifndef OA_DEVICERTL_MEMORY_STACK_H
#define OA_DEVICERTL_MEMORY_STACK_H

#include "arch/arch.h"

/* A large GPU runs 250,000 threads at once, and a slot for each must fit in the default pool. */
enum { OA_DEFAULT_SLOT_SIZE = 480 };

struct oa_slot {
    struct oa_slot *earlier, *later;
    size_t size, used;
    _Alignas(16) char frames[];
};

/* All zeros is an empty one. Slots after the current one are empty, and kept for reuse. */
struct oa_sharing_stack {
    struct oa_slot *first, *current;
};

/* NULL if the pool has no room. */
void *oa_stack_push(struct oa_sharing_stack *stack, size_t size);
void oa_stack_pop(struct oa_sharing_stack *stack, size_t size);

/* Takes the stack apart: each call gives a slot for the caller to free, and the last gives NULL. */
void *oa_stack_dismantle(struct oa_sharing_stack *stack);

#endif
