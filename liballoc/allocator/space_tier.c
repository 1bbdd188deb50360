#include "allocator/space_tier.h"

#include <string.h>

#include "allocator/spaces.h"
#include "base/bits.h"
#include "base/settings.h"
#include "machine/inherited.h"
#include "machine/numa.h"

/* ---- Nodes that memkind names ---- */

static const struct tier_kind {
    oa_space space;
    enum oa_memkind kind;
    enum oa_setting variable;
    const char *given, *found;
} tier_kinds[] = {
    {OA_SPACE_HIGH_BW, OA_MEMKIND_HBW, OA_SETTING_MEMKIND_HBW_NODES, "named by MEMKIND_HBW_NODES",
     "memkind's HBW kind"},
    {OA_SPACE_LARGE_CAP, OA_MEMKIND_DAX_KMEM, OA_SETTING_MEMKIND_DAX_KMEM_NODES,
     "named by MEMKIND_DAX_KMEM_NODES", "memkind's DAX KMEM kind"},
};

static const struct tier_kind *kind_of(oa_space space)
{
    for (size_t i = 0; i < OA_COUNT(tier_kinds); i++)
        if (tier_kinds[i].space == space)
            return &tier_kinds[i];
    return NULL;
}

static bool is_set(const struct tier_kind *kind)
{
    return kind && oa_setting_text(kind->variable).length > 0;
}

bool oa_space_needs_topology(oa_space space)
{
    return !oa_numa_is_single_node() || oa_space_given_nodes(space) || is_set(kind_of(space));
}

static struct oa_tier tier_of_nodes(oa_space space, const struct oa_nodes *nodes,
                                    const char *reason)
{
    return (struct oa_tier){.space = space, .members = *nodes, .nodes = *nodes, .reason = reason};
}

static bool adopt_nodes(struct oa_tier *tier, const struct oa_topology *topology,
                        const struct oa_nodes *nodes, const char *reason)
{
    if (!oa_nodes_meet(nodes, &topology->allowed))
        return false;
    *tier = tier_of_nodes(tier->space, nodes, reason);
    oa_nodes_intersect(&tier->nodes, &topology->allowed);
    return true;
}

/* A plain list is read here, so that it counts with spaces in it, for a recorded machine, and
 * without memkind. The rest of libnuma's syntax, such as "!0", is left to memkind. */
static void follow_variable(struct oa_tier *tier, const struct oa_topology *topology, bool live,
                            const struct tier_kind *kind)
{
    const char *value = oa_setting_raw(kind->variable);
    if (!value)
        return;
    struct oa_text text = oa_text_from(value);
    struct oa_nodes nodes = {0}, forbidden, own;
    bool is_list = oa_nodes_from_text(text, &nodes);
    forbidden = nodes;
    oa_nodes_subtract(&forbidden, &topology->allowed);
    /* libnuma prints warnings of its own about anything else. */
    bool suits_memkind =
        is_list ? strspn(value, "0123456789,-") == strlen(value) && oa_nodes_count(&forbidden) == 0
                : strchr("!+a", value[0]) != NULL;
    bool has_kind = live && suits_memkind && oa_memkind_nodes(kind->kind, &own);
    if (!adopt_nodes(tier, topology, has_kind && !is_list ? &own : &nodes, kind->given)) {
        oa_complain(
            &tier->caveat, OA_OK,
            "%s: '%.*s' is not a list of nodes that this process may use (%s); it is ignored",
            oa_setting_name(kind->variable), OA_TEXT_SHOWN(text),
            oa_nodes_show(&topology->allowed).text);
        return;
    }
    if (has_kind)
        tier->kind = kind->kind;
    if (live && !oa_memkind_absence())
        tier->provider = OA_PROVIDER_MEMKIND;
    if (oa_nodes_count(&forbidden) > 0)
        oa_complain(&tier->caveat, OA_OK, "%s: this process may not use node %s",
                    oa_setting_name(kind->variable), oa_nodes_show(&forbidden).text);
}

static bool is_unrated(const struct oa_topology *topology)
{
    bool rated = false, has_tiers = false;
    for (size_t i = 0; i < topology->node_count; i++) {
        rated |= topology->nodes[i].bandwidth != 0;
        has_tiers |= !topology->nodes[i].ordinary && topology->nodes[i].capacity > 0;
    }
    return has_tiers && !rated;
}

static void consult_memkind(struct oa_tier *tier, const struct oa_topology *topology, bool live,
                            bool requested)
{
    const struct tier_kind *kind = kind_of(tier->space);
    struct oa_nodes nodes;
    if (is_set(kind)) {
        follow_variable(tier, topology, live, kind);
        return;
    }
    bool unrated = is_unrated(topology);
    if (!kind || !live || !(requested || unrated) || !oa_memkind_nodes(kind->kind, &nodes))
        return;
    /* Where the firmware has figures, memkind names only one CPU's nodes, and not always its own.
     */
    if (!unrated || adopt_nodes(tier, topology, &nodes, kind->found)) {
        tier->provider = OA_PROVIDER_MEMKIND;
        tier->kind = kind->kind;
    }
}

/* ---- The outcome ---- */

static void add_caveat(struct oa_tier *tier)
{
    if (tier->caveat.text[0] != '\0')
        return;
    if (oa_nodes_count(&tier->forbidden) > 0)
        oa_complain(&tier->caveat, OA_OK,
                    "%s: node %s is outside this process's cpuset or memory binding; using node %s",
                    oa_space_name(tier->space), oa_nodes_show(&tier->forbidden).text,
                    oa_nodes_show(&tier->nodes).text);
    else if (tier->lacks_attributes && tier->space == OA_SPACE_HIGH_BW)
        oa_complain(&tier->caveat, OA_OK,
                    "high_bw: %s; using node %s. If some are HBM, name them in MEMKIND_HBW_NODES",
                    tier->reason, oa_nodes_show(&tier->nodes).text);
}

struct oa_tier oa_space_tier(const struct oa_topology *topology, bool live, oa_space space,
                             enum oa_provider_choice forced)
{
    space = oa_space_behind(space);
    struct oa_tier tier = {0};
    if (oa_space_given_nodes(space))
        tier = tier_of_nodes(space, oa_space_given_nodes(space), "as given");
    else if (topology)
        tier = oa_tier_of(topology, space == OA_SPACE_HUGE_PAGES ? OA_SPACE_DEFAULT : space);
    tier.space = space;
    if (topology && forced != OA_PROVIDER_HWLOC)
        consult_memkind(&tier, topology, live, forced == OA_PROVIDER_MEMKIND);
    if (forced != OA_PROVIDER_ANY)
        tier.provider = forced;
    if (tier.provider == OA_PROVIDER_ANY)
        tier.provider = OA_PROVIDER_HWLOC;
    if (tier.provider != OA_PROVIDER_MEMKIND)
        tier.kind = OA_MEMKIND_DEFAULT;
    if (space == OA_SPACE_HUGE_PAGES)
        tier.kind = OA_MEMKIND_HUGETLB;
    add_caveat(&tier);
    return tier;
}

static bool was_started_in(const struct oa_topology *topology, unsigned locality)
{
    for (size_t cpu = 0; cpu < topology->cpu_count; cpu++)
        if (topology->cpu_localities[cpu] == locality && oa_started_on(cpu))
            return true;
    return false;
}

struct oa_nodes oa_nodes_of_process(const struct oa_topology *topology, const struct oa_tier *tier)
{
    struct oa_nodes near = {0}, local = {0};
    for (unsigned locality = 0; locality < topology->locality_count; locality++) {
        if (!was_started_in(topology, locality))
            continue;
        struct oa_nodes nearest = oa_nearest_nodes(topology, locality, &tier->nodes);
        oa_nodes_unite(&near, &nearest);
        for (size_t i = 0; i < topology->node_count; i++)
            if (topology->views[locality * topology->node_count + i].local)
                oa_nodes_add(&local, topology->nodes[i].number);
    }
    bool is_bound = false;
    for (size_t i = 0; i < topology->node_count; i++)
        is_bound |= topology->nodes[i].ordinary && !oa_nodes_has(&local, topology->nodes[i].number);
    return is_bound && oa_nodes_count(&near) > 0 && !oa_space_given_nodes(tier->space)
               ? near
               : tier->nodes;
}
