#include "allocator/placement.h"

#include <sched.h>
#include <string.h>

#include "allocator/backends.h"
#include "allocator/devices.h"
#include "allocator/space_tier.h"
#include "allocator/spaces.h"
#include "heap/page_map.h"
#include "heap/region.h"
#include "heap/types.h"
#include "machine/discovery.h"
#include "provider/preference.h"

struct oa_placement {
    struct oa_list link;
    struct oa_descriptor traits; /* only those count that are_placed_alike compares */
    struct oa_tier tier;
    const struct oa_topology *topology; /* NULL if the kernel places the pages */
    oa_status status;                   /* why no host memory can be had, if so */
    bool follows_cpu, is_own;

    /* One for each locality if the placement follows the CPU, or else one. Stored with release and
     * loaded with acquire, so that a backend is complete when it is seen. */
    _Atomic(struct oa_backend *) backends[];
};

static oa_mutex lock = OA_MUTEX(OA_RANK_PLACEMENTS);
static struct oa_list placements = OA_LIST_INITIALIZER(placements);

/* ---- Traits ---- */

/* Pages from the pool of huge pages are always taken at once. */
static bool is_preference(const struct oa_descriptor *traits)
{
    return traits->fallback == OA_FALLBACK_DEFAULT_MEM && !traits->pinned &&
           traits->space != OA_SPACE_HUGE_PAGES;
}

static bool is_spread(const struct oa_descriptor *traits)
{
    return traits->partition == OA_PARTITION_BLOCKED ||
           traits->partition == OA_PARTITION_INTERLEAVED;
}

static bool are_placed_alike(const struct oa_descriptor *a, const struct oa_descriptor *b)
{
    return a->space == b->space && a->pinned == b->pinned && a->partition == b->partition &&
           a->part_size == b->part_size && is_preference(a) == is_preference(b);
}

/* These spaces are the ordinary memory on any machine, which need not be looked at. */
static bool is_always_ordinary(oa_space space)
{
    return oa_space_behind(space) == OA_SPACE_DEFAULT || space == OA_SPACE_CONST ||
           space == OA_SPACE_HUGE_PAGES;
}

/* ---- Making placements ---- */

static struct oa_placement *new_placement(size_t backend_count)
{
    size_t size = sizeof(struct oa_placement) + backend_count * sizeof(struct oa_backend *);
    return size <= OA_METADATA_MAX ? oa_metadata_alloc(0, size) : NULL;
}

/* With no lock held: hwloc and memkind enter the dynamic loader, which runs constructors. */
static struct oa_placement *work_out(const struct oa_descriptor *traits)
{
    bool is_on_host = !oa_space_needs_device(traits->space);
    bool has_partition = traits->partition != OA_PARTITION_ENVIRONMENT;
    bool needs_nodes = is_on_host && (has_partition || !is_always_ordinary(traits->space)) &&
                       oa_space_needs_topology(traits->space);
    const struct oa_topology *topology = needs_nodes ? oa_machine() : NULL;
    /* A placement lasts for ever, so none is made while the topology may yet be had. */
    if (needs_nodes && !topology && !oa_machine_is_lost())
        return NULL;
    struct oa_tier tier = {0};
    if (is_on_host)
        tier = oa_space_tier(topology, true, traits->space, oa_forced_provider());
    if (tier.is_ordinary && !has_partition)
        topology = NULL;
    bool follows_cpu = topology && !is_spread(traits);
    struct oa_placement *placement = new_placement(follows_cpu ? topology->locality_count : 1);
    if (!placement)
        return NULL;
    placement->traits = *traits;
    placement->tier = tier;
    placement->topology = topology;
    placement->follows_cpu = follows_cpu;
    if (!is_on_host || (needs_nodes && oa_nodes_count(&tier.nodes) == 0))
        placement->status = OA_UNAVAILABLE;
    return placement;
}

/* Adds MADE, which may be NULL, unless there is such a placement already. */
static struct oa_placement *find_or_add(const struct oa_descriptor *traits,
                                        struct oa_placement *made)
{
    struct oa_placement *found = NULL;
    bool is_news = made && made->tier.caveat.text[0] != '\0';
    oa_lock(&lock);
    OA_LIST_EACH (link, &placements) {
        struct oa_placement *placement = OA_ITEM(link, struct oa_placement, link);
        if (are_placed_alike(&placement->traits, traits))
            found = placement;
        /* The same caveat comes up for each set of traits in a space. */
        is_news = is_news && strcmp(placement->tier.caveat.text, made->tier.caveat.text) != 0;
    }
    if (!found && made)
        oa_list_append(&placements, &made->link);
    oa_unlock(&lock);
    if (found)
        oa_metadata_free(made);
    else if (is_news)
        oa_warn("%s", made->tier.caveat.text);
    return found ? found : made;
}

struct oa_placement *oa_placement_for(const struct oa_descriptor *descriptor)
{
    /* A thread tends to make allocators of one kind. */
    static OA_THREAD_LOCAL struct oa_placement *latest;
    if (latest && are_placed_alike(&latest->traits, descriptor))
        return latest;
    latest = find_or_add(descriptor, NULL);
    if (!latest)
        latest = find_or_add(descriptor, work_out(descriptor));
    return latest;
}

struct oa_placement *oa_placement_create(const struct oa_host_provider *provider, bool shared)
{
    struct oa_backend *backend = oa_backend_create(provider, shared);
    struct oa_placement *placement = backend ? new_placement(1) : NULL;
    if (placement) {
        placement->is_own = true;
        atomic_init(&placement->backends[0], backend);
    } else if (backend) {
        oa_backend_destroy(backend);
    }
    return placement;
}

void oa_placement_release(struct oa_placement *placement)
{
    if (!placement || !placement->is_own)
        return;
    oa_backend_destroy(atomic_load_explicit(&placement->backends[0], memory_order_acquire));
    oa_metadata_free(placement);
}

void oa_placements_each_lock(oa_lock_action *action)
{
    action(&lock);
    oa_backends_each_lock(action);
}

/* ---- From a CPU to a page policy ---- */

static struct oa_page_policy policy_at(const struct oa_placement *placement, unsigned locality)
{
    const struct oa_descriptor *traits = &placement->traits;
    struct oa_page_policy policy = {.pinned = traits->pinned};
    if (!placement->topology)
        return policy;
    policy.layout = OA_LAYOUT_NEAR;
    policy.topology = placement->topology;
    policy.tier = placement->tier.members;
    policy.is_ordinary = placement->tier.is_ordinary;
    if (is_preference(traits)) {
        policy.lazy = true;
        policy.space = traits->space;
        policy.space_name = oa_space_name(traits->space);
    }
    if (is_spread(traits)) {
        policy.nodes = policy.reach = oa_nodes_of_process(placement->topology, &placement->tier);
        if (oa_nodes_count(&policy.nodes) > 1) {
            bool blocked = traits->partition == OA_PARTITION_BLOCKED;
            policy.layout = blocked ? OA_LAYOUT_BLOCKED : OA_LAYOUT_INTERLEAVED;
            policy.part_size = traits->part_size;
        }
        return policy;
    }
    policy.nodes = oa_nearest_nodes(placement->topology, locality, &placement->tier.nodes);
    if (traits->partition != OA_PARTITION_NEAREST) {
        policy.spills = oa_space_given_nodes(traits->space) != NULL;
        if (policy.lazy || policy.spills)
            policy.reach = oa_nodes_of_process(placement->topology, &placement->tier);
    }
    oa_nodes_unite(&policy.reach, &policy.nodes);
    return policy;
}

static unsigned locality_of(const struct oa_placement *placement, int *cpu)
{
    *cpu = placement->follows_cpu ? sched_getcpu() : OA_ANY_CPU;
    return placement->follows_cpu ? oa_topology_locality(placement->topology, *cpu) : 0;
}

oa_status oa_placement_policy(const struct oa_placement *placement, struct oa_page_policy *policy)
{
    int cpu;
    if (placement->status == OA_OK)
        *policy = policy_at(placement, locality_of(placement, &cpu));
    return placement->status;
}

/* ---- Misses in blocks that are never freed ---- */

static void look_for_misses(struct oa_region *region)
{
    const struct oa_page_policy *policy = region->page_heap->provider->preference;
    for (const char *at = region->base; policy && at < region->base + region->size;) {
        const struct oa_extent *extent = oa_page_map_get(at);
        if (extent->state == OA_EXTENT_BLOCK && !extent->moved)
            oa_preference_was_met(policy, extent->base, extent->size, true);
        at += extent->size;
    }
}

/* A signal handler may call exit while its thread holds a lock. */
__attribute__((destructor)) static void look_at_exit(void)
{
    if (oa_preferences_are_used() && !oa_holds_locks())
        oa_page_heaps_visit_regions(look_for_misses);
}

/* ---- From a CPU to a backend ---- */

oa_status oa_placement_backend(struct oa_placement *placement, struct oa_backend **backend,
                               int *cpu, int *device)
{
    *cpu = OA_ANY_CPU;
    oa_status status = oa_device_backend(&placement->traits, backend, device);
    if (status != OA_OK || *backend)
        return status;
    if (placement->status != OA_OK)
        return placement->status;
    unsigned locality = locality_of(placement, cpu);
    *backend = atomic_load_explicit(&placement->backends[locality], memory_order_acquire);
    status = *backend ? oa_backend_status(*backend) : OA_UNAVAILABLE;
    if (status == OA_OK || placement->is_own)
        return status;
    struct oa_page_policy policy = policy_at(placement, locality);
    status = oa_backend_of_pages(placement->tier.provider, placement->tier.kind, &policy, backend);
    if (status == OA_OK)
        atomic_store_explicit(&placement->backends[locality], *backend, memory_order_release);
    return status;
}
