/* Free extents, sorted into bins by size, so that a close fit is found in constant time. */
#ifndef OA_HEAP_FREE_SET_H
#define OA_HEAP_FREE_SET_H

#include "heap/extent.h"

enum { OA_FREE_SET_BINS = 128 };

struct oa_free_set {
    uint64_t occupied[OA_FREE_SET_BINS / 64];
    struct oa_list bins[OA_FREE_SET_BINS];
};

void oa_free_set_init(struct oa_free_set *set);

/* Of extents that fit equally well, the newest is found first. One that is added as LAST is not. */
void oa_free_set_add(struct oa_free_set *set, struct oa_extent *extent, bool last);
void oa_free_set_remove(struct oa_free_set *set, struct oa_extent *extent);

/* An extent that holds SIZE bytes at ALIGNMENT, or NULL. It stays in the set. Unless THOROUGH, the
 * search looks at a few extents per bin only, and may miss one that barely fits. */
struct oa_extent *oa_free_set_find(struct oa_free_set *set, size_t size, size_t alignment,
                                   bool thorough);

#endif
