/* The operations on private anonymous memory under a page policy, whoever maps it. */
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/bits.h"
#include "machine/neighbourhood.h"
#include "provider/demand.h"
#include "provider/host.h"
#include "provider/preference.h"

/* Where first touch chooses among nodes, blocks from this size on are placed anew by it. */
#define FIRST_TOUCH_FROM (512 * OA_KIB)

static const struct oa_page_policy *policy_of(struct oa_provider *self)
{
    return &oa_host_provider(self)->policy;
}

/* A range with a rule of its own is a mapping of its own. The kernel joins it to its neighbours
 * again only if they share the record that a mapping gets at its first write. So a region gets that
 * record while it is still whole. */
static void keep_joinable(char *base, size_t size)
{
    *(volatile char *)base = 0;
    oa_discard_pages(base, oa_min(size, oa_huge_page_size()));
}

static oa_status map_placed(struct oa_provider *self, size_t size, size_t alignment, bool large,
                            void **base)
{
    oa_status status = oa_host_provider(self)->map(self, size, alignment, large, base);
    if (status != OA_OK)
        return status;
    if (self->spread && !large)
        oa_advise_huge_pages(*base, size, false);
    if (oa_nodes_count(&policy_of(self)->reach) > 1)
        keep_joinable(*base, size);
    /* If the kernel refuses, it does so again at the commit. */
    oa_numa_set_rule(*base, size, oa_resting_rule(policy_of(self)));
    return OA_OK;
}

static oa_status place(struct oa_provider *self, const struct oa_range *range)
{
    struct oa_page_policy changed;
    const struct oa_page_policy *policy = oa_page_policy_now(policy_of(self), &changed);
    if (!policy)
        return OA_UNAVAILABLE;
    return policy->lazy && range->use == OA_FOR_BLOCK ? oa_preference_place(policy, range)
                                                      : oa_demand_place(policy, range);
}

static oa_status commit(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    return place(self, &(struct oa_range){base, size, self->page_size, use, .is_fresh = true});
}

static oa_status resize(struct oa_provider *self, void *base, size_t old_size, size_t new_size)
{
    return place(self, &(struct oa_range){base, new_size, self->page_size, OA_FOR_BLOCK,
                                          .old_size = old_size});
}

static void decommit(struct oa_provider *self, void *base, size_t size)
{
    const struct oa_page_policy *policy = policy_of(self);
    if (policy->pinned)
        munlock(base, size);
    oa_discard_pages(base, size);
    if (oa_nodes_count(&policy->reach) > 1)
        oa_numa_set_rule(base, size, oa_resting_rule(policy));
}

static bool reuse_demanded(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    (void)use;
    return oa_demand_still_holds(policy_of(self), base, size);
}

static bool release_preferred(struct oa_provider *self, void *base, size_t size)
{
    return oa_preference_was_met(policy_of(self), base, size, false);
}

static size_t shortfall(struct oa_provider *self, size_t size)
{
    return oa_preference_is_tight(policy_of(self), size) ? size : 0;
}

static size_t fresh_from(const struct oa_page_policy *policy)
{
    switch (policy->layout) {
    case OA_LAYOUT_ANYWHERE:
        return oa_numa_is_single_node() || oa_numa_started_interleaved() ? SIZE_MAX
                                                                         : FIRST_TOUCH_FROM;
    case OA_LAYOUT_NEAR:
        return policy->lazy && !oa_nodes_equal(&policy->reach, &policy->nodes) ? FIRST_TOUCH_FROM
                                                                               : SIZE_MAX;
    case OA_LAYOUT_INTERLEAVED:
        /* The kernel's own interleaving does not depend on where a block starts. */
        return policy->lazy && policy->part_size == 0 ? SIZE_MAX : 0;
    default:
        return 0;
    }
}

static size_t shared_size(const struct oa_page_policy *policy)
{
    size_t least = 0;
    for (size_t i = 0; policy->topology && !policy->is_ordinary && i < policy->topology->node_count;
         i++) {
        const struct oa_node *node = &policy->topology->nodes[i];
        if (oa_nodes_has(&policy->reach, node->number) && (least == 0 || node->capacity < least))
            least = node->capacity;
    }
    return least;
}

static void describe(const struct oa_page_policy *policy, struct oa_provider *provider)
{
    provider->page_size = oa_page_size();
    provider->region_size = OA_PLOT_SIZE;
    provider->zeroes = provider->movable = provider->holds_links = true;
    provider->scarce = policy->pinned || policy->layout != OA_LAYOUT_ANYWHERE;
    provider->resident = provider->scarce && !policy->lazy;
    provider->spread = oa_page_policy_spreads(policy);
    provider->preference = policy->lazy ? policy : NULL;
    provider->fresh_from = fresh_from(policy);
    provider->shared_size = shared_size(policy);
    provider->retain_limit = SIZE_MAX;
    /* Other code in the process, such as an MPI library, draws on the same lock limit. */
    struct rlimit limit;
    if (policy->pinned && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        provider->retain_limit = limit.rlim_cur / 8;
}

void oa_anonymous_open(struct oa_host_provider *provider,
                       const struct oa_provider_operations *mapping)
{
    const struct oa_page_policy *policy = &provider->policy;
    struct oa_provider_operations *operations = &provider->operations;
    describe(policy, &provider->base);
    provider->base.operations = operations;
    provider->map = mapping->map;
    *operations = *mapping;
    operations->decommit = decommit;
    if (provider->base.scarce)
        operations->commit = commit;
    if (policy->layout == OA_LAYOUT_ANYWHERE)
        return;
    operations->map = map_placed;
    operations->resize = resize;
    if (policy->lazy) {
        operations->release = release_preferred;
        operations->shortfall = shortfall;
    } else {
        operations->reuse = reuse_demanded;
    }
}
