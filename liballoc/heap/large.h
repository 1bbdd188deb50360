/* Large blocks: those that have an extent to themselves. */
#ifndef OA_HEAP_LARGE_H
#define OA_HEAP_LARGE_H

#include "heap/central.h"

/* The block starts within the first OA_MAP_PAGE bytes of its extent. */
static inline char *oa_large_start(const struct oa_extent *extent)
{
    return extent->base + extent->offset;
}

static inline size_t oa_large_usable_size(const struct oa_extent *extent)
{
    /* The page that a stagger adds is not offered, so that a size of whole pages stays exact. */
    size_t room = extent->size - extent->offset;
    return extent->offset == 0 ? room : oa_min(room, oa_round_up(extent->requested, OA_MAP_PAGE));
}

struct oa_large_request {
    size_t size;
    size_t alignment;
    const void *caller; /* blocks from one place in the program tend to be used alike */
    bool growing;       /* it replaces a smaller block, and may well grow again */
    bool wants_zeros;   /* the caller will clear it, unless it reads as zeros */
};

/* CENTRAL is the calling thread's for this size. *ZEROED says whether the block reads as zeros. */
oa_status oa_large_alloc(struct oa_central *central, const struct oa_large_request *request,
                         void **block, bool *zeroed);

/* Makes a large block of a slab that has only one block, which is live. INFO is its info, or NULL.
 */
void oa_large_from_slab(struct oa_extent *slab, const struct oa_block_info *info);

/* False if another thread has just freed it too. */
bool oa_large_free(struct oa_extent *extent);

/* The same with the page heap's lock held, for a block that is known to be there. */
void oa_large_release(struct oa_extent *extent);

/* See oa_block_set_live. */
bool oa_large_set_live(struct oa_extent *extent, bool live);

/* Gives the block SIZE bytes where it lies or by moving its pages, and returns its address, a
 * multiple of ALIGNMENT as the old one was. At a new address it has a new extent. NULL, with
 * nothing changed, if that cannot be done. */
void *oa_large_resize(struct oa_extent *extent, size_t size, size_t alignment);

#endif
