#include "heap/heap.h"

#include "heap/cache.h"
#include "heap/large.h"

/* A recall interrupts other threads. After one they charge the pool directly for this many calls,
 * so that a pool that keeps running full costs an atomic operation per call and not a recall. */
enum { CALLS_WITHOUT_CREDIT = 2000 };

/* A new heap gets the lowest offset that is free, which keeps the threads' tables small. Guarded by
 * the registry's lock. */
static uint64_t taken_lanes[OA_MAX_LANES / 64];
static size_t first_word_with_room;

static uint32_t take_lane_offset(void)
{
    for (; first_word_with_room < OA_COUNT(taken_lanes); first_word_with_room++) {
        uint64_t *word = &taken_lanes[first_word_with_room];
        if (*word == UINT64_MAX)
            continue;
        size_t index = first_word_with_room * 64 + (size_t)__builtin_ctzl(~*word);
        *word |= *word + 1;
        return (uint32_t)(index * sizeof(struct oa_lane));
    }
    return OA_NO_OFFSET;
}

static void return_lane_offset(uint32_t offset)
{
    if (offset == OA_NO_OFFSET)
        return;
    size_t index = offset / sizeof(struct oa_lane);
    taken_lanes[index / 64] &= ~(UINT64_C(1) << index % 64);
    first_word_with_room = oa_min(first_word_with_room, index / 64);
}

/* The lists are read with acquire and extended with release, so that an item is complete when it is
 * seen. The serial is relaxed: only the thread in the seat compares it with its own. */

static struct oa_pool *find_pool(oa_pool_list *list, const struct oa_scope *scope)
{
    struct oa_pool *vacant = NULL;
    for (struct oa_pool *pool = atomic_load_explicit(list, memory_order_acquire); pool;
         pool = pool->next) {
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

struct oa_pool *oa_pool_for(oa_pool_list *list, const struct oa_scope *scope, uint64_t owner,
                            size_t pool_size)
{
    struct oa_pool *pool = find_pool(list, scope);
    if (pool)
        return pool;
    oa_registry_lock();
    pool = find_pool(list, scope);
    if (!pool && (pool = oa_metadata_alloc(0, sizeof *pool))) {
        pool->owner = owner;
        pool->pooled = pool_size > 0;
        pool->seat = scope->seat;
        pool->team = scope->team;
        pool->device = scope->device;
        atomic_init(&pool->serial, scope->serial);
        oa_list_init(&pool->lanes);
        oa_budget_init(&pool->budget, pool_size);
        pool->next = atomic_load_explicit(list, memory_order_acquire);
        atomic_store_explicit(list, pool, memory_order_release);
    }
    oa_registry_unlock();
    return pool;
}

static struct oa_heap *find_heap(struct oa_pool *pool, const struct oa_backend *backend)
{
    struct oa_heap *heap = atomic_load_explicit(&pool->heaps, memory_order_acquire);
    while (heap && heap->backend != backend)
        heap = heap->next;
    return heap;
}

struct oa_heap *oa_heap_for(struct oa_pool *pool, struct oa_backend *backend)
{
    struct oa_heap *heap = find_heap(pool, backend);
    if (heap)
        return heap;
    oa_registry_lock();
    heap = find_heap(pool, backend);
    if (!heap && (heap = oa_metadata_alloc(0, sizeof *heap))) {
        heap->pool = pool;
        heap->backend = backend;
        heap->lane_offset = take_lane_offset();
        heap->pooled = pool->pooled;
        /* Relaxed: the caller has stored it, and all who do store the same. */
        heap->stats = atomic_load_explicit(&pool->stats, memory_order_relaxed);
        heap->tag_shift = heap->stats ? OA_NOTE_SHIFT : heap->pooled;
        heap->next = atomic_load_explicit(&pool->heaps, memory_order_acquire);
        atomic_store_explicit(&pool->heaps, heap, memory_order_release);
    }
    oa_registry_unlock();
    return heap;
}

static void summon_users(struct oa_pool *pool)
{
    OA_LIST_EACH (link, &pool->lanes)
        oa_cache_summon(OA_ITEM(link, struct oa_lane, in_pool)->cache);
}

bool oa_pool_recall_and_charge(struct oa_pool *pool, size_t bytes)
{
    oa_registry_lock();
    summon_users(pool);
    bool others = oa_caches_stop();
    OA_LIST_EACH (link, &pool->lanes) {
        struct oa_credit *credit = &OA_ITEM(link, struct oa_lane, in_pool)->credit;
        oa_budget_settle(&pool->budget, credit);
        credit->abstain = others ? CALLS_WITHOUT_CREDIT : 0;
    }
    bool charged = oa_budget_charge(&pool->budget, bytes, NULL) == OA_CHARGED;
    oa_caches_resume();
    oa_registry_unlock();
    return charged;
}

void oa_pools_destroy(oa_pool_list *list)
{
    struct oa_pool *first = atomic_exchange_explicit(list, NULL, memory_order_acquire);
    if (!first)
        return;
    oa_registry_lock();
    for (struct oa_pool *pool = first; pool; pool = pool->next)
        summon_users(pool);
    oa_caches_stop();
    for (struct oa_pool *pool = first; pool; pool = pool->next) {
        OA_LIST_EACH (link, &pool->lanes)
            oa_lane_destroy(OA_ITEM(link, struct oa_lane, in_pool));
        for (struct oa_heap *heap = atomic_load_explicit(&pool->heaps, memory_order_acquire); heap;
             heap = heap->next)
            return_lane_offset(heap->lane_offset);
    }
    oa_caches_resume();
    oa_registry_unlock();

    for (struct oa_pool *pool = first, *next_pool; pool; pool = next_pool) {
        struct oa_heap *heap = atomic_load_explicit(&pool->heaps, memory_order_acquire);
        for (struct oa_heap *next; heap; heap = next) {
            next = heap->next;
            oa_centrals_destroy(heap, oa_large_release);
            oa_metadata_free(heap);
        }
        next_pool = pool->next;
        oa_metadata_free(pool);
    }
}
