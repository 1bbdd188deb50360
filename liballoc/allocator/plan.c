#include "allocator/plan.h"

#include "allocator/spaces.h"
#include "base/bits.h"
#include "base/text.h"
#include "machine/numa.h"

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

bool oa_plan_needs_topology(oa_space space)
{
    return !oa_numa_is_single_node() || oa_space_given_nodes(space);
}

struct oa_plan oa_plan_for(const struct oa_topology *topology, bool live, oa_space space,
                           enum oa_provider_choice forced)
{
    (void)live, (void)forced;
    struct oa_plan plan = {.space = space, .provider = OA_PROVIDER_HWLOC};
    if (oa_space_given_nodes(space))
        plan.tier = (struct oa_tier){.nodes = *oa_space_given_nodes(space), .reason = "as given"};
    else if (topology)
        plan.tier = oa_tier_of(topology, space == OA_SPACE_HUGE_PAGES ? OA_SPACE_DEFAULT : space);
    return plan;
}

oa_status oa_plan_open(const struct oa_plan *plan, struct oa_host_provider *provider)
{
    if (plan->space == OA_SPACE_HUGE_PAGES)
        oa_huge_pages_open(provider);
    else
        oa_pages_open(provider);
    return OA_OK;
}
