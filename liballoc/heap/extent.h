/* An extent is a run of pages inside a region: free, one large block, or a slab of smaller blocks.
 * Its record lies outside the memory that it describes.
 *
 * The lock of the region's page heap guards the record. While the extent is in use, what a free
 * needs of it changes only at the hands of the block's owner, so a free reads it without the lock.
 */
#ifndef OA_HEAP_EXTENT_H
#define OA_HEAP_EXTENT_H

#include <stdatomic.h>

#include "base/bits.h"
#include "base/list.h"

enum { OA_SLAB_USUAL_BLOCKS = 512 };

enum __attribute__((packed)) oa_extent_state {
    OA_EXTENT_CLEAN, /* free, and not committed */
    OA_EXTENT_DIRTY, /* free, and still holding memory */
    OA_EXTENT_TAKEN, /* on its way into or out of use */
    OA_EXTENT_BLOCK,
    OA_EXTENT_SLAB
};

/* What is kept of a block outside it. A slab has only as much of each as its heap's info_size. */
struct oa_block_info {
    _Atomic uint32_t size; /* in a slab: as it was requested, and zero unless the block is live */
    _Atomic uint32_t site; /* for the heap's observer */
};

/* Relaxed, both: only the block's holder writes it, and others read it only to name a mistake. */
OA_INLINE size_t oa_info_size(const struct oa_block_info *info)
{
    return atomic_load_explicit(&info->size, memory_order_relaxed);
}

OA_INLINE void oa_info_set_size(struct oa_block_info *info, size_t size)
{
    atomic_store_explicit(&info->size, (uint32_t)size, memory_order_relaxed);
}

struct oa_extent {
    char *base;
    size_t size;
    struct oa_heap *heap;
    uint16_t offset; /* of the first block */
    enum oa_extent_state state;

    /* Down to central, a slab's. slab.h explains them. */
    uint8_t size_class;
    uint16_t block_count;
    _Atomic uint16_t sealed_count;
    uint32_t block_size;
    uint32_t pooled_bin_offset; /* as a page's bin_offset, for a simple pool; or else always zero */
    uint64_t reciprocal;
    char *infos;
    union {
        struct oa_link *links;
        _Atomic(_Atomic uint64_t *) withheld;
    };

    struct oa_central *central;
    struct oa_region *region;
    struct oa_list by_size; /* in the page heap's free set, or the central list's slabs with room */
    struct oa_list by_age;  /* in the page heap's dirty extents, or all of the central list's */

    /* A bit for each block of a slab that is neither live nor in a thread's cache. It points to
     * inline_map, unless large pages force more blocks on a slab than that holds. */
    uint64_t *free_map;
    uint16_t free_count;

    /* Another thread may change these two while the block is in use, so its owner reads them as
     * hints. That is rare, and so sequentially consistent. */
    atomic_bool moved;              /* its pages are no longer where its provider put them */
    _Atomic uint32_t yielded_pages; /* of OA_MAP_PAGE bytes, that have given way to urgent ones */

    union {
        _Alignas(OA_CACHE_LINE) uint64_t inline_map[OA_SLAB_USUAL_BLOCKS / 64];

        /* A large block's. */
        struct {
            size_t requested; /* its size as it was asked for */
            struct oa_block_info info;
            uint8_t habit; /* see forecast.h */
            bool has_habit;
            bool was_fresh; /* no earlier block had touched its pages */
        };
    };
};

_Static_assert(offsetof(struct oa_extent, central) == OA_CACHE_LINE,
               "what a free reads must not share a line with what a refill writes");

#endif
