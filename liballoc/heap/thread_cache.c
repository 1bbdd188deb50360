#include "heap/thread_cache.h"

#include "heap/cache_index.h"
#include "heap/page_map.h"

#define ALL_THREADS_LIMIT (32 * OA_MIB)
#define LEAST_PER_THREAD (2 * OA_MIB)

enum {
    BATCH_BYTES = 64 * 1024,
    MOST_IN_BATCH = 512,
    BIN_BYTES = 2 * 1024 * 1024,
    MOST_IN_BIN = 16384,
    ENOUGH_IN_BIN = 32, /* so many are allowed whatever their size */

    /* A bin shrinks once it has overflowed more often than this since its last refill. */
    PATIENCE = 3,

    /* A cached block keeps its whole slab in use. When a program frees a large structure in no
     * particular order, the last blocks each keep a slab to themselves. So a bin shrinks to less
     * than a batch when the blocks that it flushes turn out to have held more slab memory than
     * this. */
    HELD_BYTES = 256 * 1024,

    /* A thread at its limit takes capacity from other bins for one in this many that want more. If
     * it did for each, a thread that cycles through more than fits would flush in every call. */
    DENIALS_PER_EVICTION = 64,
    CACHES_PER_EVICTION = 16
};

/* Relaxed: it steers growth, and guards no data. */
static atomic_size_t limit_per_thread = ALL_THREADS_LIMIT;

void oa_thread_caches_share_limit(unsigned threads)
{
    size_t share = ALL_THREADS_LIMIT / oa_max(threads, 1);
    atomic_store_explicit(&limit_per_thread, oa_max(share, LEAST_PER_THREAD), memory_order_relaxed);
}

/* ---- Bins ---- */

static size_t batch_of(unsigned size_class)
{
    return oa_max(oa_min(BATCH_BYTES / (uint32_t)oa_class_size(size_class), MOST_IN_BATCH), 1);
}

static size_t count_in(const struct oa_thread_cache *cache, unsigned size_class)
{
    return (size_t)(cache->capacities[size_class] - cache->bins[size_class].room);
}

/* The first class from FROM on whose bin has a capacity, or OA_NO_CLASS. */
static unsigned next_in_use(const struct oa_thread_cache *cache, unsigned from)
{
    for (; from < OA_CLASS_COUNT; from = (from | 63) + 1) {
        uint64_t bits = cache->classes_in_use[from / 64] >> from % 64;
        if (bits != 0)
            return from + (unsigned)__builtin_ctzl(bits);
    }
    return OA_NO_CLASS;
}

#define EACH_CLASS_IN_USE(size_class, cache)                                                       \
    for (unsigned(size_class) = next_in_use(cache, 0); (size_class) != OA_NO_CLASS;                \
         (size_class) = next_in_use(cache, (size_class) + 1))

/* Returns up to COUNT of the newest blocks, whose links are still in the CPU's cache, to their
 * slabs. The result is the slab memory that they held. */
static size_t flush(struct oa_thread_cache *cache, unsigned size_class, size_t count)
{
    struct oa_bin *bin = &cache->bins[size_class];
    size_t held = oa_central_put(cache->heap, count, &bin->head);
    /* A list that ends early had a damaged link. */
    bin->room = bin->head ? bin->room + (int32_t)count : cache->capacities[size_class];
    return held;
}

static void set_capacity(struct oa_thread_cache *cache, unsigned size_class, size_t capacity)
{
    struct oa_bin *bin = &cache->bins[size_class];
    size_t old = cache->capacities[size_class], size = oa_class_size(size_class);
    uint64_t bit = UINT64_C(1) << size_class % 64, *word = &cache->classes_in_use[size_class / 64];
    *word = capacity > 0 ? *word | bit : *word & ~bit;
    if (old == 0)
        bin->reciprocal = oa_page_reciprocal(size);
    cache->capacities[size_class] = (uint16_t)capacity;
    cache->thread->capacity += (capacity - old) * size;
    bin->room += (int32_t)capacity - (int32_t)old;
    if (bin->room < 0)
        flush(cache, size_class, (size_t)-bin->room);
}

void oa_thread_cache_empty(struct oa_thread_cache *cache)
{
    EACH_CLASS_IN_USE (size_class, cache) {
        set_capacity(cache, size_class, 0);
        cache->overflows[size_class] = 0;
    }
}

void oa_thread_cache_shed(struct oa_thread_cache *cache, size_t least)
{
    size_t bytes = 0;
    for (unsigned size_class = OA_FIRST_STAGGERED_CLASS; size_class < OA_CLASS_COUNT; size_class++)
        bytes += count_in(cache, size_class) * oa_class_size(size_class);
    if (bytes < least)
        return;
    for (unsigned size_class = OA_FIRST_STAGGERED_CLASS; size_class < OA_CLASS_COUNT; size_class++)
        flush(cache, size_class, count_in(cache, size_class));
}

size_t oa_thread_cache_count(const struct oa_thread_cache *cache)
{
    size_t count = 0;
    EACH_CLASS_IN_USE (size_class, cache)
        count += count_in(cache, size_class);
    return count;
}

size_t oa_thread_cache_bytes(const struct oa_thread_cache *cache)
{
    size_t bytes = 0;
    EACH_CLASS_IN_USE (size_class, cache)
        bytes += count_in(cache, size_class) * oa_class_size(size_class);
    return bytes;
}

bool oa_thread_cache_holds(const struct oa_thread_cache *cache, unsigned size_class,
                           const void *block)
{
    const struct oa_link *link = cache->bins[size_class].head;
    for (size_t left = count_in(cache, size_class); left > 0 && link; left--, link = link->next) {
        if (link == block)
            return true;
        if (!oa_link_is_sealed(link, oa_link_secret))
            break;
    }
    return false;
}

/* ---- Caches ---- */

void oa_thread_cache_init(struct oa_thread_cache *cache, struct oa_thread *thread,
                          struct oa_heap *heap)
{
    OA_ASSERT(!cache->heap && oa_thread_cache_count(cache) == 0 && cache->handle == 0);
    cache->heap = heap;
    cache->thread = thread;
    oa_list_append(&thread->caches, &cache->in_thread);
    oa_list_append(&heap->pool->caches, &cache->in_pool);
}

void oa_thread_cache_destroy(struct oa_thread_cache *cache)
{
    oa_thread_cache_empty(cache);
    oa_index_unbind(cache);
    if (cache->heap->pooled)
        oa_budget_settle(&cache->heap->pool->budget, &cache->credit);
    oa_list_remove(&cache->in_thread);
    oa_list_remove(&cache->in_pool);
    cache->heap = NULL;
    cache->central = NULL;
}

/* ---- Growing and shrinking ---- */

/* Caches take turns at giving up capacity, and one that grows goes to the back. */
static void send_to_back(struct oa_thread_cache *cache)
{
    oa_list_remove(&cache->in_thread);
    oa_list_append(&cache->thread->caches, &cache->in_thread);
}

static bool has_room(const struct oa_thread *thread, size_t bytes)
{
    return thread->capacity + bytes <=
           atomic_load_explicit(&limit_per_thread, memory_order_relaxed);
}

/* The bins that are still in use soon win back what they lose here. */
static void evict(struct oa_thread *thread, size_t bytes)
{
    for (int i = 0; i < CACHES_PER_EVICTION && !has_room(thread, bytes); i++) {
        struct oa_thread_cache *victim =
            OA_ITEM(thread->caches.next, struct oa_thread_cache, in_thread);
        EACH_CLASS_IN_USE (size_class, victim)
            set_capacity(victim, size_class, victim->capacities[size_class] * 3U / 4);
        send_to_back(victim);
    }
}

/* Doubles the capacity up to a batch, and then adds a batch at a time. */
static void grow(struct oa_thread_cache *cache, unsigned size_class, size_t batch)
{
    struct oa_thread *thread = cache->thread;
    size_t capacity = cache->capacities[size_class], size = oa_class_size(size_class);
    size_t more = oa_min(oa_max(capacity, 2), batch);
    if (capacity + more > MOST_IN_BIN ||
        ((capacity + more) * size > BIN_BYTES && capacity + more > ENOUGH_IN_BIN))
        return;
    send_to_back(cache);
    if (has_room(thread, more * size))
        set_capacity(cache, size_class, capacity + more);
    else if (++thread->denials % DENIALS_PER_EVICTION == 0)
        evict(thread, more * size);
}

oa_status oa_thread_cache_refill(struct oa_thread_cache *cache, unsigned size_class,
                                 enum oa_effort effort)
{
    struct oa_bin *bin = &cache->bins[size_class];
    /* If there is a head, its link is damaged. */
    bin->head = NULL;
    bin->room = cache->capacities[size_class];
    if (!cache->central && !(cache->central = oa_central_for(cache->heap, cache->thread->shard, 0)))
        return OA_OUT_OF_MEMORY;
    size_t batch = batch_of(size_class);
    cache->overflows[size_class] = 0;
    if (effort == OA_EFFORT_USUAL)
        grow(cache, size_class, batch);
    /* Half the room is left for frees. A bin with no capacity holds the one block for a moment. */
    size_t count = oa_max(oa_min(cache->capacities[size_class] / 2U, batch), 1);
    oa_status status = oa_central_take(cache->central, size_class, effort, &count, &bin->head);
    bin->room -= (int32_t)count;
    return status;
}

void oa_thread_cache_overflow(struct oa_thread_cache *cache, unsigned size_class)
{
    size_t batch = batch_of(size_class), capacity = cache->capacities[size_class];
    uint8_t *overflows = &cache->overflows[size_class];
    OA_ASSERT(cache->bins[size_class].room == -1);
    /* A thread that only frees needs room for a batch too. */
    if (capacity == 0 || (capacity < batch && *overflows == 0))
        grow(cache, size_class, batch);
    if (cache->bins[size_class].room >= 0)
        return;
    size_t held = flush(cache, size_class, oa_min(count_in(cache, size_class), batch + 1));
    capacity = cache->capacities[size_class];
    if (*overflows < PATIENCE)
        *overflows += capacity > 0;
    else if (capacity > batch)
        set_capacity(cache, size_class, oa_max(capacity - batch, batch));
    else if (held > HELD_BYTES && capacity > 2)
        set_capacity(cache, size_class, capacity / 2);
    else if (held <= HELD_BYTES / 4 && capacity < batch)
        grow(cache, size_class, batch);
}
