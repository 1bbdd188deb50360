/* A slab is an extent cut into blocks of one size class. A bitmap in its record says which of them
 * are in the slab; the others are live, or in some thread's cache. The slab itself never follows a
 * link, so no stray write can mislead it.
 *
 * How a live block is told from a free one depends on the heap. If its blocks have info, the size
 * there is zero unless the block is live. In a plain heap, a free block has a sealed link (link.h).
 * Sealing all blocks of a new slab would touch all its pages, so that is done a page at a time, as
 * blocks are taken, and only then does the page get its entry for the fast path. */
#ifndef OA_HEAP_SLAB_H
#define OA_HEAP_SLAB_H

#include "heap/extent.h"
#include "heap/types.h"

/* An offset below 2^32 times this has the quotient by the block size in its high half. Its low half
 * is below the reciprocal exactly if there is no remainder. */
static inline uint64_t oa_slab_reciprocal(uint32_t block_size)
{
    return UINT64_MAX / block_size + 1;
}

OA_INLINE char *oa_slab_block(const struct oa_extent *slab, size_t index)
{
    return slab->base + slab->offset + index * slab->block_size;
}

OA_INLINE __uint128_t oa_slab_divide(const struct oa_extent *slab, const void *address)
{
    return (__uint128_t)((uintptr_t)address - (uintptr_t)oa_slab_block(slab, 0)) * slab->reciprocal;
}

/* The index of the block around ADDRESS. For an address in the slab's unused ends, it is not below
 * block_count. */
OA_INLINE size_t oa_slab_index(const struct oa_extent *slab, const void *address)
{
    return (size_t)(oa_slab_divide(slab, address) >> 64);
}

OA_INLINE bool oa_slab_starts_block(const struct oa_extent *slab, const void *address,
                                    size_t *index)
{
    __uint128_t product = oa_slab_divide(slab, address);
    *index = (size_t)(product >> 64);
    return OA_LIKELY(*index < slab->block_count) && OA_LIKELY((uint64_t)product < slab->reciprocal);
}

/* The heap's blocks have info. */
OA_INLINE struct oa_block_info *oa_slab_info(const struct oa_extent *slab, size_t index)
{
    return (struct oa_block_info *)(slab->infos + index * slab->heap->info_size);
}

OA_INLINE struct oa_link *oa_slab_link(const struct oa_extent *slab, size_t index, bool lies_aside)
{
    return lies_aside ? &slab->links[index] : (struct oa_link *)oa_slab_block(slab, index);
}

/* The bytes for the next slab of a class, given how many there are. Slabs start at one page, since
 * locked and placed memory is paid for whether or not it is touched. */
size_t oa_slab_size(unsigned size_class, unsigned existing, size_t page_size);

/* For a plain heap: whether the program has freed a block that the heap does not have back yet. */
bool oa_slab_is_withheld(const struct oa_extent *slab, size_t index);

/* The rest need the page heap's lock. */

/* Turns a taken extent into a slab of HEAP with every block free. In a staggered class, COLOUR
 * chooses the cache line at which the first block starts. False without memory. */
bool oa_slab_format(struct oa_extent *slab, struct oa_heap *heap, unsigned size_class,
                    unsigned colour, unsigned shard);

/* Turns it back. */
void oa_slab_dissolve(struct oa_extent *slab);

/* Takes up to COUNT free blocks, and links them in front of *LIST in order of address, which the
 * CPU's prefetcher follows best. Returns how many. */
size_t oa_slab_take(struct oa_extent *slab, size_t count, struct oa_link **list);

OA_INLINE bool oa_slab_has(const struct oa_extent *slab, size_t index)
{
    return slab->free_map[index / 64] >> index % 64 & 1;
}

/* Takes back up to COUNT blocks from the front of *LIST, whose first link is sound, for as long as
 * they are the slab's. Returns how many links it has passed. */
size_t oa_slab_put(struct oa_extent *slab, size_t count, struct oa_link **list);

/* Without memory the block goes unmarked, and a second free of it unseen. */
void oa_slab_withhold(struct oa_extent *slab, size_t index, bool withheld, unsigned shard);

#endif
