#include "allocator/plan.h"

#include <string.h>

#include "allocator/spaces.h"
#include "base/bits.h"
#include "base/settings.h"
#include "machine/numa.h"
#include "provider/jemalloc.h"

/* Null unless libompalloc-jemalloc.so is linked or preloaded. */
#pragma weak oa_private_jemalloc_wrap

static const char *const provider_names[] = {[OA_PROVIDER_ANY] = "",
                                             [OA_PROVIDER_HWLOC] = "hwloc",
                                             [OA_PROVIDER_MEMKIND] = "memkind",
                                             [OA_PROVIDER_JEMALLOC] = "jemalloc"};

const char *oa_provider_name(enum oa_provider_choice provider)
{
    return provider_names[provider];
}

oa_status oa_provider_from_text(const char *text, enum oa_provider_choice *provider,
                                struct oa_complaint *complaint)
{
    struct oa_text name = oa_text_from(text);
    for (*provider = 0; *provider < OA_COUNT(provider_names); ++*provider)
        if (oa_text_is(name, provider_names[*provider]))
            return OA_OK;
    *provider = OA_PROVIDER_ANY;
    return oa_complain(complaint, OA_BAD_ARGUMENT, "'%.*s' is not hwloc, memkind or jemalloc",
                       OA_TEXT_SHOWN(name));
}

const char *oa_provider_absence(enum oa_provider_choice provider)
{
    if (provider == OA_PROVIDER_JEMALLOC && !oa_private_jemalloc_wrap)
        return "jemalloc needs libompalloc-jemalloc.so: link it, or use 'ompalloc run'";
    return provider == OA_PROVIDER_MEMKIND ? oa_memkind_absence() : NULL;
}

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

bool oa_plan_needs_topology(oa_space space)
{
    return !oa_numa_is_single_node() || oa_space_given_nodes(space) || is_set(kind_of(space));
}

static bool adopt_nodes(struct oa_plan *plan, const struct oa_topology *topology,
                        struct oa_nodes nodes, const char *reason)
{
    oa_nodes_intersect(&nodes, &topology->allowed);
    if (oa_nodes_count(&nodes) > 0)
        plan->tier = (struct oa_tier){.nodes = nodes, .reason = reason};
    return oa_nodes_count(&nodes) > 0;
}

/* A plain list is read here, so that it counts with spaces in it, for a recorded machine, and
 * without memkind. The rest of libnuma's syntax, such as "!0", is left to memkind. */
static void follow_variable(struct oa_plan *plan, const struct oa_topology *topology, bool live,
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
    if (!adopt_nodes(plan, topology, has_kind && !is_list ? own : nodes, kind->given)) {
        oa_complain(
            &plan->caveat, OA_OK,
            "%s: '%.*s' is not a list of nodes that this process may use (%s); it is ignored",
            oa_setting_name(kind->variable), OA_TEXT_SHOWN(text),
            oa_nodes_show(&topology->allowed).text);
        return;
    }
    if (has_kind)
        plan->kind = kind->kind;
    if (live && !oa_memkind_absence())
        plan->provider = OA_PROVIDER_MEMKIND;
    if (oa_nodes_count(&forbidden) > 0)
        oa_complain(&plan->caveat, OA_OK, "%s: this process may not use node %s",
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

static void consult_memkind(struct oa_plan *plan, const struct oa_topology *topology, bool live,
                            bool requested)
{
    const struct tier_kind *kind = kind_of(plan->space);
    struct oa_nodes nodes;
    if (is_set(kind)) {
        follow_variable(plan, topology, live, kind);
        return;
    }
    bool unrated = is_unrated(topology);
    if (!kind || !live || !(requested || unrated) || !oa_memkind_nodes(kind->kind, &nodes))
        return;
    /* Where the firmware has figures, memkind names only one CPU's nodes, and not always its own.
     */
    if (!unrated || adopt_nodes(plan, topology, nodes, kind->found)) {
        plan->provider = OA_PROVIDER_MEMKIND;
        plan->kind = kind->kind;
    }
}

/* ---- Plans ---- */

static void add_caveat(struct oa_plan *plan)
{
    const struct oa_tier *tier = &plan->tier;
    if (plan->caveat.text[0] != '\0')
        return;
    if (oa_nodes_count(&tier->forbidden) > 0)
        oa_complain(&plan->caveat, OA_OK,
                    "%s: node %s is outside this process's cpuset or memory binding; using node %s",
                    oa_space_name(plan->space), oa_nodes_show(&tier->forbidden).text,
                    oa_nodes_show(&tier->nodes).text);
    else if (tier->lacks_attributes && plan->space == OA_SPACE_HIGH_BW)
        oa_complain(&plan->caveat, OA_OK,
                    "high_bw: %s; using node %s. If some are HBM, name them in MEMKIND_HBW_NODES",
                    tier->reason, oa_nodes_show(&tier->nodes).text);
}

struct oa_plan oa_plan_for(const struct oa_topology *topology, bool live, oa_space space,
                           enum oa_provider_choice forced)
{
    space = oa_space_behind(space);
    struct oa_plan plan = {.space = space, .provider = OA_PROVIDER_HWLOC};
    if (oa_space_given_nodes(space))
        plan.tier = (struct oa_tier){.nodes = *oa_space_given_nodes(space), .reason = "as given"};
    else if (topology)
        plan.tier = oa_tier_of(topology, space == OA_SPACE_HUGE_PAGES ? OA_SPACE_DEFAULT : space);
    if (topology && forced != OA_PROVIDER_HWLOC)
        consult_memkind(&plan, topology, live, forced == OA_PROVIDER_MEMKIND);
    if (forced != OA_PROVIDER_ANY)
        plan.provider = forced;
    if (plan.provider != OA_PROVIDER_MEMKIND)
        plan.kind = OA_MEMKIND_DEFAULT;
    if (space == OA_SPACE_HUGE_PAGES)
        plan.kind = OA_MEMKIND_HUGETLB;
    add_caveat(&plan);
    return plan;
}

oa_status oa_plan_open(const struct oa_plan *plan, struct oa_host_provider *record,
                       struct oa_provider **provider)
{
    *provider = &record->base;
    if (plan->provider == OA_PROVIDER_MEMKIND)
        return oa_memkind_open(record, plan->kind);
    /* jemalloc cannot give part of a huge page back. */
    if (plan->kind == OA_MEMKIND_HUGETLB) {
        oa_huge_pages_open(record);
        return OA_OK;
    }
    oa_pages_open(record);
    if (plan->provider == OA_PROVIDER_JEMALLOC)
        *provider = oa_private_jemalloc_wrap(&record->base);
    return *provider ? OA_OK : OA_OUT_OF_MEMORY;
}
