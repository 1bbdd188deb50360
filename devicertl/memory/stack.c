#include "memory/stack.h"

#include "base/numbers.h"
#include "memory/pool.h"

static struct oa_slot *unlink_slot(struct oa_slot **link)
{
    struct oa_slot *slot = *link;
    *link = slot->later;
    return slot;
}

/* The first later slot that fits. The smaller ones before it would only be passed again. */
static struct oa_slot *next_slot(struct oa_sharing_stack *stack, size_t size)
{
    struct oa_slot **link = stack->current ? &stack->current->later : &stack->first;
    while (*link && (*link)->size < size)
        oa_pool_free(unlink_slot(link));
    if (!*link) {
        size = oa_greater(size, OA_DEFAULT_SLOT_SIZE);
        if (size > SIZE_MAX - sizeof **link ||
            !(*link = oa_pool_allocate(sizeof **link + size, OA_LEAST_ALIGNMENT)))
            return NULL;
        **link = (struct oa_slot){.size = size};
    }
    (*link)->earlier = stack->current;
    return *link;
}

void *oa_stack_push(struct oa_sharing_stack *stack, size_t size)
{
    struct oa_slot *slot = stack->current;
    if ((!slot || slot->size - slot->used < size) && !(slot = next_slot(stack, size)))
        return NULL;
    stack->current = slot;
    slot->used += size;
    return slot->frames + slot->used - size;
}

void oa_stack_pop(struct oa_sharing_stack *stack, size_t size)
{
    stack->current->used -= size;
    if (stack->current->used == 0)
        stack->current = stack->current->earlier;
}

OA_INLINE void *oa_stack_dismantle(struct oa_sharing_stack *stack)
{
    stack->current = NULL;
    return stack->first ? unlink_slot(&stack->first) : NULL;
}
