/* `single copyprivate`. The compiler gives the variables' addresses and a function that assigns one
 * list to another, but no sizes. No thread can read another's stack, so the thread that has the
 * values assigns them to a likeness of its stack in the global pool, and the others read that. */
#include "abi/compiler.h"
#include "base/message.h"
#include "base/numbers.h"
#include "memory/pool.h"
#include "team/place.h"

/* No GPU gives a thread a larger stack. */
enum { STACK_BYTES = 512 << 10, STACK_ALIGNMENT = 256, MOST_TRIES = 1 << 18 };

typedef uint64_t piece __attribute__((vector_size(16)));

struct parcel {
    size_t stack_bytes; /* zero if no variable is on the stack */
    char *stack;
    void *list[];
};

typedef struct parcel *parcel_pointer;
static volatile OA_TEAM_SHARED parcel_pointer published;

/* Other teams hold theirs only for a moment, so a full pool is worth waiting for. */
static void *require(size_t size)
{
    for (int tries = 0; tries < MOST_TRIES; tries++, oa_sleep()) {
        void *block = oa_pool_allocate(size, STACK_ALIGNMENT);
        if (block)
            return block;
    }
    oa_stop_for_memory(size);
}

static struct parcel *make_parcel(void **list, size_t count)
{
    uintptr_t lowest = UINTPTR_MAX;
    for (size_t i = 0; i < count; i++)
        if (oa_is_private(list[i]))
            lowest = oa_lesser(lowest, (uintptr_t)list[i] & -STACK_ALIGNMENT);
    size_t stack_bytes = lowest == UINTPTR_MAX ? 0 : STACK_BYTES + STACK_ALIGNMENT;
    size_t head = oa_align_up(sizeof(struct parcel) + count * sizeof *list, STACK_ALIGNMENT);
    struct parcel *parcel = require(head + stack_bytes);
    parcel->stack_bytes = stack_bytes;
    parcel->stack = (char *)parcel + head;
    for (size_t i = 0; i < count; i++)
        parcel->list[i] =
            oa_is_private(list[i]) ? parcel->stack + ((uintptr_t)list[i] - lowest) : list[i];
    return parcel;
}

void __kmpc_copyprivate(OA_CALLER, size_t list_size, void **list,
                        void (*assign)(void **to, void **from), int32_t has_values)
{
    struct oa_place place = oa_place();
    if (place.threads == 1)
        return;
    if (has_values)
        published = make_parcel(list, list_size / sizeof *list);
    oa_barrier();
    struct parcel *parcel = published;
    if (parcel->stack_bytes > 0) {
        /* A class's assignment may read its target, and zeros are the likeliest empty object. */
        for (size_t i = place.number; i < parcel->stack_bytes / sizeof(piece); i += place.threads)
            ((piece *)parcel->stack)[i] = (piece){0};
        oa_barrier();
        if (has_values)
            assign(parcel->list, list);
        oa_barrier();
    }
    if (!has_values)
        assign(list, parcel->list);
    oa_barrier();
    if (has_values)
        oa_pool_free(parcel);
}
