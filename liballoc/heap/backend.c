#include "heap/backend.h"

#include "heap/page_map.h"
#include "heap/region.h"
#include "machine/system.h"

#define RETAIN_AT_LEAST (64 * OA_MIB)
#define RETAIN_PER_THREAD (4 * OA_MIB)

/* A page heap reports its dirty bytes only when they have moved this far, so that threads do not
 * fight over the total. */
#define REPORT_STEP OA_MIB

static oa_mutex page_heaps_lock = OA_MUTEX(OA_RANK_PAGE_HEAP_LIST);
static struct oa_list page_heaps = OA_LIST_INITIALIZER(page_heaps);

/* Relaxed throughout, as are the page heaps' reports: these numbers steer purging and guard no
 * data. */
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

static void report(struct oa_page_heap *page_heap)
{
    size_t change = page_heap->dirty_bytes - load(&page_heap->reported_bytes);
    atomic_store_explicit(&page_heap->reported_bytes, page_heap->dirty_bytes, memory_order_relaxed);
    atomic_fetch_add_explicit(&retained.bytes, change, memory_order_relaxed);
}

static size_t purge(struct oa_page_heap *page_heap, size_t bytes)
{
    oa_lock(&page_heap->lock);
    size_t before = page_heap->dirty_bytes + page_heap->idle_bytes;
    oa_page_heap_purge(page_heap, bytes);
    size_t purged = before - page_heap->dirty_bytes - page_heap->idle_bytes;
    report(page_heap);
    oa_unlock(&page_heap->lock);
    return purged;
}

/* The page heap with retained memory that has been quiet for longest. */
static struct oa_page_heap *quietest_page_heap(void)
{
    struct oa_page_heap *quietest = NULL;
    uint64_t earliest = UINT64_MAX;
    OA_LIST_EACH (link, &page_heaps) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        uint64_t at = atomic_load_explicit(&page_heap->reported_at, memory_order_relaxed);
        if (load(&page_heap->reported_bytes) > 0 && at < earliest) {
            quietest = page_heap;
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

void oa_page_heap_unlock(struct oa_page_heap *page_heap)
{
    size_t kept = page_heap->dirty_bytes + page_heap->idle_bytes;
    if (kept > page_heap->provider->retain_limit)
        oa_page_heap_purge(page_heap, kept - page_heap->provider->retain_limit);
    size_t reported = load(&page_heap->reported_bytes);
    if (oa_max(page_heap->dirty_bytes, reported) - oa_min(page_heap->dirty_bytes, reported) <
        REPORT_STEP) {
        oa_unlock(&page_heap->lock);
        return;
    }
    report(page_heap);
    uint64_t now = atomic_fetch_add_explicit(&retained.clock, 1, memory_order_relaxed);
    atomic_store_explicit(&page_heap->reported_at, now, memory_order_relaxed);
    oa_unlock(&page_heap->lock);
    if (excess() == 0)
        return;
    oa_lock(&page_heaps_lock);
    for (struct oa_page_heap *victim; excess() > 0 && (victim = quietest_page_heap());)
        purge(victim, excess());
    oa_unlock(&page_heaps_lock);
}

size_t oa_page_heaps_purge_if(bool (*chooses)(const struct oa_provider *provider,
                                              const void *context),
                              const void *context)
{
    size_t purged = 0;
    oa_lock(&page_heaps_lock);
    OA_LIST_EACH (link, &page_heaps) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        if (!chooses || chooses(page_heap->provider, context))
            purged += purge(page_heap, SIZE_MAX);
    }
    oa_unlock(&page_heaps_lock);
    return purged;
}

size_t oa_page_heaps_purge(void)
{
    return oa_page_heaps_purge_if(NULL, NULL);
}

/* ---- Page heaps ---- */

struct oa_page_heap *oa_backend_page_heap(struct oa_backend *backend, unsigned shard, size_t size)
{
    bool single = backend->provider->single_region, large = size >= OA_LARGE_MIN && !single;
    /* A page heap for each thread would have the driver's regions lie half empty in each. */
    if (backend->provider->keeps_regions)
        shard = 0;
    _Atomic(struct oa_page_heap *) *slot =
        &backend->page_heaps[large || single ? OA_SHARD_COUNT : shard];
    /* Acquire, with the release below: the page heap is complete when it is seen. */
    struct oa_page_heap *page_heap = atomic_load_explicit(slot, memory_order_acquire);
    if (OA_LIKELY(page_heap))
        return page_heap;
    oa_lock(&page_heaps_lock);
    page_heap = atomic_load_explicit(slot, memory_order_acquire);
    if (!page_heap && (page_heap = oa_metadata_alloc(0, sizeof *page_heap))) {
        oa_page_heap_init(page_heap, backend->provider, shard, large);
        oa_list_append(&page_heaps, &page_heap->link);
        atomic_store_explicit(slot, page_heap, memory_order_release);
    }
    oa_unlock(&page_heaps_lock);
    return page_heap;
}

void oa_backend_finish(struct oa_backend *backend)
{
    oa_lock(&page_heaps_lock);
    for (size_t i = 0; i < OA_COUNT(backend->page_heaps); i++) {
        /* Relaxed: page heaps are published under the lock that is held here. */
        struct oa_page_heap *page_heap =
            atomic_exchange_explicit(&backend->page_heaps[i], NULL, memory_order_relaxed);
        if (!page_heap)
            continue;
        oa_page_heap_finish(page_heap);
        report(page_heap);
        oa_list_remove(&page_heap->link);
        oa_metadata_free(page_heap);
    }
    oa_unlock(&page_heaps_lock);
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

void oa_page_heaps_visit_extent(const void *address,
                                void (*visit)(struct oa_extent *extent, void *context),
                                void *context)
{
    struct oa_region region;
    /* This lock keeps the page heap alive, and the page heap's own keeps the region. */
    oa_lock(&page_heaps_lock);
    if (oa_region_find(address, 1, &region)) {
        struct oa_page_heap *page_heap = region.page_heap;
        oa_lock(&page_heap->lock);
        if (oa_region_find(address, 1, &region) && region.page_heap == page_heap)
            visit(extent_around(&region, address), context);
        oa_unlock(&page_heap->lock);
    }
    oa_unlock(&page_heaps_lock);
}

void oa_page_heaps_visit_regions(void (*visit)(struct oa_region *region))
{
    oa_lock(&page_heaps_lock);
    OA_LIST_EACH (link, &page_heaps) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        oa_lock(&page_heap->lock);
        OA_LIST_EACH (each, &page_heap->regions)
            visit(OA_ITEM(each, struct oa_region, in_page_heap));
        oa_unlock(&page_heap->lock);
    }
    oa_unlock(&page_heaps_lock);
}

void oa_page_heaps_lock_all(void)
{
    oa_lock(&page_heaps_lock);
    OA_LIST_EACH (link, &page_heaps)
        oa_lock_for_fork(&OA_ITEM(link, struct oa_page_heap, link)->lock);
}

void oa_page_heaps_unlock_all(void)
{
    OA_LIST_EACH (link, &page_heaps)
        oa_unlock(&OA_ITEM(link, struct oa_page_heap, link)->lock);
    oa_unlock(&page_heaps_lock);
}
