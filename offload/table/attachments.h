/* The attached pointers within one mapping, by host address. There is a bit for each of its bytes,
 * so they can be added in any order at the same cost. */
#ifndef OA_OFFLOAD_TABLE_ATTACHMENTS_H
#define OA_OFFLOAD_TABLE_ATTACHMENTS_H

#include "offload/base/range.h"

struct oa_attachments;

/* Makes the set if it is NULL. oa_free gives it back. */
void oa_attachments_add(struct oa_attachments **set, struct oa_range mapping, uintptr_t pointer);

/* The lowest pointer that has a byte in RANGE, or zero. */
uintptr_t oa_attachments_next(const struct oa_attachments *set, struct oa_range range);

#endif
