#include "heap/thread.h"

#include <sched.h>

#include "machine/neighbourhood.h"
#include "machine/system.h"

#define SMALLEST_TABLE (64 * OA_KIB)

/* Where a record and a table start in their first page: away from each other and from the first
 * blocks of a slab, whose addresses the CPU would otherwise confuse with theirs. */
enum { RECORD_OFFSET = 3520, TABLE_OFFSET = 832 };

static struct {
    oa_mutex lock;
    struct oa_list live, spare;
    struct oa_thread *summoned;
    unsigned live_count;
    uint32_t seats, serials;
} threads = {.lock = OA_MUTEX(OA_RANK_THREAD_CACHES),
             .live = OA_LIST_INITIALIZER(threads.live),
             .spare = OA_LIST_INITIALIZER(threads.spare)};

static bool has_barrier, has_exit_key;
static pthread_key_t exit_key;

struct oa_thread oa_no_thread = {.index = {{0}}};
OA_THREAD_LOCAL struct oa_thread *oa_private_thread = &oa_no_thread;

static OA_THREAD_LOCAL struct {
    struct oa_thread *record;
    uint32_t seat, serial;
    bool exiting;
} self;

struct oa_thread *oa_own_thread(void)
{
    return self.record ? self.record : &oa_no_thread;
}

bool oa_thread_is_busy(void)
{
    /* Relaxed: only this thread writes it. */
    return self.record && atomic_load_explicit(&self.record->busy, memory_order_relaxed);
}

void oa_threads_lock(void)
{
    oa_lock(&threads.lock);
    oa_private_thread = &oa_no_thread;
}

void oa_threads_unlock(void)
{
    oa_private_thread = oa_own_thread();
    oa_unlock(&threads.lock);
}

/* ---- Taking turns ---- */

static void open_thread(struct oa_thread *thread)
{
    /* Release, each: the owner sees what was done to its caches meanwhile. */
    if (has_barrier) {
        atomic_store_explicit(&thread->open_index_mask, OA_INDEX_MASK, memory_order_release);
        atomic_store_explicit(&thread->open_table_size, thread->table_size, memory_order_release);
    }
    atomic_store_explicit(&thread->closed, false, memory_order_release);
}

static void summon(struct oa_thread *thread)
{
    if (thread->summoned || thread == self.record)
        return;
    thread->summoned = true;
    thread->next_summoned = threads.summoned;
    threads.summoned = thread;
    /* These two are ordered by the barrier to come. For closed, see oa_thread_wait_until_open. */
    atomic_store_explicit(&thread->open_index_mask, 0, memory_order_relaxed);
    atomic_store_explicit(&thread->open_table_size, 0, memory_order_relaxed);
    atomic_store(&thread->closed, true);
}

void oa_threads_summon(const struct oa_pool *pool)
{
    OA_ASSERT(oa_holds(OA_RANK_THREAD_CACHES));
    OA_LIST_EACH (link, &pool->caches)
        summon(OA_ITEM(link, struct oa_thread_cache, in_pool)->thread);
}

bool oa_threads_stop(void)
{
    if (threads.summoned && has_barrier)
        oa_barrier_all_threads();
    for (struct oa_thread *thread = threads.summoned; thread; thread = thread->next_summoned)
        while (atomic_load(&thread->busy))
            sched_yield();
    return threads.summoned != NULL;
}

void oa_threads_resume(void)
{
    for (; threads.summoned; threads.summoned = threads.summoned->next_summoned) {
        threads.summoned->summoned = false;
        open_thread(threads.summoned);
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

static struct oa_thread *take_spare_or_new(void)
{
    if (!oa_list_is_empty(&threads.spare)) {
        struct oa_thread *thread = OA_ITEM(threads.spare.next, struct oa_thread, link);
        oa_list_remove(&thread->link);
        return thread;
    }
    struct oa_thread *thread = map_at_offset(
        RECORD_OFFSET, sizeof(struct oa_thread) + OA_INDEX_ENTRIES * sizeof(struct oa_index_entry));
    if (!thread)
        return NULL;
    thread->secret = oa_link_secret;
    thread->neighbourhood = oa_neighbourhood_start;
    thread->shard = threads.seats % OA_SHARD_COUNT;
    thread->seat = ++threads.seats;
    oa_list_init(&thread->caches);
    return thread;
}

/* Caches cannot move, so all are given up. A table only ever grows fourfold, which makes that rare.
 */
static void replace_table(struct oa_thread *thread, char *table, size_t size)
{
    OA_LIST_EACH (link, &thread->caches)
        oa_thread_cache_destroy(OA_ITEM(link, struct oa_thread_cache, in_thread));
    OA_ASSERT(thread->capacity == 0);
    if (thread->table && thread->table != table)
        oa_unmap_pages(thread->table - TABLE_OFFSET,
                       oa_round_up(TABLE_OFFSET + thread->table_size, oa_page_size()));
    thread->table = table;
    thread->table_size = (uint32_t)size;
    open_thread(thread);
}

static void count_threads(int change)
{
    threads.live_count += (unsigned)change;
    oa_retention_count_threads(threads.live_count);
    oa_thread_caches_share_limit(threads.live_count);
}

static void retire(struct oa_thread *thread)
{
    bool keep = thread->table_size <= SMALLEST_TABLE;
    replace_table(thread, keep ? thread->table : NULL, keep ? thread->table_size : 0);
    oa_list_remove(&thread->link);
    oa_list_prepend(&threads.spare, &thread->link);
    count_threads(-1);
}

/* Later destructors of this thread may still allocate and free. They do so without a cache. */
static void at_thread_exit(void *thread)
{
    self.exiting = true;
    oa_threads_lock();
    retire(thread);
    self.record = NULL;
    oa_threads_unlock();
}

static void give_thread_a_record(void)
{
    oa_threads_lock();
    struct oa_thread *thread = has_exit_key ? take_spare_or_new() : NULL;
    if (thread) {
        thread->cpu = oa_cpu_location();
        open_thread(thread);
        oa_list_append(&threads.live, &thread->link);
        count_threads(+1);
        self.record = thread;
    }
    if (self.serial == 0) {
        self.serial = ++threads.serials;
        self.seat = thread ? thread->seat : 0;
    }
    oa_threads_unlock();
    if (thread && pthread_setspecific(exit_key, thread) != 0)
        at_thread_exit(thread);
}

static struct oa_thread *own_record(void)
{
    if (OA_UNLIKELY(!self.record) && !self.exiting)
        give_thread_a_record();
    return self.record;
}

void oa_threads_init(void)
{
    has_barrier = oa_barrier_register();
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

struct oa_scope oa_thread_scope(void)
{
    own_record();
    return (struct oa_scope){.seat = self.seat, .serial = self.serial};
}

bool oa_thread_wait_until_open(bool may_make)
{
    OA_ASSERT(!oa_holds(OA_RANK_THREAD_CACHES));
    struct oa_thread *thread = may_make ? own_record() : self.record;
    while (thread) {
        /* Sequentially consistent, as are the other side's store to closed and load of busy: at
         * least one side sees the other, without the kernel's help. */
        atomic_store(&thread->busy, true);
        if (!atomic_load(&thread->closed))
            return true;
        oa_thread_clear_busy(thread);
        oa_threads_lock();
        oa_threads_unlock();
    }
    return false;
}

static bool grow_table(struct oa_thread *thread, uint32_t offset)
{
    size_t size = SMALLEST_TABLE;
    while (size < (size_t)offset + sizeof(struct oa_thread_cache))
        size *= 4;
    /* Any offset below the size lies inside a whole cache. */
    size = oa_min(size, UINT32_MAX);
    size -= size % sizeof(struct oa_thread_cache);
    char *table = map_at_offset(TABLE_OFFSET, size);
    if (table)
        replace_table(thread, table, size);
    return table != NULL;
}

bool oa_thread_add_cache(struct oa_heap *heap)
{
    struct oa_thread *thread = self.record;
    uint32_t offset = heap->cache_offset;
    if (offset == 0)
        return false;
    oa_threads_lock();
    bool fits = offset < thread->table_size || grow_table(thread, offset);
    if (fits)
        oa_thread_cache_init((struct oa_thread_cache *)(thread->table + offset), thread, heap);
    oa_threads_unlock();
    return fits;
}

/* ---- All threads at once ---- */

void oa_threads_stop_all(void)
{
    oa_threads_lock();
    OA_LIST_EACH (link, &threads.live)
        summon(OA_ITEM(link, struct oa_thread, link));
    oa_threads_stop();
}

static void each_cache(oa_cache_action *action, void *context)
{
    OA_LIST_EACH (link, &threads.live)
        OA_LIST_EACH (cache, &OA_ITEM(link, struct oa_thread, link)->caches)
            action(OA_ITEM(cache, struct oa_thread_cache, in_thread), context);
}

static void unbind(struct oa_thread_cache *cache, void *unused)
{
    (void)unused;
    oa_index_unbind(cache);
}

static void forget_parent_threads(void)
{
    OA_LIST_EACH (link, &threads.live) {
        struct oa_thread *thread = OA_ITEM(link, struct oa_thread, link);
        /* Its owner may have been finding itself closed. Relaxed: there is one thread. */
        atomic_store_explicit(&thread->busy, false, memory_order_relaxed);
        if (thread != self.record)
            retire(thread);
    }
    each_cache(unbind, NULL);
}

void oa_threads_resume_all(bool in_child)
{
    if (in_child)
        forget_parent_threads();
    oa_threads_resume();
    oa_threads_unlock();
}

void oa_threads_each_cache(oa_cache_action *action, void *context)
{
    oa_threads_stop_all();
    each_cache(action, context);
    oa_threads_resume_all(false);
}

static void add_bytes(struct oa_thread_cache *cache, void *sum)
{
    if (!cache->heap->backend->provider->unreachable)
        *(size_t *)sum += oa_thread_cache_bytes(cache);
}

size_t oa_threads_cached_bytes(void)
{
    size_t bytes = 0;
    oa_threads_each_cache(add_bytes, &bytes);
    return bytes;
}

void oa_threads_unbind(void)
{
    oa_threads_each_cache(unbind, NULL);
}
