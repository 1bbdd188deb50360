#include "heap/source.h"

#include "heap/page_map.h"
#include "heap/region.h"
#include "machine/system.h"

#define RETAIN_AT_LEAST (64 * OA_MIB)
#define RETAIN_PER_THREAD (4 * OA_MIB)

/* A store reports its dirty bytes only when they have moved this far, so that threads do not
 * fight over the total. */
#define REPORT_STEP OA_MIB

static oa_mutex stores_lock = OA_MUTEX_INITIALIZER;
static struct oa_list stores = OA_LIST_INITIALIZER(stores);

/* Relaxed throughout, as are the stores' reports: these numbers steer purging and guard no data. */
static _Alignas(OA_CACHE_LINE) struct {
    atomic_size_t bytes;
    _Atomic uint64_t clock;
} retained;
static _Alignas(OA_CACHE_LINE) atomic_size_t retention_limit = RETAIN_AT_LEAST;
static bool limit_is_fixed;

static size_t load(const atomic_size_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

/* ---- Retention ---- */

size_t oa_retention_limit(void)
{
    return load(&retention_limit);
}

void oa_retention_fix_limit(size_t bytes)
{
    limit_is_fixed = true;
    atomic_store_explicit(&retention_limit, bytes, memory_order_relaxed);
}

void oa_retention_count_threads(unsigned threads)
{
    if (limit_is_fixed)
        return;
    size_t limit = RETAIN_AT_LEAST;
    if (threads * RETAIN_PER_THREAD > limit)
        limit = oa_max(limit, oa_min(threads, oa_cpu_count()) * RETAIN_PER_THREAD);
    atomic_store_explicit(&retention_limit, limit, memory_order_relaxed);
}

static void report(struct oa_store *store)
{
    size_t change = store->dirty_bytes - load(&store->reported_bytes);
    atomic_store_explicit(&store->reported_bytes, store->dirty_bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&retained.bytes, change, memory_order_relaxed);
}

static void purge(struct oa_store *store, size_t bytes)
{
    oa_lock(&store->lock);
    oa_store_purge(store, bytes);
    report(store);
    oa_unlock(&store->lock);
}

/* The store with retained memory that has been quiet for longest. */
static struct oa_store *quietest_store(void)
{
    struct oa_store *quietest = NULL;
    uint64_t earliest = UINT64_MAX;
    OA_LIST_EACH (link, &stores) {
        struct oa_store *store = OA_ITEM(link, struct oa_store, link);
        uint64_t at = atomic_load_explicit(&store->reported_at, memory_order_relaxed);
        if (load(&store->reported_bytes) > 0 && at < earliest) {
            quietest = store;
            earliest = at;
        }
    }
    return quietest;
}

static size_t excess(void)
{
    size_t bytes = load(&retained.bytes), limit = oa_retention_limit();
    return bytes > limit ? bytes - limit : 0;
}

void oa_store_unlock(struct oa_store *store)
{
    size_t kept = store->dirty_bytes + store->idle_bytes;
    if (kept > store->provider->retain_limit)
        oa_store_purge(store, kept - store->provider->retain_limit);
    size_t reported = load(&store->reported_bytes);
    if (oa_max(store->dirty_bytes, reported) - oa_min(store->dirty_bytes, reported) < REPORT_STEP) {
        oa_unlock(&store->lock);
        return;
    }
    report(store);
    uint64_t now = atomic_fetch_add_explicit(&retained.clock, 1, memory_order_relaxed);
    atomic_store_explicit(&store->reported_at, now, memory_order_relaxed);
    oa_unlock(&store->lock);
    if (excess() == 0)
        return;
    oa_lock(&stores_lock);
    for (struct oa_store *victim; excess() > 0 && (victim = quietest_store());)
        purge(victim, excess());
    oa_unlock(&stores_lock);
}

void oa_sources_purge(bool unreachable_too)
{
    oa_lock(&stores_lock);
    OA_LIST_EACH (link, &stores) {
        struct oa_store *store = OA_ITEM(link, struct oa_store, link);
        if (unreachable_too || !store->provider->unreachable)
            purge(store, SIZE_MAX);
    }
    oa_unlock(&stores_lock);
}

/* ---- Stores ---- */

struct oa_store *oa_source_store(struct oa_source *source, unsigned shard, size_t size)
{
    bool single = source->provider->single_region, large = size >= OA_LARGE_MIN && !single;
    /* A store for each thread would have the driver's regions lie half empty in each. */
    if (source->provider->keeps_regions)
        shard = 0;
    _Atomic(struct oa_store *) *slot = &source->stores[large || single ? OA_SHARD_COUNT : shard];
    /* Acquire, with the release below: the store is complete when it is seen. */
    struct oa_store *store = atomic_load_explicit(slot, memory_order_acquire);
    if (OA_LIKELY(store))
        return store;
    oa_lock(&stores_lock);
    store = atomic_load_explicit(slot, memory_order_acquire);
    if (!store && (store = oa_metadata_alloc(0, sizeof *store))) {
        oa_store_init(store, source->provider, shard, large);
        oa_list_append(&stores, &store->link);
        atomic_store_explicit(slot, store, memory_order_release);
    }
    oa_unlock(&stores_lock);
    return store;
}

void oa_source_finish(struct oa_source *source)
{
    oa_lock(&stores_lock);
    for (size_t i = 0; i < OA_COUNT(source->stores); i++) {
        /* Relaxed: stores are published under the lock that is held here. */
        struct oa_store *store =
            atomic_exchange_explicit(&source->stores[i], NULL, memory_order_relaxed);
        if (!store)
            continue;
        oa_store_finish(store);
        report(store);
        oa_list_remove(&store->link);
        oa_metadata_free(store);
    }
    oa_unlock(&stores_lock);
}

static struct oa_extent *extent_around(const struct oa_region *region, const char *address)
{
    struct oa_extent *extent = oa_page_map_get(address);
    if (extent)
        return extent;
    for (extent = oa_page_map_get(region->base); extent->base + extent->size <= address;)
        extent = oa_page_map_get(extent->base + extent->size);
    return extent;
}

void oa_sources_visit_extent(const void *address,
                             void (*visit)(struct oa_extent *extent, void *context), void *context)
{
    struct oa_region region;
    /* This lock keeps the store alive, and the store's own keeps the region. */
    oa_lock(&stores_lock);
    if (oa_region_find(address, 1, &region)) {
        struct oa_store *store = region.store;
        oa_lock(&store->lock);
        if (oa_region_find(address, 1, &region) && region.store == store)
            visit(extent_around(&region, address), context);
        oa_unlock(&store->lock);
    }
    oa_unlock(&stores_lock);
}

void oa_sources_visit_regions(void (*visit)(struct oa_region *region))
{
    oa_lock(&stores_lock);
    OA_LIST_EACH (link, &stores) {
        struct oa_store *store = OA_ITEM(link, struct oa_store, link);
        oa_lock(&store->lock);
        OA_LIST_EACH (each, &store->regions)
            visit(OA_ITEM(each, struct oa_region, in_store));
        oa_unlock(&store->lock);
    }
    oa_unlock(&stores_lock);
}

void oa_sources_lock_all(void)
{
    oa_lock(&stores_lock);
    OA_LIST_EACH (link, &stores)
        oa_lock(&OA_ITEM(link, struct oa_store, link)->lock);
}

void oa_sources_unlock_all(void)
{
    OA_LIST_EACH (link, &stores)
        oa_unlock(&OA_ITEM(link, struct oa_store, link)->lock);
    oa_unlock(&stores_lock);
}
