/* From any address to what the heap knows of its page, in two steps and without a lock.
 *
 * A page has two entries. One points to its extent. The first and the last page of every extent
 * have it, which is what a free and a merge with a neighbour need, and so has every page of a slab
 * with several blocks.
 *
 * The other entry is all that the fast path needs to free a block, so that it never reads the
 * slab's record. A page has it only if the blocks that start there may be freed that way. Most
 * slabs lie in the neighbourhood, for which these entries are in one array, a single step away. */
#ifndef OA_HEAP_PAGE_MAP_H
#define OA_HEAP_PAGE_MAP_H

#include <stdatomic.h>

#include "heap/extent.h"
#include "machine/neighbourhood.h"

/* The map's page is the smallest that Linux has; the system's may be a multiple. Linux hands out
 * addresses above 48 bits only to those who ask for them. */
enum {
    OA_MAP_PAGE_BITS = 12,
    OA_MAP_LEAF_BITS = 18,
    OA_MAP_ROOT_BITS = 48 - OA_MAP_LEAF_BITS - OA_MAP_PAGE_BITS,
    OA_MAP_PAGE = 1 << OA_MAP_PAGE_BITS
};

struct oa_page {
    _Atomic uint32_t bin_offset; /* in any thread's table; zero leads to a bin with no room */
    uint32_t first_block;        /* the low half of the address of the first that starts here */
};

struct oa_map_leaf {
    struct oa_page pages[1 << OA_MAP_LEAF_BITS];
    _Atomic(struct oa_extent *) extents[1 << OA_MAP_LEAF_BITS];
};

extern OA_EXPORTED _Atomic(struct oa_map_leaf *) oa_private_page_map[1 << OA_MAP_ROOT_BITS];

extern OA_EXPORTED struct oa_page oa_private_near_pages[OA_NEIGHBOURHOOD_SIZE / OA_MAP_PAGE];

void oa_page_map_init(void);

/* Makes room for the entries of a range. False without memory, or beyond the map's reach. */
bool oa_page_map_cover(const char *base, size_t size);

/* Sets the extent of each page in a covered range. */
void oa_page_map_set(const char *base, size_t size, struct oa_extent *extent);

/* Gives back the memory behind a range's entries, which are all zero. */
void oa_page_map_release(const char *base, size_t size);

/* The loads and stores below are relaxed: whoever holds a block got it after its entries were
 * written. */

/* NULL if no memory near ADDRESS was ever the heap's. */
OA_INLINE struct oa_map_leaf *oa_page_map_leaf(const void *address)
{
    uintptr_t index = (uintptr_t)address >> (OA_MAP_LEAF_BITS + OA_MAP_PAGE_BITS);
    return OA_LIKELY(index < OA_COUNT(oa_private_page_map))
               ? atomic_load_explicit(&oa_private_page_map[index], memory_order_relaxed)
               : NULL;
}

OA_INLINE size_t oa_page_in_leaf(const void *address)
{
    return ((uintptr_t)address >> OA_MAP_PAGE_BITS) % (1 << OA_MAP_LEAF_BITS);
}

OA_INLINE struct oa_extent *oa_leaf_extent(const struct oa_map_leaf *leaf, const void *address)
{
    return atomic_load_explicit(&leaf->extents[oa_page_in_leaf(address)], memory_order_relaxed);
}

/* Takes any address at all. */
OA_INLINE struct oa_extent *oa_page_map_get(const void *address)
{
    struct oa_map_leaf *leaf = oa_page_map_leaf(address);
    return OA_LIKELY(leaf) ? oa_leaf_extent(leaf, address) : NULL;
}

/* Takes any address at all, and gives NULL if it has no entry. NEAR is oa_neighbourhood_start. */
OA_INLINE struct oa_page *oa_page_find(const void *address, uintptr_t near)
{
    size_t index = ((uintptr_t)address - near) >> OA_MAP_PAGE_BITS;
    if (OA_LIKELY(index < OA_COUNT(oa_private_near_pages)))
        return &oa_private_near_pages[index];
    struct oa_map_leaf *leaf = oa_page_map_leaf(address);
    return OA_LIKELY(leaf) ? &leaf->pages[oa_page_in_leaf(address)] : NULL;
}

/* For the next four, ADDRESS is covered. */

OA_INLINE struct oa_map_leaf *oa_covering_leaf(const void *address)
{
    uintptr_t index = (uintptr_t)address >> (OA_MAP_LEAF_BITS + OA_MAP_PAGE_BITS);
    return atomic_load_explicit(&oa_private_page_map[index], memory_order_relaxed);
}

OA_INLINE struct oa_page *oa_page_of(const void *address)
{
    struct oa_page *page = oa_page_find(address, oa_neighbourhood_start);
    OA_ASSUME(page);
    return page;
}

OA_INLINE struct oa_extent *oa_page_map_get_covered(const void *address)
{
    return oa_leaf_extent(oa_covering_leaf(address), address);
}

OA_INLINE void oa_page_map_set_one(const void *address, struct oa_extent *extent)
{
    atomic_store_explicit(&oa_covering_leaf(address)->extents[oa_page_in_leaf(address)], extent,
                          memory_order_relaxed);
}

/* 2^32 divided by the block size, rounded up. */
static inline uint32_t oa_page_reciprocal(size_t block_size)
{
    return UINT32_MAX / (uint32_t)block_size + 1;
}

/* Whether a block starts at ADDRESS in PAGE, without a division.
 *
 * The product's low half is the remainder times the reciprocal, plus a rounding error that is less
 * than the distance from the first block, and so less than a page. The reciprocal of the largest
 * class is still nearly four pages, so any remainder shows. An address before the first block
 * gives a product that is at least one reciprocal too. */
OA_INLINE bool oa_page_starts_block(const struct oa_page *page, const void *address,
                                    uint32_t reciprocal)
{
    return ((uint32_t)(uintptr_t)address - page->first_block) * reciprocal < OA_MAP_PAGE;
}

#endif
