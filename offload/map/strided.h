/* The strided sections of `target update`. */
#ifndef OA_OFFLOAD_MAP_STRIDED_H
#define OA_OFFLOAD_MAP_STRIDED_H

#include "offload/map/item.h"

enum { OA_MAX_DIMENSIONS = 15 };

/* These two return NULL, or why the item cannot be updated. */

/* Makes ITEM, which is the clauses' at INDEX, span the section from its first element to its last.
 */
const char *oa_strided_decode(struct oa_item *item, const struct oa_clauses *clauses,
                              uint32_t index);

/* For an item that came as contiguous, though its name may show that it is not. */
const char *oa_strided_check_plain(const struct oa_item *item);

/* The contiguous pieces of a decoded item, ascending. */
struct oa_runs {
    const struct oa_stride *strides;
    int dimensions; /* those that a run does not fill; -1 after the last run */
    struct oa_range next;
    uint64_t indices[OA_MAX_DIMENSIONS];
};

struct oa_runs oa_runs_of(const struct oa_item *item);
bool oa_runs_next(struct oa_runs *runs, struct oa_range *run);

#endif
