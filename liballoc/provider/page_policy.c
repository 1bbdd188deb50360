#include "provider/page_policy.h"

#include <sched.h>

#include "base/bits.h"
#include "machine/system.h"

/* An interleaved block goes round its nodes at least this often, which keeps the shares even. */
enum { LEAST_ROUNDS = 32 };

/* A blocked block is laid out again when its size passes a multiple of this part of itself, or of a
 * huge page. Growing it in many small steps then does not walk all its pages each time. */
enum { LAYOUT_GRAIN = 64 };

bool oa_page_policies_equal(const struct oa_page_policy *a, const struct oa_page_policy *b)
{
    return a->layout == b->layout && a->pinned == b->pinned && a->lazy == b->lazy &&
           a->spills == b->spills && a->part_size == b->part_size && a->space == b->space &&
           oa_nodes_equal(&a->nodes, &b->nodes) && oa_nodes_equal(&a->reach, &b->reach) &&
           oa_nodes_equal(&a->tier, &b->tier);
}

struct oa_numa_rule oa_resting_rule(const struct oa_page_policy *policy)
{
    return (struct oa_numa_rule){.node = oa_nodes_next(&policy->nodes, -1),
                                 .nodes = &policy->reach,
                                 .interleaves = oa_page_policy_spreads(policy)};
}

const struct oa_page_policy *oa_page_policy_now(const struct oa_page_policy *policy,
                                                struct oa_page_policy *changed)
{
    struct oa_nodes left;
    if (!policy->topology || !oa_numa_cpuset(&left))
        return policy;
    oa_nodes_intersect(&left, &policy->reach);
    if (oa_nodes_equal(&left, &policy->reach))
        return policy;
    if (oa_nodes_count(&left) == 0) {
        left = policy->tier;
        oa_numa_keep_allowed(&left);
    }
    *changed = *policy;
    changed->nodes = changed->reach = left;
    if (policy->layout == OA_LAYOUT_NEAR)
        changed->nodes = oa_nearest_nodes(
            policy->topology, oa_topology_locality(policy->topology, sched_getcpu()), &left);
    if (!policy->lazy && !policy->spills)
        changed->reach = changed->nodes;
    return oa_nodes_count(&left) > 0 ? changed : NULL;
}

/* ---- Parts ---- */

static size_t interleaved_part_size(const struct oa_page_policy *policy,
                                    const struct oa_range *range)
{
    size_t size = policy->part_size;
    if (size == 0) {
        size_t largest = range->size / oa_nodes_count(&policy->nodes) / LEAST_ROUNDS;
        size = oa_min((size_t)1 << oa_log2(largest | 1), oa_huge_page_size());
    }
    return oa_round_up(oa_min(size, range->size), range->page_size);
}

/* Parts of a size that ompalloc chose start at multiples of it, as huge pages do. */
static size_t lead_of(const struct oa_page_policy *policy, const struct oa_range *range,
                      size_t size)
{
    return policy->part_size == 0 ? (uintptr_t)range->base % size : 0;
}

size_t oa_part_count(const struct oa_page_policy *policy, const struct oa_range *range)
{
    if (policy->layout == OA_LAYOUT_BLOCKED)
        return oa_min(oa_nodes_count(&policy->nodes), range->size / range->page_size);
    size_t size = interleaved_part_size(policy, range);
    return (lead_of(policy, range, size) + range->size + size - 1) / size;
}

struct oa_part oa_part_at(const struct oa_page_policy *policy, const struct oa_range *range,
                          const char *at)
{
    size_t offset = (size_t)(at - range->base), parts = oa_part_count(policy, range), index, end;
    if (policy->layout == OA_LAYOUT_BLOCKED) {
        size_t pages = range->size / range->page_size;
        index = ((offset / range->page_size + 1) * parts - 1) / pages;
        end = pages * (index + 1) / parts * range->page_size;
    } else {
        size_t size = interleaved_part_size(policy, range);
        size_t lead = lead_of(policy, range, size);
        index = (lead + offset) / size;
        end = oa_min((index + 1) * size - lead, range->size);
    }
    /* With fewer parts than nodes the address decides, so that many such blocks spread too. */
    size_t nodes = oa_nodes_count(&policy->nodes);
    if (parts < nodes)
        index += (uintptr_t)range->base * UINT64_C(0x9e3779b97f4a7c15) >> 40;
    return (struct oa_part){range->base + end, oa_nodes_at(&policy->nodes, index % nodes)};
}

void oa_advise_on_parts(const struct oa_page_policy *policy, const struct oa_range *range,
                        bool have_own_rules, bool is_resident)
{
    size_t huge = oa_huge_page_size();
    if (range->size < huge)
        return;
    /* No huge page lies across the end of a mapping. */
    bool suit = have_own_rules;
    if (!suit && policy->layout == OA_LAYOUT_INTERLEAVED) {
        size_t size = interleaved_part_size(policy, range);
        suit =
            size % huge == 0 && ((uintptr_t)range->base - lead_of(policy, range, size)) % huge == 0;
    }
    if (!suit || oa_huge_page_use() == OA_HUGE_PAGES_NEVER)
        oa_advise_huge_pages(range->base, range->size, false);
    else if (is_resident || oa_huge_page_use() != OA_HUGE_PAGES_AUTO)
        oa_advise_huge_pages(range->base, range->size, true);
}

oa_status oa_set_part_rules(const struct oa_page_policy *policy, const struct oa_range *range,
                            char *at, bool moves)
{
    oa_status status = OA_OK;
    while (at < range->base + range->size && status == OA_OK) {
        struct oa_part part = oa_part_at(policy, range, at);
        size_t size = (size_t)(part.end - at);
        status = oa_numa_set_rule(at, size, oa_numa_prefer(part.node));
        if (status == OA_OK && moves && !oa_numa_check_rule(at, size, oa_numa_prefer(part.node)))
            oa_numa_move_range(at, size, part.node, false);
        at = part.end;
    }
    return status;
}

char *oa_first_to_place(const struct oa_page_policy *policy, const struct oa_range *range)
{
    size_t kept = oa_min(range->old_size, range->size);
    size_t grain = oa_min((size_t)1 << oa_log2(kept / LAYOUT_GRAIN | 1), oa_huge_page_size());
    bool parts_shift =
        policy->layout == OA_LAYOUT_BLOCKED && range->old_size / grain != range->size / grain;
    return range->base + (parts_shift ? 0 : kept);
}
