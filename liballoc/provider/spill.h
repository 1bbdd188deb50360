/* Sending live pages of a preference to the ordinary memory of the same socket, so that more urgent
 * ones can have their room. The program may be using them meanwhile. */
#ifndef OA_PROVIDER_SPILL_H
#define OA_PROVIDER_SPILL_H

#include "provider/page_policy.h"

/* Afterwards about BYTES of the range are out of the policy's nodes, counting those of an earlier
 * call, and each of the nodes has its share of the room. Untouched pages among them will stay out
 * too. */
void oa_spill(const struct oa_page_policy *policy, const struct oa_range *range, size_t bytes);

#endif
