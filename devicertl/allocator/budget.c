#include "allocator/budget.h"

#include "memory/pool.h"
#include "team/accounts.h"
#include "team/threads.h"

OA_OUTLINE oa_word *oa_budget_of(oa_allocator handle, const struct oa_policy *policy)
{
    if (policy->access == OA_ACCESS_ALL)
        return policy->used;
    if (policy->access != OA_ACCESS_THREAD) {
        oa_word *list = oa_team_accounts();
        return list ? oa_account_in(list, handle) : NULL;
    }
    struct oa_thread_state *thread = oa_thread_if_room();
    return thread ? oa_account_in(&thread->accounts, handle) : NULL;
}

/* An addition, as a compare-and-swap would starve among thousands. One that overshoots is taken
 * back in the same round, so a lane never waits for another's while it has one of its own.
 * Relaxed throughout: the count guards no memory. */
OA_OUTLINE bool oa_device_budget_charge(oa_word *used, uint64_t size, uint64_t pool_size)
{
    oa_share_registers();
    if (size > OA_DEVICE_POOL_MAX_SIZE)
        return false;
    for (;; oa_sleep()) {
        uint64_t seen = oa_load(used, OA_RELAXED, OA_DEVICE) & ~OA_ACCOUNT_OPEN;
        if (seen > pool_size)
            continue;
        if (seen + size > pool_size)
            return false;
        if ((oa_add(used, size, OA_RELAXED, OA_DEVICE) & ~OA_ACCOUNT_OPEN) + size <= pool_size)
            return true;
        oa_add(used, -size, OA_RELAXED, OA_DEVICE);
    }
}

/* Such a count is in the allocator's record: in the host's mirror, or where the handle points. */
static bool is_of_device(oa_allocator handle, const oa_word *used)
{
    return !oa_pool_covers(used) ||
           (uintptr_t)used == handle + offsetof(struct oa_mirrored_allocator, used);
}

OA_OUTLINE void oa_device_budget_refund(oa_allocator handle, oa_word *used, uint64_t size)
{
    struct oa_policy policy;
    if (!is_of_device(handle, used))
        oa_account_refund(used, size);
    else if (oa_policy_of(handle, &policy))
        oa_add(used, -size, OA_RELAXED, OA_DEVICE);
}
