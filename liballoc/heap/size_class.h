/* Size classes of small blocks: steps of 16 bytes up to 128, then four to each doubling.
 *
 * A multiple of a power of two always rounds up to a multiple of that power, so rounding a request
 * up to its alignment is all it takes to get an aligned block from a page-aligned slab. */
#ifndef OA_HEAP_SIZE_CLASS_H
#define OA_HEAP_SIZE_CLASS_H

#include "base/bits.h"

enum {
    OA_MIN_ALIGNMENT = 16,
    OA_SMALL_MAX = 32768,
    OA_SMALL_MAX_ALIGNMENT = 4096,
    OA_CLASS_COUNT = 40,
    OA_BIN_BYTES = 16 /* what a thread's cache has for each class */
};

/* Filled by oa_size_classes_init. */
extern OA_HIDDEN uint16_t oa_class_table[OA_SMALL_MAX / OA_MIN_ALIGNMENT];

void oa_size_classes_init(void);
size_t oa_class_size(unsigned size_class);

/* Combined with size - 1, this gives the offset of the last byte that a block must have. That is
 * OA_SMALL_MAX or more for whatever is not a small block, size zero included. */
static inline size_t oa_alignment_mask(size_t alignment)
{
    return alignment <= OA_SMALL_MAX_ALIGNMENT ? alignment - 1 : OA_SMALL_MAX;
}

/* The class times OA_BIN_BYTES, which saves the fast path a shift. */
static inline size_t oa_class_offset(size_t last_byte)
{
    return oa_class_table[last_byte / OA_MIN_ALIGNMENT];
}

static inline unsigned oa_class_of(size_t last_byte)
{
    return (unsigned)(oa_class_offset(last_byte) / OA_BIN_BYTES);
}

#endif
