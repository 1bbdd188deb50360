/* A lane is one thread's cache for one heap: a stack of blocks per size class, and pool credit.
 *
 * A stack starts with no room and doubles each time it runs empty or full, so a thread caches only
 * what it uses. The room in all of a thread's stacks together never exceeds OA_CACHE_LIMIT.
 *
 * A cached block also keeps its whole slab from being given back. When a program frees a large
 * structure in no particular order, the last blocks each keep a slab to themselves, so a stack
 * shrinks again when what it flushes turns out to have held much.
 *
 * Every function needs the lane's cache entered or stopped. Making and destroying a lane also need
 * the registry's lock. */
#ifndef OA_HEAP_LANE_H
#define OA_HEAP_LANE_H

#include "heap/central.h"

#define OA_CACHE_LIMIT (2 * OA_MIB)

enum { OA_ANY_CPU = -1 };

/* A stack of tickets. All zero, it is both empty and full. */
struct oa_bin {
    struct oa_ticket *top;
    uint32_t bottom, limit; /* the low halves of the addresses of its two ends */
};

OA_INLINE bool oa_bin_is_empty(const struct oa_bin *bin)
{
    return (uint32_t)(uintptr_t)bin->top == bin->bottom;
}

OA_INLINE bool oa_bin_is_full(const struct oa_bin *bin)
{
    return (uint32_t)(uintptr_t)bin->top == bin->limit;
}

/* Says that a thread's requests to a handle may come straight from a lane. */
struct oa_binding {
    uint64_t handle;
    size_t alignment;
    int cpu; /* only while the thread runs there, unless OA_ANY_CPU */
};

/* While the thread has no use for it, its heap is NULL, and its bins and credit are zero. */
struct oa_lane {
    _Alignas(OA_CACHE_LINE) struct oa_bin bins[OA_CLASS_COUNT];
    struct oa_credit credit;
    size_t alignment_mask;
    int cpu;
    bool pooled;
    uint64_t handle; /* zero if not bound */
    struct oa_heap *heap;
    struct oa_cache *cache;
    struct oa_central *central;
    size_t room;       /* bytes that the stacks can hold */
    uint64_t draining; /* a bit for each class that has shrunk since its last refill */
    struct oa_list in_cache, in_pool;
};

_Static_assert(sizeof(struct oa_bin) == OA_BIN_BYTES && offsetof(struct oa_lane, bins) == 0,
               "slabs point at bins by offset");

void oa_lane_init(struct oa_lane *lane, struct oa_cache *cache, struct oa_heap *heap);
void oa_lane_destroy(struct oa_lane *lane);

void oa_lane_bind(struct oa_lane *lane, const struct oa_binding *binding);
void oa_lane_unbind(struct oa_lane *lane);

/* Both refill, flush or grow the stack as needed. */
oa_status oa_lane_pop(struct oa_lane *lane, unsigned size_class, enum oa_effort effort,
                      struct oa_ticket *ticket);
void oa_lane_push(struct oa_lane *lane, unsigned size_class, struct oa_ticket ticket);

/* Returns all blocks to their slabs and gives up the stacks. */
void oa_lane_empty(struct oa_lane *lane);

#endif
