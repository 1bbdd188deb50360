/* An extent is a run of pages inside a region: free, one block, or a slab of small blocks. Its
 * record lies outside the memory that it describes, which the heap never reads or writes.
 *
 * The lock of the region's page heap guards the record. While the extent is in use, its first cache
 * line changes only at the hands of the block's owner, so a free reads it without the lock. */
#ifndef OA_HEAP_EXTENT_H
#define OA_HEAP_EXTENT_H

#include "base/bits.h"
#include "base/list.h"

enum { OA_SLAB_USUAL_BLOCKS = 512 };

enum oa_extent_state {
    OA_EXTENT_CLEAN, /* free, and not committed */
    OA_EXTENT_DIRTY, /* free, and still holding memory */
    OA_EXTENT_TAKEN, /* on its way into or out of use */
    OA_EXTENT_BLOCK,
    OA_EXTENT_SLAB
};

/* What is known of a block of a watched heap. In a slab it takes the place of the tag. */
enum { OA_NOTE_SHIFT = 3 };
struct oa_note {
    _Atomic uint16_t tag, size;
    _Atomic uint32_t site;
};

struct oa_extent {
    char *base;
    void *tags; /* a slab's tag for each block: see slab.h */
    struct oa_heap *heap;
    uint32_t reciprocal; /* 2^32 / block_size, rounded up, for a slab; otherwise zero */
    /* Where a freed block of a slab goes: the first if it has no pool, and else the second. */
    uint32_t bin_offset, lane_offset;
    uint16_t size_class, block_size;
    size_t size;
    struct oa_central *central;
    struct oa_region *region;

    struct oa_list by_size; /* in the page heap's free set, or the central list's slabs with room */
    struct oa_list by_age;  /* in the page heap's dirty extents, or all of the central list's */
    size_t requested;       /* a block's size as it was asked for */
    enum oa_extent_state state;
    union {
        struct {
            uint16_t block_count, free_count;
        };
        struct {
            uint16_t offset; /* of a large block in its extent */
            uint8_t habit;   /* see forecast.h */
            bool has_habit : 1;
            bool was_fresh : 1; /* no earlier block had touched its pages */
            bool moved : 1;     /* it is no longer where its provider put it */
        };
    };

    /* A bit for each block of a slab that is neither live nor in a thread's cache. It points to
     * inline_map, unless large pages force more blocks on a slab than that holds. */
    uint64_t *free_map;
    struct oa_note note; /* a block's */
    _Alignas(OA_CACHE_LINE) uint64_t inline_map[OA_SLAB_USUAL_BLOCKS / 64];
};

_Static_assert(offsetof(struct oa_extent, by_size) == OA_CACHE_LINE,
               "what a free reads must not share a line with what a refill writes");

#endif
