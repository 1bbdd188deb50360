/* Making a range resident on its nodes at once, and locking it: whole, or not at all.
 *
 * A strict memory policy gets the process killed when its node is full, and the count of a node's
 * free pages is only a hint. So a request that cannot fit by that count is refused before it has
 * cost anything. Any other is faulted in under a mere preference, a huge page's worth at a time,
 * and then checked. Strays are moved only while the node has cache to give up for them, so that no
 * live page is evicted. The range then counts against its tier, for this process and every other.
 */
#ifndef OA_PROVIDER_DEMAND_H
#define OA_PROVIDER_DEMAND_H

#include "provider/page_policy.h"

/* Keeps the range's contents. After a failure a fresh range is untouched again. Of any other, what
 * it has gained is unlocked, but pages may have been faulted in or moved. */
oa_status oa_demand_place(const struct oa_page_policy *policy, const struct oa_range *range);

/* The same for a range that is mapped whole, and for which no cpuset has been looked at yet. */
oa_status oa_demand_place_region(const struct oa_page_policy *policy, void *base, size_t size,
                                 size_t page_size);

/* False if the nodes have no room for what of the range is not on them yet. */
bool oa_demand_may_fit(const struct oa_page_policy *policy, const struct oa_range *range);

/* For a range that was placed before, and may since have been swapped out, demoted, copied for a
 * fork or moved by a cpuset. True if it is all resident on the policy's nodes. */
bool oa_demand_still_holds(const struct oa_page_policy *policy, void *base, size_t size);

/* Faults a range in for writing, keeping its contents. */
oa_status oa_populate(void *base, size_t size);

#endif
