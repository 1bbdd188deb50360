/* What new device memory is filled with. As a float or a double it is a NaN, and as a pointer it
 * faults. */
#ifndef OA_OFFLOAD_CHECK_POISON_H
#define OA_OFFLOAD_CHECK_POISON_H

#include "offload/base/range.h"

/* Whether all, or any, of the aligned groups of four bytes that overlap RANGE are poison. */
bool oa_is_all_poison(struct oa_range range);
bool oa_has_poison(struct oa_range range);

/* Writes only the bytes of RANGE. */
void oa_poison(struct oa_range range);

#endif
