#include "offload/abi/open_data.h"

#include <stdbool.h>

enum { MOST_OPEN = 16 };

/* Oldest first. Those that are not certain may be of an `enter data`, which never ends. */
static _Thread_local struct stack {
    unsigned count;
    struct start {
        void *const *addresses;
        int device;
        bool is_certain;
    } starts[MOST_OPEN];
} of_thread;

static bool has_type(const struct oa_clauses *clauses, uint64_t type)
{
    for (uint32_t i = 0; i < clauses->count; i++)
        if (clauses->types[i] & type)
            return true;
    return false;
}

/* The count if there is none. */
static unsigned place_of(const struct stack *stack, const struct oa_clauses *clauses)
{
    for (unsigned place = stack->count; place-- > 0;)
        if (stack->starts[place].addresses == clauses->begins)
            return place;
    return stack->count;
}

static unsigned least_needed(const struct stack *stack)
{
    for (unsigned place = 0; place < stack->count; place++)
        if (!stack->starts[place].is_certain)
            return place;
    return 0;
}

static void forget(struct stack *stack, unsigned place)
{
    for (stack->count--; place < stack->count; place++)
        stack->starts[place] = stack->starts[place + 1];
}

void oa_open_data_begin(const struct oa_clauses *clauses, int device)
{
    struct stack *stack = &of_thread;
    unsigned old = place_of(stack, clauses);
    if (old == MOST_OPEN)
        old = least_needed(stack);
    if (old < stack->count)
        forget(stack, old);
    stack->starts[stack->count++] =
        (struct start){clauses->begins, device, has_type(clauses, OA_MAP_FROM)};
}

int oa_open_data_end(const struct oa_clauses *clauses, int device)
{
    struct stack *stack = &of_thread;
    unsigned place = place_of(stack, clauses);
    if (place == stack->count || !(stack->starts[place].is_certain || has_type(clauses, OA_MAP_TO)))
        return device;
    /* Constructs nest, so what began later is over or never ends. */
    stack->count = place;
    return stack->starts[place].device;
}
