#include "provider/spill.h"

#include "base/bits.h"
#include "machine/room.h"

static void move_home(const struct oa_page_policy *policy, char *base, size_t pages, size_t page)
{
    int nodes[OA_NUMA_BATCH], latest = -1, home = -1;
    for (size_t done = 0, count; done < pages; done += count) {
        count = oa_min(pages - done, OA_NUMA_BATCH);
        if (oa_numa_locate(base + done * page, count, nodes) != OA_OK)
            return;
        bool has_any = false;
        for (size_t i = 0; i < count; i++) {
            /* The kernel passes over an absent page, but wants a node for it all the same. */
            int node = nodes[i] >= 0 ? nodes[i] : oa_nodes_next(&policy->reach, -1);
            has_any |= oa_nodes_has(&policy->reach, nodes[i]);
            if (node != latest)
                home = oa_ordinary_node_beside(policy->topology, latest = node);
            nodes[i] = home;
        }
        if (has_any)
            oa_numa_move(base + done * page, count, nodes);
    }
}

static void redirect(const struct oa_page_policy *policy, const struct oa_range *range, char *base,
                     size_t size)
{
    struct oa_nodes homes = {0}, nodes = policy->reach;
    if (policy->layout == OA_LAYOUT_BLOCKED)
        nodes = oa_nodes_of_one(oa_part_at(policy, range, base).node);
    OA_NODES_EACH (node, &nodes)
        oa_nodes_add(&homes, oa_ordinary_node_beside(policy->topology, node));
    if (oa_page_policy_spreads(policy))
        oa_numa_set_rule(base, size,
                         (struct oa_numa_rule){oa_nodes_next(&homes, -1), &homes, true});
    else
        oa_numa_forget_policy(base, size);
}

/* Threads divide an array among themselves in order, so the end of each node's part is taken. A
 * slab is resident, and needs no rule: there may be more of them than the kernel allows mappings.
 */
void oa_spill(const struct oa_page_policy *policy, const struct oa_range *range, size_t bytes)
{
    size_t page = range->page_size, pages = range->size / page;
    size_t parts = oa_min(oa_nodes_count(&policy->reach), pages);
    bool redirects = range->use == OA_FOR_BLOCK && oa_may_add_mappings(2 * parts);
    for (size_t i = 0; i < parts; i++) {
        size_t end = pages * (i + 1) / parts, whole = end - pages * i / parts;
        size_t count = oa_min((bytes / page + parts - 1) / parts, whole);
        char *base = range->base + (end - count) * page;
        if (redirects && count > 0)
            redirect(policy, range, base, count * page);
        move_home(policy, base, count, page);
    }
}
