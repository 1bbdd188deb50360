/* From an address to its extent, without a lock: in two steps, or in the neighbourhood in one.
 *
 * Every page of a slab has an entry. Any other extent has one for its first and its last page,
 * which is what a free and a merge with a neighbour need. All other entries are NULL. */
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

typedef _Atomic(struct oa_extent *) oa_map_entry;

extern OA_HIDDEN _Atomic(oa_map_entry *) oa_page_map_root[1 << OA_MAP_ROOT_BITS];

/* The neighbourhood's leaves, side by side. */
extern OA_HIDDEN oa_map_entry oa_page_map_near[OA_NEIGHBOURHOOD_SIZE / OA_MAP_PAGE];

void oa_page_map_init(void);

/* Makes room for the entries of a range. False without memory, or beyond the map's reach. */
bool oa_page_map_cover(const char *base, size_t size);

/* Sets the entries of a covered range. */
void oa_page_map_set(const char *base, size_t size, struct oa_extent *extent);

/* Gives back the memory behind a range's entries, which are all NULL. */
void oa_page_map_release(const char *base, size_t size);

/* Takes any address at all. */
OA_INLINE struct oa_extent *oa_page_map_get(const void *address)
{
    /* Relaxed, each: whoever holds a block got it after its entries were written. */
    uintptr_t page = ((uintptr_t)address - oa_neighbourhood_start) >> OA_MAP_PAGE_BITS;
    if (OA_LIKELY(page < OA_COUNT(oa_page_map_near)))
        return atomic_load_explicit(&oa_page_map_near[page], memory_order_relaxed);
    page = (uintptr_t)address >> OA_MAP_PAGE_BITS;
    if (OA_UNLIKELY(page >> OA_MAP_LEAF_BITS >= OA_COUNT(oa_page_map_root)))
        return NULL;
    oa_map_entry *leaf =
        atomic_load_explicit(&oa_page_map_root[page >> OA_MAP_LEAF_BITS], memory_order_relaxed);
    if (OA_UNLIKELY(!leaf))
        return NULL;
    return atomic_load_explicit(&leaf[page % (1 << OA_MAP_LEAF_BITS)], memory_order_relaxed);
}

#endif
