/* An central list is the slabs and blocks that one heap has from one page heap, under that page
 * heap's lock. Threads on different shards thus fill their caches from different slabs. */
#ifndef OA_HEAP_CENTRAL_H
#define OA_HEAP_CENTRAL_H

#include "heap/heap.h"
#include "heap/size_class.h"
#include "heap/slab.h"

struct oa_central {
    struct oa_heap *heap;
    struct oa_page_heap *page_heap;
    struct oa_central *next;
    struct oa_list extents;
    uint32_t slab_counts[OA_CLASS_COUNT];
    struct oa_list with_room[OA_CLASS_COUNT];
};

/* How hard to try when no slab has room. */
enum oa_effort {
    OA_EFFORT_USUAL,
    OA_EFFORT_EXISTING, /* make no slab, but look in the other shards */
    OA_EFFORT_FRUGAL    /* look in the other shards, then make the smallest slab */
};

/* The central list for extents of SIZE bytes, made on first use. NULL without memory. */
struct oa_central *oa_central_for(struct oa_heap *heap, unsigned shard, size_t size);

/* Takes between one and *COUNT small blocks, and sets *COUNT. */
oa_status oa_central_take_small(struct oa_central *central, unsigned size_class,
                                enum oa_effort effort, struct oa_ticket *tickets, size_t *count);

/* Returns small blocks to their slabs, in whichever central lists those are. The result is the slab
 * memory that they kept in use: each one's even share of its slab, among the blocks that were out.
 */
size_t oa_centrals_put_small(const struct oa_ticket *tickets, size_t count);

/* With the page heap's lock: an extent that was taken from it comes into the heap's use, or goes
 * back. Unless RETAIN, its memory returns to the provider at once. */
void oa_central_adopt(struct oa_central *central, struct oa_extent *extent);
void oa_central_release(struct oa_extent *extent, bool retain);

/* Gives back everything that HEAP has. No thread may still cache blocks of it. */
void oa_centrals_destroy(struct oa_heap *heap, void (*release_large)(struct oa_extent *extent));

#endif
