/* One directive on its way through the runtime: its items, and the mappings that they fall in.
 *
 * The compiler's own account of which item belongs to which is not used, since it knows nothing of
 * aliases and overflows in mappers. Items are sorted by address instead. Those of one mapping then
 * stand side by side, the widest first, and mappings come in the order in which they are locked. */
#ifndef OA_OFFLOAD_MAP_CONSTRUCT_H
#define OA_OFFLOAD_MAP_CONSTRUCT_H

#include "offload/image/targets.h"
#include "offload/map/item.h"
#include "offload/table/mapping.h"

enum oa_phase { OA_ENTER, OA_EXIT, OA_UPDATE };

/* A mapping, and the items that fall in it: those from FIRST up to END in the sorted order. */
struct oa_use {
    struct oa_mapping *mapping;
    uint32_t first, end;
    uint16_t types;            /* the flags of all its data items; OA_MAP_ATTACH for a pointer */
    bool counts_in[OA_COUNTS]; /* which counts the directive changes, each by one */
    bool is_new, is_locked, is_ending;
};

enum { OA_FEW_ITEMS = 40 };

struct oa_construct {
    struct oa_target *target;
    const struct oa_location *location;
    enum oa_phase phase;
    bool is_region; /* it holds its mappings from entry to exit */
    uint64_t types; /* of all its items together */

    /* The directive's own items come first, in its order. */
    struct oa_item *items;
    uint32_t item_count, capacity;
    struct oa_item **sorted;
    uint32_t sorted_count;
    struct oa_use *uses;
    uint32_t use_count;

    struct oa_queue queue;

    /* Room for the usual directive, so that it allocates nothing. */
    struct oa_item few_items[OA_FEW_ITEMS], *few_sorted[OA_FEW_ITEMS];
    struct oa_use few_uses[OA_FEW_ITEMS];
};

/* Reads the clauses, runs their mappers, and sorts the items. */
void oa_construct_open(struct oa_construct *construct, struct oa_target *target,
                       const struct oa_location *location, enum oa_phase phase, bool is_region,
                       const struct oa_clauses *clauses);
void oa_construct_close(struct oa_construct *construct);

/* What a mapper calls with its handle. */
void oa_construct_push(void *handle, void *base, void *begin, int64_t size, uint64_t type,
                       const char *name);
int64_t oa_construct_pushed(const void *handle);

/* The item at this place has shrunk. Moves it on to where it now belongs. */
void oa_construct_sort_again(struct oa_construct *construct, uint32_t place);

/* Waits for the queue, and ends the program if the device has failed. */
void oa_construct_finish(struct oa_construct *construct);

/* Prints "PLACE: device N: BEFORE ITEM AFTER". */
void oa_construct_tell(const struct oa_construct *construct, const char *before,
                       const struct oa_item *item, const char *after, ...)
    __attribute__((cold, format(printf, 4, 5)));

/* After a message, ends the program. */
_Noreturn void oa_construct_fail(const struct oa_construct *construct);

#define OA_REFUSE_ITEM(construct, before, ...)                                                     \
    (oa_construct_tell(construct, before, __VA_ARGS__), oa_construct_fail(construct))

/* The item that says where this one is mapped. */
static inline const struct oa_item *oa_item_at(const struct oa_construct *construct, uint32_t index)
{
    const struct oa_item *item = &construct->items[index];
    return item->role == OA_MAPPER ? &construct->items[item->partner] : item;
}

/* What the device's code is given for one of the directive's own items. */
static inline uintptr_t oa_device_base(const struct oa_construct *construct, uint32_t index)
{
    return construct->items[index].base + oa_item_at(construct, index)->shift;
}

#endif
