/* A slab is an extent cut into blocks of one size class.
 *
 * Each block has a tag, in an array beside the slab's record, that is zero unless the block is
 * live; that is how a second free is caught. A tag is one byte. In a pool it is two, and holds the
 * size that was requested. Tags are accessed with relaxed order: only a block's owner writes its
 * tag, and whatever passes the block between threads orders the tag as well. */
#ifndef OA_HEAP_SLAB_H
#define OA_HEAP_SLAB_H

#include <stdatomic.h>

#include "heap/extent.h"

/* A small block that is not in its slab. */
struct oa_ticket {
    void *block;
    void *tag;
};

OA_INLINE size_t oa_tag_get(const void *tag, bool pooled)
{
    return pooled ? atomic_load_explicit((const _Atomic uint16_t *)tag, memory_order_relaxed)
                  : atomic_load_explicit((const _Atomic uint8_t *)tag, memory_order_relaxed);
}

/* SIZE is the requested size of a live block, or zero. */
OA_INLINE void oa_tag_set(void *tag, bool pooled, size_t size)
{
    if (pooled)
        atomic_store_explicit((_Atomic uint16_t *)tag, (uint16_t)size, memory_order_relaxed);
    else
        atomic_store_explicit((_Atomic uint8_t *)tag, size != 0, memory_order_relaxed);
}

/* Tags lie 2^TAG_SHIFT bytes apart. */
OA_INLINE void *oa_slab_tag(const struct oa_extent *slab, size_t index, unsigned tag_shift)
{
    return (char *)slab->tags + (index << tag_shift);
}

/* Gives the index of the block around ADDRESS, and says whether the block starts there. It is false
 * for an extent that is no slab.
 *
 * The product's upper half is the quotient. Its lower half is the remainder times the reciprocal,
 * plus a rounding error of less than the offset, and a slab is too small for that to reach the
 * reciprocal. */
OA_INLINE bool oa_slab_locate(const struct oa_extent *slab, const void *address, size_t *index)
{
    uint64_t product = (uint64_t)((const char *)address - slab->base) * slab->reciprocal;
    *index = product >> 32;
    return (uint32_t)product < slab->reciprocal;
}

/* The bytes for the next slab of a class, given how many there are. Slabs start at one page, since
 * locked and placed memory is paid for whether or not it is touched. */
size_t oa_slab_size(unsigned size_class, unsigned existing, size_t page_size);

/* The rest need the page heap's lock. */

/* Turns a taken extent into a slab with every block free. False without memory. */
bool oa_slab_format(struct oa_extent *slab, unsigned size_class, unsigned tag_shift,
                    unsigned shard);

/* Turns it back. */
void oa_slab_dissolve(struct oa_extent *slab);

/* Takes up to COUNT free blocks, lowest address first. Returns how many. */
size_t oa_slab_take(struct oa_extent *slab, unsigned tag_shift, struct oa_ticket *tickets,
                    size_t count);

/* Takes back the first of COUNT blocks, and those right after it that are the slab's too. Returns
 * how many. */
static inline size_t oa_slab_put(struct oa_extent *slab, const struct oa_ticket *tickets,
                                 size_t count)
{
    size_t put = 0, index;
    do {
        oa_slab_locate(slab, tickets[put].block, &index);
        slab->free_map[index / 64] |= UINT64_C(1) << index % 64;
    } while (++put < count && (uintptr_t)tickets[put].block - (uintptr_t)slab->base < slab->size);
    slab->free_count += (uint16_t)put;
    return put;
}

#endif
