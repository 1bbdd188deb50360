#include "allocator/route.h"

#include <sched.h>
#include <string.h>
#include <sys/mman.h>

#include "allocator/spaces.h"
#include "gpu/registration.h"
#include "heap/lane.h"
#include "machine/discovery.h"
#include "provider/per_region.h"

struct supply {
    struct oa_backend backend;
    struct oa_host_provider provider;
    struct oa_per_region_provider whole;
    bool suits_gpus; /* it was opened while one was in use */

    /* What the provider was opened for, beyond the treatment. */
    enum oa_provider_choice choice;
    enum oa_memkind kind;

    struct supply *next;
};

struct oa_route {
    struct oa_list link;
    struct oa_descriptor traits; /* only space, partition, pinned and part_size count */
    struct oa_plan plan;
    const struct oa_topology *topology; /* NULL if the kernel places the pages */
    oa_status status;                   /* why nothing can be had, if so */
    bool follows_cpu, is_private, is_shared_with_child;

    /* One for each locality if the route follows the CPU, or else one. Stored with release and
     * loaded with acquire, so that a supply is complete when it is seen. */
    size_t supply_count;
    _Atomic(struct supply *) supplies[];
};

static oa_mutex lock = OA_MUTEX(OA_RANK_PLACEMENTS);
static struct oa_list shared_routes = OA_LIST_INITIALIZER(shared_routes);
static struct oa_list private_routes = OA_LIST_INITIALIZER(private_routes);
static struct supply *supplies;

/* Relaxed: it is set before the library has started. */
static _Atomic enum oa_provider_choice forced_provider;

void oa_force_provider(enum oa_provider_choice provider)
{
    atomic_store_explicit(&forced_provider, provider, memory_order_relaxed);
}

enum oa_provider_choice oa_forced_provider(void)
{
    return atomic_load_explicit(&forced_provider, memory_order_relaxed);
}

/* ---- Making routes ---- */

static bool is_spread(const struct oa_descriptor *traits)
{
    return traits->partition == OA_PARTITION_BLOCKED ||
           traits->partition == OA_PARTITION_INTERLEAVED;
}

static bool wants_first_touch(const struct oa_descriptor *traits)
{
    return traits->partition == OA_PARTITION_ENVIRONMENT &&
           (oa_space_behind(traits->space) == OA_SPACE_DEFAULT || traits->space == OA_SPACE_CONST ||
            traits->space == OA_SPACE_HUGE_PAGES);
}

static struct oa_route *new_route(size_t supply_count)
{
    size_t size = sizeof(struct oa_route) + supply_count * sizeof(struct supply *);
    struct oa_route *route = size <= OA_METADATA_MAX ? oa_metadata_alloc(0, size) : NULL;
    if (route)
        route->supply_count = supply_count;
    return route;
}

static void tell_once(const struct oa_complaint *caveat)
{
    /* The same caveat comes up for each set of traits in a space. */
    static struct oa_complaint told[8];
    for (size_t i = 0; i < OA_COUNT(told) && strcmp(told[i].text, caveat->text) != 0; i++) {
        if (told[i].text[0] == '\0') {
            told[i] = *caveat;
            oa_warn("%s", caveat->text);
            return;
        }
    }
}

/* With no lock held: hwloc and memkind enter the dynamic loader, and constructors come from there.
 */
static struct oa_route *plan_route(const struct oa_descriptor *traits)
{
    bool possible = !oa_space_needs_device(traits->space);
    bool placed = possible && !wants_first_touch(traits) && oa_plan_needs_topology(traits->space);
    const struct oa_topology *topology = placed ? oa_machine() : NULL;
    /* A route lasts for ever, so none is made until it is known whether the topology can be had. */
    if (placed && !topology && !oa_machine_is_lost())
        return NULL;
    bool follows_cpu = topology && !is_spread(traits);
    struct oa_route *route = new_route(follows_cpu ? topology->locality_count : 1);
    if (!route)
        return NULL;
    route->traits = *traits;
    route->topology = topology;
    route->follows_cpu = follows_cpu;
    if (possible)
        route->plan = oa_plan_for(topology, true, traits->space, oa_forced_provider());
    if (!possible || (placed && oa_nodes_count(&route->plan.tier.nodes) == 0))
        route->status = OA_UNAVAILABLE;
    return route;
}

/* Adds PLANNED, which may be NULL, unless there is such a route already. */
static struct oa_route *find_or_add(const struct oa_descriptor *traits, struct oa_route *planned)
{
    struct oa_route *found = NULL;
    oa_lock(&lock);
    OA_LIST_EACH (link, &shared_routes) {
        struct oa_route *route = OA_ITEM(link, struct oa_route, link);
        if (route->traits.space == traits->space && route->traits.pinned == traits->pinned &&
            route->traits.partition == traits->partition &&
            route->traits.part_size == traits->part_size)
            found = route;
    }
    if (!found && planned) {
        tell_once(&planned->plan.caveat);
        oa_list_append(&shared_routes, &planned->link);
    }
    oa_unlock(&lock);
    if (found)
        oa_metadata_free(planned);
    return found ? found : planned;
}

struct oa_route *oa_route_for(const struct oa_descriptor *descriptor)
{
    struct oa_route *route = find_or_add(descriptor, NULL);
    return route ? route : find_or_add(descriptor, plan_route(descriptor));
}

/* ---- Following them ---- */

static struct oa_treatment treatment_at(const struct oa_route *route, unsigned locality)
{
    const struct oa_descriptor *traits = &route->traits;
    struct oa_treatment treatment = {.pinned = traits->pinned};
    if (!route->topology)
        return treatment;
    treatment.layout = OA_LAYOUT_FILL;
    treatment.nodes = route->plan.tier.nodes;
    if (route->follows_cpu) {
        treatment.nodes = oa_nearest_nodes(route->topology, locality, &route->plan.tier.nodes);
        if (oa_space_given_nodes(traits->space) && traits->partition != OA_PARTITION_NEAREST) {
            treatment.spare_nodes = route->plan.tier.nodes;
            oa_nodes_subtract(&treatment.spare_nodes, &treatment.nodes);
        }
    } else if (oa_nodes_count(&treatment.nodes) > 1) {
        bool blocked = traits->partition == OA_PARTITION_BLOCKED;
        treatment.layout = blocked ? OA_LAYOUT_BLOCKED : OA_LAYOUT_INTERLEAVED;
        treatment.part_size = traits->part_size;
    }
    return treatment;
}

static oa_status find_supply(const struct oa_plan *plan, const struct oa_treatment *treatment,
                             struct supply **found)
{
    for (*found = supplies; *found; *found = (*found)->next)
        if ((*found)->choice == plan->provider && (*found)->kind == plan->kind &&
            oa_treatments_equal(&(*found)->provider.treatment, treatment))
            return OA_OK;
    struct supply *supply = oa_metadata_alloc(0, sizeof *supply);
    if (!supply)
        return OA_OUT_OF_MEMORY;
    supply->provider.treatment = *treatment;
    oa_status status = oa_plan_open(plan, &supply->provider, &supply->backend.provider);
    if (status != OA_OK) {
        oa_metadata_free(supply);
        return status;
    }
    supply->suits_gpus = oa_registration_is_wanted();
    if (treatment->pinned && supply->suits_gpus)
        supply->backend.provider = oa_per_region_wrap(&supply->whole, supply->backend.provider);
    if (treatment->pinned)
        oa_registration_follow(supply->backend.provider);
    supply->choice = plan->provider;
    supply->kind = plan->kind;
    supply->next = supplies;
    *found = supplies = supply;
    return OA_OK;
}

static unsigned locality_of(const struct oa_route *route, int *cpu)
{
    *cpu = route->follows_cpu ? sched_getcpu() : OA_ANY_CPU;
    return route->follows_cpu ? oa_topology_locality(route->topology, *cpu) : 0;
}

oa_status oa_route_backend(struct oa_route *route, struct oa_backend **backend, int *cpu)
{
    if (route->status != OA_OK)
        return route->status;
    unsigned locality = locality_of(route, cpu);
    struct supply *supply = atomic_load_explicit(&route->supplies[locality], memory_order_acquire);
    if (!supply) {
        struct oa_treatment treatment = treatment_at(route, locality);
        oa_lock(&lock);
        oa_status status = find_supply(&route->plan, &treatment, &supply);
        atomic_store_explicit(&route->supplies[locality], supply, memory_order_release);
        oa_unlock(&lock);
        if (status != OA_OK)
            return status;
    }
    *backend = &supply->backend;
    return OA_OK;
}

oa_status oa_route_treatment(struct oa_route *route, struct oa_treatment *treatment)
{
    int cpu;
    if (route->status == OA_OK)
        *treatment = treatment_at(route, locality_of(route, &cpu));
    return route->status;
}

bool oa_backend_allows_resize(const struct oa_backend *backend)
{
    return backend->provider->fresh_from != 0;
}

/* ---- Private routes ---- */

struct oa_route *oa_route_create_private(const struct oa_host_provider *provider, bool shared)
{
    struct oa_route *route = new_route(1);
    struct supply *supply = oa_metadata_alloc(0, sizeof *supply);
    if (!route || !supply) {
        struct oa_host_provider unused = *provider;
        if (unused.base.operations->close)
            unused.base.operations->close(&unused.base);
        oa_metadata_free(route);
        oa_metadata_free(supply);
        return NULL;
    }
    supply->provider = *provider;
    supply->backend.provider = &supply->provider.base;
    if (provider->treatment.pinned)
        oa_registration_follow(&supply->provider.base);
    route->is_private = true;
    route->is_shared_with_child = shared;
    atomic_init(&route->supplies[0], supply);
    oa_lock(&lock);
    oa_list_append(&private_routes, &route->link);
    oa_unlock(&lock);
    return route;
}

static struct oa_host_provider *private_provider(struct oa_route *route)
{
    return &atomic_load_explicit(&route->supplies[0], memory_order_acquire)->provider;
}

bool oa_routes_use_buffer(const char *base, size_t size)
{
    bool used = false;
    oa_lock(&lock);
    OA_LIST_EACH (link, &private_routes) {
        const struct oa_host_provider *other =
            private_provider(OA_ITEM(link, struct oa_route, link));
        used |= other->buffer && (uintptr_t)other->buffer < (uintptr_t)base + size &&
                (uintptr_t)base < (uintptr_t)other->buffer + other->base.region_size;
    }
    oa_unlock(&lock);
    return used;
}

void oa_route_release(struct oa_route *route)
{
    if (!route || !route->is_private)
        return;
    oa_lock(&lock);
    oa_list_remove(&route->link);
    oa_unlock(&lock);
    struct supply *supply = atomic_load_explicit(&route->supplies[0], memory_order_acquire);
    struct oa_provider *provider = supply->backend.provider;
    oa_backend_finish(&supply->backend);
    if (provider->operations->close)
        provider->operations->close(provider);
    oa_metadata_free(supply);
    oa_metadata_free(route);
}

/* ---- Starting afresh ---- */

/* Their blocks stay valid, but no new request is led to them. */
static bool leave_pinned_supplies(bool all)
{
    bool left = false;
    for (struct supply **link = &supplies; *link;) {
        bool leaves = (*link)->provider.treatment.pinned && (all || !(*link)->suits_gpus);
        if (leaves)
            *link = (*link)->next;
        else
            link = &(*link)->next;
        left |= leaves;
    }
    OA_LIST_EACH (link, &shared_routes) {
        struct oa_route *route = OA_ITEM(link, struct oa_route, link);
        for (size_t i = 0; route->traits.pinned && i < route->supply_count; i++)
            atomic_store_explicit(&route->supplies[i], NULL, memory_order_release);
    }
    return left;
}

bool oa_routes_renew_pinned(void)
{
    oa_lock(&lock);
    bool left = leave_pinned_supplies(false);
    oa_unlock(&lock);
    return left;
}

void oa_routes_after_fork(void)
{
    leave_pinned_supplies(true);
    OA_LIST_EACH (link, &private_routes) {
        struct oa_route *route = OA_ITEM(link, struct oa_route, link);
        struct oa_host_provider *provider = private_provider(route);
        if (route->is_shared_with_child)
            route->status = OA_UNAVAILABLE;
        else if (provider->treatment.pinned &&
                 mlock(provider->buffer, provider->base.region_size) != 0)
            route->status = OA_LOCK_LIMIT;
    }
}

void oa_routes_each_lock(oa_lock_action *action)
{
    action(&lock);
}
