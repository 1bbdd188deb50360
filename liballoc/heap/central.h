/* A central list is the slabs and large blocks that one heap has from one page heap, under that
 * page heap's lock. Thread caches refill from it and flush to it. Each shard of threads has a page
 * heap of its own, so threads seldom meet here, and fill their caches from different slabs. */
#ifndef OA_HEAP_CENTRAL_H
#define OA_HEAP_CENTRAL_H

#include "heap/backend.h"
#include "heap/slab.h"

struct oa_central {
    struct oa_heap *heap;
    struct oa_page_heap *page_heap;
    struct oa_central *next; /* of the same heap */
    struct oa_list extents;
    atomic_size_t kept_bytes; /* of its extents, less what has yielded; see oa_central_count */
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

/* Links up to *COUNT blocks in front of *LIST, and sets *COUNT. It fails only if that is zero. */
oa_status oa_central_take(struct oa_central *central, unsigned size_class, enum oa_effort effort,
                          size_t *count, struct oa_link **list);

/* Returns the first COUNT blocks of *LIST to their slabs, in whichever central lists of HEAP those
 * are. At a damaged link it gives up the rest of the list. The result is the slab memory that the
 * blocks kept in use: each one's even share of its slab, among the blocks that were out. */
size_t oa_central_put(const struct oa_heap *heap, size_t count, struct oa_link **list);

/* With the page heap's lock: an extent that was taken from it comes into the heap's use, or goes
 * back. Unless RETAIN, its memory returns to the provider at once. */
void oa_central_adopt(struct oa_central *central, struct oa_extent *extent);
void oa_central_release(struct oa_extent *extent, bool retain);

/* With the page heap's lock: an extent's size or yielded pages are about to change, with a SIGN of
 * -1, or have changed, with 1. */
void oa_central_count(const struct oa_extent *extent, int sign);

/* With the page heap's lock: the extent stays the heap's, but is no longer a slab. */
void oa_central_dissolve_slab(struct oa_extent *slab);

/* True if HEAP has only a few slabs and no large block, and COUNT blocks are out of those slabs. No
 * other thread may be using the heap. */
bool oa_centrals_lend_exactly(struct oa_heap *heap, size_t count);

/* Calls VISIT, with no lock, for each central list of an allocator's heaps. */
void oa_pools_visit_centrals(oa_pool_list *pools, void (*visit)(struct oa_central *, void *),
                             void *context);

/* Gives back everything that HEAP has. No thread may still cache blocks of it. */
void oa_centrals_destroy(struct oa_heap *heap, void (*release_large)(struct oa_extent *extent));

#endif
