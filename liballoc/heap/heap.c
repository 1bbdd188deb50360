/* The lists of pools and of heaps are read with acquire and extended with release, so that an item
 * is complete when it is seen. */
#include "heap/heap.h"

#include "heap/large.h"
#include "heap/thread.h"

/* A recall interrupts other threads. After one they charge the pool directly for this many calls,
 * so that a pool that keeps running full costs an atomic operation per call and not a recall. */
enum { CALLS_WITHOUT_CREDIT = 2000 };

static struct oa_pool *first_pool(oa_pool_list *pools)
{
    return atomic_load_explicit(pools, memory_order_acquire);
}

static struct oa_heap *first_heap(struct oa_pool *pool)
{
    return atomic_load_explicit(&pool->heaps, memory_order_acquire);
}

/* ---- Places in the threads' tables ----
 *
 * A new heap gets the lowest that is free, which keeps the tables small. Guarded by the threads'
 * lock. */

static uint64_t taken_places[(1 << 20) / 64];
static size_t first_word_with_room;

static uint32_t take_cache_offset(void)
{
    for (; first_word_with_room < OA_COUNT(taken_places); first_word_with_room++) {
        uint64_t *word = &taken_places[first_word_with_room];
        if (*word == UINT64_MAX)
            continue;
        size_t place = first_word_with_room * 64 + (size_t)__builtin_ctzl(~*word);
        *word |= *word + 1;
        return (uint32_t)((place + 1) * sizeof(struct oa_thread_cache));
    }
    return 0;
}

static void return_cache_offset(uint32_t offset)
{
    if (offset == 0)
        return;
    size_t place = offset / sizeof(struct oa_thread_cache) - 1;
    taken_places[place / 64] &= ~(UINT64_C(1) << place % 64);
    first_word_with_room = oa_min(first_word_with_room, place / 64);
}

/* ---- Spare pools ----
 *
 * Some programs make an allocator, use it for a moment and destroy it, in a loop. If it ends with
 * no live block, its pool is kept with its heap and the thread's cache, and the thread's next
 * allocator of that kind starts with them. Guarded by the threads' lock. */

static struct oa_pool *spares[OA_SHARD_COUNT];

static struct oa_thread_cache *only_cache(struct oa_pool *pool)
{
    bool has_one = !oa_list_is_empty(&pool->caches) && pool->caches.next == pool->caches.previous;
    return has_one ? OA_ITEM(pool->caches.next, struct oa_thread_cache, in_pool) : NULL;
}

/* Returns the pools that are left to destroy. Scarce memory is wanted elsewhere, and is not kept.
 */
static struct oa_pool *keep_as_spare(struct oa_pool *pool)
{
    struct oa_heap *heap = first_heap(pool);
    struct oa_thread_cache *cache = only_cache(pool);
    if (pool->next || !cache || cache->thread != oa_own_thread() || heap->next || heap->observer ||
        heap->backend->provider->scarce ||
        !oa_centrals_lend_exactly(heap, oa_thread_cache_count(cache)))
        return pool;
    oa_index_unbind(cache);
    if (heap->pooled)
        oa_budget_settle(&pool->budget, &cache->credit);
    struct oa_pool **slot = &spares[cache->thread->shard], *earlier = *slot;
    *slot = pool;
    return earlier;
}

static struct oa_pool *take_spare(const struct oa_heap_key *key)
{
    struct oa_pool **slot = &spares[oa_own_thread()->shard], *pool = *slot;
    if (!pool || key->observer || first_heap(pool)->backend != key->backend ||
        first_heap(pool)->pooled != (key->pool_size != 0))
        return NULL;
    *slot = NULL;
    return pool;
}

/* ---- Finding and making ---- */

/* The serial is relaxed: only the thread in the seat compares it with its own. */
static struct oa_pool *find_pool(oa_pool_list *pools, const struct oa_scope *scope)
{
    struct oa_pool *vacant = NULL;
    for (struct oa_pool *pool = first_pool(pools); pool; pool = pool->next) {
        if (pool->seat != scope->seat || pool->team != scope->team || pool->device != scope->device)
            continue;
        if (atomic_load_explicit(&pool->serial, memory_order_relaxed) == scope->serial)
            return pool;
        if (scope->seat != 0 && oa_budget_is_untouched(&pool->budget))
            vacant = pool;
    }
    /* An earlier thread in this seat left it, with no live blocks. */
    if (vacant)
        atomic_store_explicit(&vacant->serial, scope->serial, memory_order_relaxed);
    return vacant;
}

static struct oa_heap *find_heap(struct oa_pool *pool, const struct oa_backend *backend)
{
    struct oa_heap *heap = pool ? first_heap(pool) : NULL;
    while (heap && heap->backend != backend)
        heap = heap->next;
    return heap;
}

static struct oa_pool *add_pool(const struct oa_heap_key *key)
{
    struct oa_pool *pool = take_spare(key);
    if (!pool) {
        pool = oa_metadata_alloc(0, sizeof *pool);
        if (!pool)
            return NULL;
        oa_list_init(&pool->caches);
    }
    pool->owner = key->owner;
    pool->seat = key->scope.seat;
    pool->team = key->scope.team;
    pool->device = key->scope.device;
    atomic_init(&pool->serial, key->scope.serial);
    oa_budget_init(&pool->budget, key->pool_size);
    pool->next = first_pool(key->pools);
    atomic_store_explicit(key->pools, pool, memory_order_release);
    return pool;
}

/* Memory that is paid for whether or not it is touched cannot afford the rounding of the larger
 * classes, and locked pages not even the stagger's. */
static uint32_t staggered_limit_of(const struct oa_provider *provider)
{
    if (!provider->holds_links || provider->pinned || provider->spread)
        return 0;
    return provider->scarce ? OA_SMALL_MAX : OA_MEDIUM_MAX;
}

static struct oa_heap *add_heap(struct oa_pool *pool, const struct oa_heap_key *key)
{
    struct oa_heap *heap = oa_metadata_alloc(0, sizeof *heap);
    if (!heap)
        return NULL;
    heap->pool = pool;
    heap->backend = key->backend;
    heap->observer = key->observer;
    heap->cache_offset = take_cache_offset();
    heap->staggered_limit = staggered_limit_of(key->backend->provider);
    heap->pooled = key->pool_size != 0;
    heap->links_aside = !key->backend->provider->holds_links;
    heap->is_only_observed = heap->observer && !heap->pooled && !heap->links_aside;
    if (heap->observer)
        heap->info_size = sizeof(struct oa_block_info);
    else if (heap->pooled || heap->links_aside)
        heap->info_size = offsetof(struct oa_block_info, site);
    heap->next = first_heap(pool);
    atomic_store_explicit(&pool->heaps, heap, memory_order_release);
    return heap;
}

struct oa_heap *oa_heap_for(const struct oa_heap_key *key)
{
    struct oa_heap *heap = find_heap(find_pool(key->pools, &key->scope), key->backend);
    if (heap)
        return heap;
    oa_threads_lock();
    struct oa_pool *pool = find_pool(key->pools, &key->scope);
    if (!pool)
        pool = add_pool(key);
    heap = find_heap(pool, key->backend);
    if (pool && !heap)
        heap = add_heap(pool, key);
    oa_threads_unlock();
    return heap;
}

/* ---- Taking over ---- */

bool oa_pool_recall_and_charge(struct oa_pool *pool, size_t bytes)
{
    oa_threads_lock();
    oa_threads_summon(pool);
    bool others = oa_threads_stop();
    OA_LIST_EACH (link, &pool->caches) {
        struct oa_credit *credit = &OA_ITEM(link, struct oa_thread_cache, in_pool)->credit;
        oa_budget_settle(&pool->budget, credit);
        credit->abstain = others ? CALLS_WITHOUT_CREDIT : 0;
    }
    bool charged = oa_budget_charge(&pool->budget, bytes, NULL) == OA_CHARGED;
    oa_threads_resume();
    oa_threads_unlock();
    return charged;
}

static void destroy_caches(struct oa_pool *first)
{
    for (struct oa_pool *pool = first; pool; pool = pool->next)
        oa_threads_summon(pool);
    oa_threads_stop();
    for (struct oa_pool *pool = first; pool; pool = pool->next) {
        OA_LIST_EACH (link, &pool->caches)
            oa_thread_cache_destroy(OA_ITEM(link, struct oa_thread_cache, in_pool));
    }
    oa_threads_resume();
}

/* A heap's place is free only once no page leads to it. */
static void destroy_heap(struct oa_heap *heap)
{
    oa_centrals_destroy(heap, oa_large_release);
    oa_threads_lock();
    return_cache_offset(heap->cache_offset);
    oa_threads_unlock();
    oa_metadata_free(heap);
}

void oa_pools_destroy(oa_pool_list *pools)
{
    struct oa_pool *pool = first_pool(pools);
    if (!pool)
        return;
    /* Relaxed: no other thread is using the allocator. */
    atomic_store_explicit(pools, NULL, memory_order_relaxed);
    oa_threads_lock();
    pool = keep_as_spare(pool);
    if (pool)
        destroy_caches(pool);
    oa_threads_unlock();
    for (struct oa_pool *next_pool; pool; pool = next_pool) {
        for (struct oa_heap *heap = first_heap(pool), *next; heap; heap = next) {
            next = heap->next;
            destroy_heap(heap);
        }
        next_pool = pool->next;
        oa_metadata_free(pool);
    }
}
