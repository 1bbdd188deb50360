/* Size classes. A block that has one is cut from a slab, and may be cached by a thread.
 *
 * The natural classes rise in steps of 16 bytes up to 128, and then in four steps to each doubling,
 * up to 32 KiB. A multiple of a power of two always rounds up to a multiple of that power, so
 * rounding a request up to its alignment is all it takes to get an aligned block.
 *
 * From 4 KiB on, blocks of a natural class all start at the same few places in a page. A loop over
 * several such arrays would find them all in one set of the CPU's cache. So there are staggered
 * classes too, from 4 to 256 KiB. Each is one cache line longer than its natural size, which moves
 * every block a line further than the last. They serve alignments up to that of a cache line. */
#ifndef OA_HEAP_SIZE_CLASS_H
#define OA_HEAP_SIZE_CLASS_H

#include "base/bits.h"

enum {
    OA_MIN_ALIGNMENT = 16,
    OA_CLASS_MAX_ALIGNMENT = 4096,

    OA_UNSTAGGERED_MAX = 3584,  /* the last class that has no staggered form */
    OA_SMALL_MAX = 32 * 1024,   /* blocks up to this size share their pages */
    OA_MEDIUM_MAX = 256 * 1024, /* and those above it have a slab each */

    OA_FIRST_STAGGERED_CLASS = 40,
    OA_NATURAL_CLASS_OF_4_KIB = 27,
    OA_CLASS_COUNT = 65,
    OA_NO_CLASS = OA_CLASS_COUNT,

    OA_BIN_BYTES = 16 /* what a thread cache has for each class */
};

/* Sizes are given to these functions as LAST_BYTE: the offset of the last byte that the block must
 * have. A size of zero then wraps round to the largest number, and fails the test for a class. */
static inline size_t oa_last_byte(size_t size, size_t alignment)
{
    return (size - 1) | (alignment - 1);
}

/* Both are filled by oa_size_classes_init. The first gives the class times OA_BIN_BYTES, which
 * saves the fast path a shift, and gives a staggered class where there is one. */
extern OA_EXPORTED uint16_t oa_private_bin_offsets[OA_SMALL_MAX / OA_MIN_ALIGNMENT];
extern OA_EXPORTED uint32_t oa_private_class_sizes[OA_CLASS_COUNT];

void oa_size_classes_init(void);

OA_INLINE size_t oa_class_size(unsigned size_class)
{
    return oa_private_class_sizes[size_class];
}

/* Such a block has a slab to itself. The largest small class is staggered, and so a line longer. */
static inline bool oa_is_medium(size_t block_size)
{
    return block_size > OA_SMALL_MAX + OA_CACHE_LINE;
}

/* LAST_BYTE is below OA_SMALL_MAX. */
OA_INLINE size_t oa_bin_offset_for(size_t last_byte)
{
    return oa_private_bin_offsets[last_byte / OA_MIN_ALIGNMENT];
}

static inline unsigned oa_natural_class(size_t last_byte)
{
    if (last_byte < OA_UNSTAGGERED_MAX)
        return (unsigned)(oa_bin_offset_for(last_byte) / OA_BIN_BYTES);
    unsigned doublings = oa_log2(last_byte) - 7;
    return 4 + 4 * doublings + (unsigned)(last_byte >> (doublings + 5));
}

/* LAST_BYTE is at least OA_UNSTAGGERED_MAX, and below OA_MEDIUM_MAX. */
static inline unsigned oa_staggered_class(size_t last_byte)
{
    return oa_natural_class(oa_max(last_byte - OA_CACHE_LINE, OA_UNSTAGGERED_MAX)) -
           OA_NATURAL_CLASS_OF_4_KIB + OA_FIRST_STAGGERED_CLASS;
}

/* LAST_BYTE is at least OA_SMALL_MAX, and below OA_MEDIUM_MAX. */
OA_INLINE size_t oa_medium_bin_offset_for(size_t last_byte)
{
    OA_ASSUME(last_byte - OA_CACHE_LINE > OA_UNSTAGGERED_MAX);
    return (size_t)oa_staggered_class(last_byte) * OA_BIN_BYTES;
}

/* The class for a request, or OA_NO_CLASS. Staggered classes are used below STAGGERED_LIMIT. */
static inline unsigned oa_class_for(size_t size, size_t alignment, size_t staggered_limit)
{
    size_t last_byte = oa_last_byte(size, alignment);
    if (last_byte >= OA_UNSTAGGERED_MAX && last_byte < staggered_limit &&
        alignment <= OA_CACHE_LINE)
        return oa_staggered_class(last_byte);
    return last_byte < OA_SMALL_MAX && alignment <= OA_CLASS_MAX_ALIGNMENT
               ? oa_natural_class(last_byte)
               : OA_NO_CLASS;
}

#endif
