#include "heap/retention.h"

#include "heap/page_heap_list.h"
#include "machine/system.h"

#define RETAIN_AT_LEAST (64 * OA_MIB)
#define RETAIN_PER_THREAD (4 * OA_MIB)

/* A page heap reports its bytes only when they have moved this far, so that threads do not fight
 * over the totals. */
#define REPORT_STEP OA_MIB

/* Taken and retained memory together may pass the peak of the taken by this part of it. */
enum { PEAK_DIVISOR = 32 };

/* The allowance is this part of the peak, up to a limit. */
enum { ALLOWANCE_DIVISOR = 3 };
#define MOST_ALLOWANCE (192 * OA_MIB)

/* With a thread on each CPU, all processes together retain at most this part of a tier's node. */
enum { TIER_DIVISOR = 8 };

/* Relaxed throughout, as are the page heaps' reports: these numbers steer purging and guard no
 * data. */
static _Alignas(OA_CACHE_LINE) struct {
    atomic_size_t dirty, dirty_in_tiers, taken, peak, waste;
    _Atomic uint64_t clock;
} totals;

static _Alignas(OA_CACHE_LINE) struct {
    atomic_size_t limit, threads;
    atomic_bool is_fixed;
} bounds = {.limit = RETAIN_AT_LEAST};

static size_t load(const atomic_size_t *value)
{
    return atomic_load_explicit(value, memory_order_relaxed);
}

static void store(atomic_size_t *value, size_t new_value)
{
    atomic_store_explicit(value, new_value, memory_order_relaxed);
}

/* CHANGE may have wrapped around. Gives the sum. */
static size_t add(atomic_size_t *value, size_t change)
{
    return atomic_fetch_add_explicit(value, change, memory_order_relaxed) + change;
}

/* ---- The bounds ---- */

static bool is_fixed(void)
{
    return atomic_load_explicit(&bounds.is_fixed, memory_order_relaxed);
}

size_t oa_retention_limit(void)
{
    return load(&bounds.limit);
}

void oa_retention_fix_limit(size_t bytes)
{
    atomic_store_explicit(&bounds.is_fixed, true, memory_order_relaxed);
    store(&bounds.limit, bytes);
}

void oa_retention_count_threads(unsigned threads)
{
    store(&bounds.threads, threads);
    if (is_fixed())
        return;
    size_t limit = RETAIN_AT_LEAST;
    if (threads * RETAIN_PER_THREAD > limit)
        limit = oa_max(limit, oa_min(threads, oa_cpu_count()) * RETAIN_PER_THREAD);
    store(&bounds.limit, limit);
}

static size_t beyond(size_t bytes, size_t bound)
{
    return bytes > bound ? bytes - bound : 0;
}

bool oa_retention_would_peak(size_t size)
{
    return load(&totals.taken) + size > load(&totals.peak);
}

static size_t excess(void)
{
    size_t bound = oa_retention_limit();
    if (!is_fixed()) {
        size_t peak = load(&totals.peak);
        bound =
            oa_min(bound, beyond(peak, load(&totals.taken)) + peak / PEAK_DIVISOR + REPORT_STEP);
        if (load(&totals.waste) > peak)
            bound += oa_min(peak / ALLOWANCE_DIVISOR, MOST_ALLOWANCE);
    }
    return beyond(load(&totals.dirty), bound);
}

static size_t excess_in_tier(const struct oa_provider *provider)
{
    if (provider->shared_size == 0 || is_fixed())
        return 0;
    size_t cpus = oa_cpu_count(), threads = oa_min(oa_max(load(&bounds.threads), 1), cpus);
    return beyond(load(&totals.dirty_in_tiers),
                  provider->shared_size / TIER_DIVISOR / cpus * threads);
}

/* ---- Reports ---- */

/* A driver's memory has a limit of its own, and is no part of the process's peak. */
static size_t counted_taken(const struct oa_page_heap *page_heap)
{
    return page_heap->provider->keeps_regions ? 0 : page_heap->taken_bytes;
}

static bool has_moved(size_t now, size_t reported)
{
    return now - reported + REPORT_STEP - 1 >= 2 * REPORT_STEP - 1;
}

static void report(struct oa_page_heap *page_heap)
{
    size_t change = page_heap->dirty_bytes - load(&page_heap->reported_dirty);
    store(&page_heap->reported_dirty, page_heap->dirty_bytes);
    add(&totals.dirty, change);
    if (page_heap->provider->shared_size != 0)
        add(&totals.dirty_in_tiers, change);

    size_t taken = add(&totals.taken, counted_taken(page_heap) - page_heap->reported_taken);
    page_heap->reported_taken = counted_taken(page_heap);
    if (taken > load(&totals.peak))
        store(&totals.peak, taken);
}

void oa_retention_forget(struct oa_page_heap *page_heap)
{
    OA_ASSERT(page_heap->mapped_bytes == 0);
    report(page_heap);
}

/* ---- Purging ---- */

static size_t kept_by(const struct oa_page_heap *page_heap)
{
    return page_heap->dirty_bytes + page_heap->idle_bytes;
}

static size_t purge(struct oa_page_heap *page_heap, size_t bytes)
{
    oa_lock(&page_heap->lock);
    size_t before = kept_by(page_heap);
    oa_page_heap_purge(page_heap, bytes);
    size_t purged = before - kept_by(page_heap);
    report(page_heap);
    oa_unlock(&page_heap->lock);
    return purged;
}

/* The page heap with retained memory that has been quiet for longest. */
static struct oa_page_heap *quietest_page_heap(bool in_a_tier)
{
    struct oa_page_heap *quietest = NULL;
    uint64_t earliest = UINT64_MAX;
    OA_LIST_EACH (link, &oa_page_heap_list) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        uint64_t at = atomic_load_explicit(&page_heap->reported_at, memory_order_relaxed);
        if (load(&page_heap->reported_dirty) > 0 && at < earliest &&
            (!in_a_tier || page_heap->provider->shared_size != 0)) {
            quietest = page_heap;
            earliest = at;
        }
    }
    return quietest;
}

/* PROVIDER is that of the page heap which has just changed. GROWN is that page heap if it is for
 * large blocks and has taken more. What it must give up then is waste: freed blocks that did not
 * fit. It is only compared, since it may be gone. */
static void restore_bounds(const struct oa_provider *provider, const struct oa_page_heap *grown)
{
    if (excess() == 0 && excess_in_tier(provider) == 0)
        return;
    oa_lock(&oa_page_heap_list_lock);
    struct oa_page_heap *victim;
    while (excess_in_tier(provider) > 0 && (victim = quietest_page_heap(true)))
        purge(victim, excess_in_tier(provider));
    while (excess() > 0 && (victim = quietest_page_heap(false))) {
        size_t purged = purge(victim, excess());
        add(&totals.waste, victim == grown ? purged : 0);
    }
    oa_unlock(&oa_page_heap_list_lock);
}

void oa_page_heap_unlock(struct oa_page_heap *page_heap)
{
    const struct oa_provider *provider = page_heap->provider;
    if (kept_by(page_heap) > provider->retain_limit)
        oa_page_heap_purge(page_heap, kept_by(page_heap) - provider->retain_limit);
    if (!has_moved(page_heap->dirty_bytes, load(&page_heap->reported_dirty)) &&
        !has_moved(counted_taken(page_heap), page_heap->reported_taken)) {
        oa_unlock(&page_heap->lock);
        return;
    }
    bool has_grown = page_heap->large && counted_taken(page_heap) > page_heap->reported_taken;
    report(page_heap);
    uint64_t now = atomic_fetch_add_explicit(&totals.clock, 1, memory_order_relaxed);
    atomic_store_explicit(&page_heap->reported_at, now, memory_order_relaxed);
    oa_unlock(&page_heap->lock);
    restore_bounds(provider, has_grown ? page_heap : NULL);
}

void oa_page_heaps_purge_if(oa_provider_test *test, const void *context)
{
    oa_lock(&oa_page_heap_list_lock);
    OA_LIST_EACH (link, &oa_page_heap_list) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        if (!test || test(page_heap->provider, context))
            purge(page_heap, SIZE_MAX);
    }
    oa_unlock(&oa_page_heap_list_lock);
}

void oa_page_heaps_purge(void)
{
    store(&totals.waste, 0);
    oa_page_heaps_purge_if(NULL, NULL);
}
