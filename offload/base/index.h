/* An ordered set of disjoint address ranges, each with a value. It has no lock of its own. */
#ifndef OA_OFFLOAD_BASE_INDEX_H
#define OA_OFFLOAD_BASE_INDEX_H

#include "offload/base/range.h"

/* All zeros is an empty index. */
struct oa_index {
    struct oa_index_node *root;
    size_t count;
    unsigned height; /* the levels above the leaves */
};

/* The value of the lowest range that ends after ADDRESS, or NULL. Sets *RANGE if there is one. */
void *oa_index_next(const struct oa_index *index, uintptr_t address, struct oa_range *range);

/* RANGE is not empty and overlaps none in the index. False if memory is out. */
bool oa_index_insert(struct oa_index *index, struct oa_range range, void *value);

/* The same, but ends the program if memory is out. */
void oa_index_require(struct oa_index *index, struct oa_range range, void *value);

/* RANGE is in the index. */
void oa_index_remove(struct oa_index *index, struct oa_range range);

#endif
