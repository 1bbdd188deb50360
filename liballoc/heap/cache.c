#include "heap/cache.h"

#include <sched.h>

#include "machine/system.h"

#define SMALLEST_TABLE (64 * OA_KIB)

/* Where a cache and a table start in their first page: away from each other and from the first
 * blocks of a slab, whose addresses the CPU would otherwise confuse with theirs. */
enum { CACHE_OFFSET = 3520, TABLE_OFFSET = 2240 };

static struct {
    oa_mutex lock;
    struct oa_list live, spare;
    struct oa_cache *summoned;
    unsigned live_count;
    uint32_t seats, serials;
} registry = {.lock = OA_MUTEX(OA_RANK_THREAD_CACHES),
              .live = OA_LIST_INITIALIZER(registry.live),
              .spare = OA_LIST_INITIALIZER(registry.spare)};

static bool has_barrier, has_exit_key;
static pthread_key_t exit_key;
static struct oa_cache no_cache = {.shortcuts = {{.plain_mask = OA_SMALL_MAX}}};

OA_THREAD_LOCAL struct oa_cache *oa_own_cache = &no_cache;

static OA_THREAD_LOCAL struct {
    uint32_t seat, serial;
    bool exiting;
} self;

void oa_registry_lock(void)
{
    oa_lock(&registry.lock);
}

void oa_registry_unlock(void)
{
    oa_unlock(&registry.lock);
}

/* ---- Taking turns ---- */

static void open_cache(struct oa_cache *cache)
{
    /* Release, each: the owner sees what was done to its cache meanwhile. */
    if (has_barrier) {
        atomic_store_explicit(&cache->open_mask, OA_SHORTCUT_COUNT - 1, memory_order_release);
        atomic_store_explicit(&cache->open_size, cache->table_size, memory_order_release);
    }
    atomic_store_explicit(&cache->closed, false, memory_order_release);
}

static void enter(struct oa_cache *cache)
{
    while (OA_UNLIKELY(oa_cache_enter_if_open(cache, &cache->open_mask) == 0)) {
        /* Sequentially consistent, as are the other side's store to closed and load of busy: at
         * least one side sees the other, without the kernel's help. */
        atomic_store(&cache->busy, true);
        if (!atomic_load(&cache->closed))
            return;
        oa_cache_leave(cache);
        oa_registry_lock();
        oa_registry_unlock();
    }
}

void oa_cache_summon(struct oa_cache *cache)
{
    if (cache->summoned || cache == oa_own_cache)
        return;
    cache->summoned = true;
    cache->next_summoned = registry.summoned;
    registry.summoned = cache;
    /* These two are ordered by the barrier to come. For closed, see enter. */
    atomic_store_explicit(&cache->open_mask, 0, memory_order_relaxed);
    atomic_store_explicit(&cache->open_size, 0, memory_order_relaxed);
    atomic_store(&cache->closed, true);
}

bool oa_caches_stop(void)
{
    if (registry.summoned && has_barrier)
        oa_barrier_all_threads();
    for (struct oa_cache *cache = registry.summoned; cache; cache = cache->next_summoned)
        while (atomic_load(&cache->busy))
            sched_yield();
    return registry.summoned != NULL;
}

void oa_caches_resume(void)
{
    for (; registry.summoned; registry.summoned = registry.summoned->next_summoned) {
        registry.summoned->summoned = false;
        open_cache(registry.summoned);
    }
}

/* ---- Coming and going ---- */

static void *map_at_offset(size_t offset, size_t size)
{
    size = oa_round_up(offset + size, oa_page_size());
    char *pages = oa_map_pages(size, 1);
    if (!pages)
        return NULL;
    oa_advise_huge_pages(pages, size, false);
    return pages + offset;
}

static struct oa_cache *take_spare_or_new(void)
{
    if (!oa_list_is_empty(&registry.spare)) {
        struct oa_cache *cache = OA_ITEM(registry.spare.next, struct oa_cache, link);
        oa_list_remove(&cache->link);
        return cache;
    }
    struct oa_cache *cache = map_at_offset(
        CACHE_OFFSET, sizeof(struct oa_cache) + OA_SHORTCUT_COUNT * sizeof(struct oa_shortcut));
    if (!cache)
        return NULL;
    cache->shortcuts[0].plain_mask = OA_SMALL_MAX;
    cache->shard = registry.seats % OA_SHARD_COUNT;
    cache->seat = ++registry.seats;
    oa_list_init(&cache->lanes);
    return cache;
}

/* Lanes cannot move, so all are given up. A table only ever grows fourfold, which makes that rare.
 */
static void replace_table(struct oa_cache *cache, char *table, size_t size)
{
    OA_LIST_EACH (link, &cache->lanes)
        oa_lane_destroy(OA_ITEM(link, struct oa_lane, in_cache));
    if (cache->table && cache->table != table)
        oa_unmap_pages(cache->table - TABLE_OFFSET,
                       oa_round_up(TABLE_OFFSET + cache->table_size, oa_page_size()));
    cache->table = table;
    cache->table_size = (uint32_t)size;
    open_cache(cache);
}

static void retire(struct oa_cache *cache)
{
    bool keep = cache->table_size <= SMALLEST_TABLE;
    replace_table(cache, keep ? cache->table : NULL, keep ? cache->table_size : 0);
    oa_list_remove(&cache->link);
    oa_list_prepend(&registry.spare, &cache->link);
    oa_retention_count_threads(--registry.live_count);
}

/* Later destructors of this thread may still allocate and free. They do so without a cache. */
static void at_thread_exit(void *cache)
{
    self.exiting = true;
    oa_registry_lock();
    retire(cache);
    oa_registry_unlock();
    oa_own_cache = &no_cache;
}

static void give_thread_a_cache(void)
{
    oa_registry_lock();
    struct oa_cache *cache = has_exit_key ? take_spare_or_new() : NULL;
    if (cache) {
        cache->cpu = oa_cpu_location();
        open_cache(cache);
        oa_list_append(&registry.live, &cache->link);
        oa_retention_count_threads(++registry.live_count);
        oa_own_cache = cache;
    }
    if (self.serial == 0) {
        self.serial = ++registry.serials;
        self.seat = cache ? cache->seat : 0;
    }
    oa_registry_unlock();
    if (cache && pthread_setspecific(exit_key, cache) != 0)
        at_thread_exit(cache);
}

static struct oa_cache *own_cache(void)
{
    if (OA_UNLIKELY(oa_own_cache == &no_cache) && !self.exiting)
        give_thread_a_cache();
    return oa_own_cache == &no_cache ? NULL : oa_own_cache;
}

void oa_caches_init(void)
{
    has_barrier = oa_barrier_register();
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

struct oa_scope oa_thread_scope(void)
{
    own_cache();
    return (struct oa_scope){.seat = self.seat, .serial = self.serial};
}

static bool table_reaches(const struct oa_cache *cache, uint32_t offset)
{
    return (size_t)offset + sizeof(struct oa_lane) <= cache->table_size;
}

static bool grow_table(struct oa_cache *cache, uint32_t offset)
{
    size_t size = SMALLEST_TABLE;
    while (size < (size_t)offset + sizeof(struct oa_lane))
        size *= 4;
    /* The fast paths take any offset below the size to be inside a whole lane. */
    size -= size % sizeof(struct oa_lane);
    char *table = map_at_offset(TABLE_OFFSET, size);
    if (table)
        replace_table(cache, table, size);
    return table != NULL;
}

static struct oa_lane *open_new_lane(struct oa_cache *cache, struct oa_heap *heap)
{
    struct oa_lane *lane = NULL;
    oa_registry_lock();
    if (table_reaches(cache, heap->lane_offset) || grow_table(cache, heap->lane_offset)) {
        lane = oa_cache_lane(cache, heap->lane_offset);
        oa_lane_init(lane, cache, heap);
        /* The cache is open, since nobody else has the lock, whose release also publishes busy. */
        oa_cache_enter_if_open(cache, &cache->open_mask);
    }
    oa_registry_unlock();
    return lane;
}

struct oa_lane *oa_cache_open_lane(struct oa_heap *heap)
{
    struct oa_cache *cache = own_cache();
    if (!cache || heap->lane_offset == OA_NO_OFFSET)
        return NULL;
    enter(cache);
    if (OA_LIKELY(table_reaches(cache, heap->lane_offset) &&
                  oa_cache_lane(cache, heap->lane_offset)->heap))
        return oa_cache_lane(cache, heap->lane_offset);
    oa_cache_leave(cache);
    return open_new_lane(cache, heap);
}

/* ---- All caches at once ---- */

void oa_caches_stop_all(void)
{
    oa_registry_lock();
    OA_LIST_EACH (link, &registry.live)
        oa_cache_summon(OA_ITEM(link, struct oa_cache, link));
    oa_caches_stop();
}

static void each_lane(void (*action)(struct oa_lane *lane))
{
    OA_LIST_EACH (link, &registry.live)
        OA_LIST_EACH (lane, &OA_ITEM(link, struct oa_cache, link)->lanes)
            action(OA_ITEM(lane, struct oa_lane, in_cache));
}

static void forget_parent_threads(void)
{
    OA_LIST_EACH (link, &registry.live) {
        struct oa_cache *cache = OA_ITEM(link, struct oa_cache, link);
        /* Its owner may have been peeking into the closed cache. Relaxed: there is one thread. */
        atomic_store_explicit(&cache->busy, false, memory_order_relaxed);
        if (cache != oa_own_cache)
            retire(cache);
    }
    each_lane(oa_lane_unbind);
}

void oa_caches_resume_all(bool in_child)
{
    if (in_child)
        forget_parent_threads();
    oa_caches_resume();
    oa_registry_unlock();
}

void oa_caches_empty(void)
{
    oa_caches_stop_all();
    each_lane(oa_lane_empty);
    oa_caches_resume_all(false);
}

void oa_caches_unbind(void)
{
    oa_caches_stop_all();
    each_lane(oa_lane_unbind);
    oa_caches_resume_all(false);
}
