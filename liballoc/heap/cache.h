/* A thread's cache: its lanes, and the protocol by which other threads may take them over.
 *
 * The owner uses its cache all the time and others almost never, so the cost of excluding each
 * other falls on the others. The owner sets busy, checks that the cache is open, works, and clears
 * busy: plain loads and stores. Another thread takes the registry's lock, closes the cache, has the
 * kernel run a memory barrier on every thread, and waits until busy is clear. The barrier stands in
 * for the fence that the owner leaves out between its store and its load: after it, either the
 * owner sees the cache closed or the other sees it busy.
 *
 * The fast paths learn that the cache is closed for free. An allocation masks the index of its
 * shortcut, and a free checks its bin's offset against the size of the table; closing sets both
 * mask and size to zero, and shortcut 0 has no lane. Where the kernel has no such barrier
 * they stay zero, and the owner takes the slow path, which then has a real fence.
 *
 * Nobody waits for the registry's lock while busy. Holding it, a thread may use its own cache
 * without entering it. */
#ifndef OA_HEAP_CACHE_H
#define OA_HEAP_CACHE_H

#include "heap/lane.h"

enum { OA_SHORTCUT_COUNT = 16384 };

/* From a handle to the lane that is bound to it. */
struct oa_shortcut {
    uint64_t handle;
    /* The lane's alignment mask. If there is a pool or a CPU to check, or no lane, it is
     * OA_SMALL_MAX, so that the test for a small block turns those away at no further cost. */
    size_t plain_mask;
    struct oa_lane *lane;
};

struct oa_cache {
    atomic_bool busy, closed;
    _Atomic uint32_t open_mask, open_size;
    uint32_t table_size;

    /* Lanes by their heaps' offsets, so that a free gets from slab to stack without a further load;
     * one more would cost it a tenth of its speed. Pages without lanes are never touched. */
    char *table;

    const volatile int *cpu; /* see oa_cpu_location */
    size_t room;             /* of all lanes together */
    unsigned shard, denials;
    uint32_t seat;
    struct oa_list lanes;

    /* Guarded by the registry's lock. */
    struct oa_list link;
    struct oa_cache *next_summoned;
    bool summoned;

    _Alignas(OA_CACHE_LINE) struct oa_shortcut shortcuts[];
};

/* Never NULL: a thread without a cache has a shared stand-in, which is always closed. */
extern OA_HIDDEN OA_THREAD_LOCAL struct oa_cache *oa_own_cache;

OA_INLINE struct oa_lane *oa_cache_lane(const struct oa_cache *cache, uint32_t offset)
{
    return (struct oa_lane *)(cache->table + offset);
}

/* For the fast paths. GATE is the cache's open_mask or open_size, and its value is returned. */
OA_INLINE uint32_t oa_cache_enter_if_open(struct oa_cache *cache, const _Atomic uint32_t *gate)
{
    /* Relaxed, and only the compiler is fenced: the other side's barrier orders this store. */
    atomic_store_explicit(&cache->busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    /* Acquire: sees what another thread did to the cache before it opened it. */
    return atomic_load_explicit(gate, memory_order_acquire);
}

OA_INLINE void oa_cache_leave(struct oa_cache *cache)
{
    /* Release: whoever sees the cache idle sees the work that was done in it. */
    atomic_store_explicit(&cache->busy, false, memory_order_release);
}

void oa_caches_init(void);

/* Enters the calling thread's cache and returns its lane for HEAP, making either if need be. Gives
 * NULL, with nothing entered, if the thread has to do without. */
struct oa_lane *oa_cache_open_lane(struct oa_heap *heap);

static inline void oa_cache_close_lane(struct oa_lane *lane)
{
    if (lane)
        oa_cache_leave(lane->cache);
}

/* The scope that holds only the calling thread. */
struct oa_scope oa_thread_scope(void);

void oa_registry_lock(void);
void oa_registry_unlock(void);

/* With the registry's lock: summon some caches, stop them, use them, and resume them. Stopping
 * returns whether any of them was another thread's. */
void oa_cache_summon(struct oa_cache *cache);
bool oa_caches_stop(void);
void oa_caches_resume(void);

/* Returns every thread's cached blocks to their slabs. */
void oa_caches_empty(void);

/* Makes every thread ask again which heap serves each handle. */
void oa_caches_unbind(void);

/* Around a fork. In the child, the other threads' caches are then given up, and the remaining
 * thread asks again which heap serves each handle. */
void oa_caches_stop_all(void);
void oa_caches_resume_all(bool in_child);

#endif
