#include "provider/preference.h"

#include <stdatomic.h>

#include "base/bits.h"
#include "machine/room.h"
#include "machine/system.h"
#include "provider/demand.h"

/* Smaller blocks come and go too quickly for a system call each. */
#define ALWAYS_LOOKED_AT (512 * OA_KIB)
enum { LOOK_AT_ONE_IN = 32 };

/* A full node sends long runs of pages elsewhere, so a quick look needs few samples. */
#define BYTES_PER_SAMPLE (128 * OA_KIB)
enum { LEAST_SAMPLES = 8, MOST_SAMPLES = 4096 };

/* What is left for page tables and the like, and what counts as no room at all. */
#define SLACK (2 * OA_MIB)

/* Relaxed, both: they only decide whether to look. */
static atomic_bool is_used;
static atomic_bool is_crowded; /* the latest look found full nodes or a miss */

bool oa_preferences_are_used(void)
{
    return atomic_load_explicit(&is_used, memory_order_relaxed);
}

static void note_crowding(bool crowded)
{
    if (atomic_load_explicit(&is_crowded, memory_order_relaxed) != crowded)
        atomic_store_explicit(&is_crowded, crowded, memory_order_relaxed);
}

static bool is_worth_a_look(size_t size)
{
    /* Not a plain count, which would keep step with a loop over a few blocks. */
    static OA_THREAD_LOCAL uint16_t turn;
    turn = (uint16_t)(turn * 25173U + 13849U);
    return size >= ALWAYS_LOOKED_AT || turn < UINT16_MAX / LOOK_AT_ONE_IN ||
           atomic_load_explicit(&is_crowded, memory_order_relaxed);
}

/* ---- Placing ---- */

static oa_status place_near(const struct oa_page_policy *policy, char *base, size_t size)
{
    oa_status status = oa_numa_set_rule(base, size, oa_resting_rule(policy));
    if (status != OA_OK || !is_worth_a_look(size))
        return status;
    size_t room = oa_nodes_room(&policy->reach, size + SLACK);
    note_crowding(room < size + SLACK);
    if (room >= size + SLACK)
        return OA_OK;
    if (room == 0 && oa_is_news(OA_SPACE_FULL, policy->space))
        oa_warn("%s (node %s) is full: a new block of %zu bytes goes to default memory, as "
                "default_mem_fb allows (said only once)",
                policy->space_name, oa_nodes_show(&policy->reach).text, size);
    /* A fault that finds all of several preferred nodes full has kswapd empty them, by evicting
     * live blocks if it may. So the end that cannot fit is plain default memory. */
    if (oa_nodes_count(&policy->reach) > 1 && oa_kernel_evicts()) {
        size_t fits = (room - oa_min(room, SLACK)) / oa_page_size() * oa_page_size();
        oa_numa_forget_policy(base + fits, size - fits);
    }
    return OA_OK;
}

static oa_status place_spread(const struct oa_page_policy *policy, const struct oa_range *range,
                              char *start)
{
    size_t size = (size_t)(range->base + range->size - start);
    if (policy->layout == OA_LAYOUT_INTERLEAVED && policy->part_size <= range->page_size) {
        oa_advise_on_parts(policy, range, false, false);
        return oa_numa_set_rule(start, size, oa_resting_rule(policy));
    }
    size_t parts = oa_part_count(policy, range);
    if (oa_may_add_mappings(parts - parts * (size_t)(start - range->base) / range->size + 1)) {
        oa_advise_on_parts(policy, range, true, false);
        return oa_set_part_rules(policy, range, start, !range->is_fresh);
    }
    if (oa_demand_place(policy, range) == OA_OK)
        return OA_OK;
    return oa_numa_set_rule(start, size, oa_resting_rule(policy));
}

oa_status oa_preference_place(const struct oa_page_policy *policy, const struct oa_range *range)
{
    char *start = oa_first_to_place(policy, range), *end = range->base + range->size;
    if (!oa_preferences_are_used())
        atomic_store_explicit(&is_used, true, memory_order_relaxed);
    if (start == end)
        return OA_OK;
    /* A blocked range has a rule for each part, which names one node. */
    if (range->size >= oa_huge_page_size() && oa_huge_page_use() == OA_HUGE_PAGES_AUTO &&
        oa_nodes_count(&policy->reach) > 1 && policy->layout != OA_LAYOUT_BLOCKED &&
        oa_huge_pages_may_stray(&policy->reach, range->size))
        oa_advise_huge_pages(range->base, range->size, false);
    return oa_page_policy_spreads(policy) ? place_spread(policy, range, start)
                                          : place_near(policy, start, (size_t)(end - start));
}

bool oa_preference_is_tight(const struct oa_page_policy *policy, size_t size)
{
    /* Earlier blocks may be untouched yet, and want room too. */
    size_t enough = 2 * size + 16 * SLACK;
    return is_worth_a_look(size) && oa_nodes_room(&policy->reach, enough) < enough;
}

/* ---- Looking for misses ---- */

static size_t count_missed(const struct oa_page_policy *policy, const void *base, size_t size,
                           size_t samples)
{
    if (oa_numa_census(base, size, &policy->reach, samples).outside == 0)
        return 0;
    struct oa_page_policy changed;
    const struct oa_page_policy *now = oa_page_policy_now(policy, &changed);
    return oa_numa_census(base, size, &(now ? now : policy)->reach, MOST_SAMPLES).outside;
}

size_t oa_preference_missed(const struct oa_page_policy *policy, const void *base, size_t size)
{
    return count_missed(policy, base, size, MOST_SAMPLES);
}

bool oa_preference_was_met(const struct oa_page_policy *policy, const void *base, size_t size,
                           bool insists)
{
    if (!insists && !is_worth_a_look(size))
        return true;
    size_t missed = count_missed(policy, base, size,
                                 oa_min(LEAST_SAMPLES + size / BYTES_PER_SAMPLE, MOST_SAMPLES));
    if (missed == 0)
        return true;
    note_crowding(true);
    if (oa_is_news(OA_SPACE_FULL, policy->space))
        oa_warn("%s (node %s) was full: %zu KiB of a block of %zu KiB went to default memory, as "
                "default_mem_fb allows; 'ompalloc run --report' lists all misses (said only once)",
                policy->space_name, oa_nodes_show(&policy->reach).text, missed / OA_KIB,
                size / OA_KIB);
    return false;
}
