/* A thread's record, and the protocol by which other threads may take its caches over. They do so
 * to recall a pool's credit, to destroy an allocator, to find memory when a tier is full, and to
 * fork.
 *
 * The owner uses its caches all the time and others almost never, so the cost of excluding each
 * other falls on the others. The owner sets busy, checks that it is open, works, and clears busy:
 * plain loads and stores. Another thread takes the threads' lock, closes it, has the kernel run a
 * memory barrier on every thread, and waits until busy is clear. The barrier stands in for the
 * fence that the owner leaves out between its store and its load: after it, either the owner sees
 * that it is closed or the other sees it busy.
 *
 * The fast paths learn that they are closed for free. An allocation masks the offset of its index
 * entry, and a free checks its bin's offset against the size of the table. Closing sets both mask
 * and size to zero, and entry 0 is empty. Where the kernel has no such barrier they stay zero, and
 * the owner takes the slow path, which then has a real fence.
 *
 * Nobody waits for the threads' lock while busy. Holding it, a thread may use its own caches
 * without entering. */
#ifndef OA_HEAP_THREAD_H
#define OA_HEAP_THREAD_H

#include "heap/cache_index.h"
#include "heap/thread_cache.h"

/* What the fast paths take for the calling thread. It is never NULL: there is a stand-in, which is
 * always closed. A thread has that before its first call and after its exit, and also while it
 * works on its caches in a slow path, where a provider may call malloc. */
extern OA_EXPORTED OA_THREAD_LOCAL struct oa_thread *oa_private_thread;
extern OA_HIDDEN struct oa_thread oa_no_thread;

/* For the fast paths. GATE is open_index_mask or open_table_size, and its value is returned. */
OA_INLINE uint32_t oa_thread_set_busy(struct oa_thread *thread, const _Atomic uint32_t *gate)
{
    /* Relaxed, and only the compiler is fenced: the other side's barrier orders this store. */
    atomic_store_explicit(&thread->busy, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    /* Acquire: sees what another thread did to the caches before it opened them. */
    return atomic_load_explicit(gate, memory_order_acquire);
}

OA_INLINE void oa_thread_clear_busy(struct oa_thread *thread)
{
    /* Release: whoever sees the thread idle sees the work that it did. */
    atomic_store_explicit(&thread->busy, false, memory_order_release);
}

void oa_threads_init(void);

/* ---- The owner's side, for the slow paths ---- */

/* Sets the thread busy. False, and not busy, if it has no record. */
bool oa_thread_wait_until_open(bool may_make);

/* Gives the calling thread's record, which no other may use until it is left. NULL, with nothing
 * entered, if the thread has none. Only once the library has started MAY it MAKE one. */
OA_INLINE struct oa_thread *oa_thread_enter(bool may_make)
{
    struct oa_thread *thread = oa_private_thread;
    if (OA_UNLIKELY(oa_thread_set_busy(thread, &thread->open_index_mask) == 0)) {
        if (!oa_thread_wait_until_open(may_make))
            return NULL;
        thread = oa_private_thread;
    }
    oa_private_thread = &oa_no_thread;
    OA_ASSERT(oa_ranks_held >> OA_RANK_THREAD_CACHES == 0);
    oa_note_locked(OA_RANK_THREAD_CACHES);
    return thread;
}

OA_INLINE void oa_thread_leave(struct oa_thread *thread)
{
    oa_note_unlocked(OA_RANK_THREAD_CACHES);
    oa_private_thread = thread;
    oa_thread_clear_busy(thread);
}

/* NULL if the thread has no cache for HEAP. */
OA_INLINE struct oa_thread_cache *oa_thread_find_cache(const struct oa_thread *thread,
                                                       const struct oa_heap *heap)
{
    if (OA_UNLIKELY(heap->cache_offset >= thread->table_size))
        return NULL;
    struct oa_thread_cache *cache = (struct oa_thread_cache *)(thread->table + heap->cache_offset);
    return OA_LIKELY(cache->heap) ? cache : NULL;
}

/* The thread is not entered. False without memory. */
bool oa_thread_add_cache(struct oa_heap *heap);

/* Enters the calling thread and gives its cache for HEAP, making either if need be. NULL, with
 * nothing entered, if the thread has to do without. */
OA_INLINE struct oa_thread_cache *oa_thread_enter_cache(struct oa_heap *heap)
{
    for (struct oa_thread *thread; (thread = oa_thread_enter(true));) {
        struct oa_thread_cache *cache = oa_thread_find_cache(thread, heap);
        if (OA_LIKELY(cache))
            return cache;
        oa_thread_leave(thread);
        if (!oa_thread_add_cache(heap))
            break;
    }
    return NULL;
}

OA_INLINE void oa_thread_leave_cache(struct oa_thread_cache *cache)
{
    if (OA_LIKELY(cache))
        oa_thread_leave(cache->thread);
}

/* The calling thread's record, or the stand-in. It is neither made nor entered. */
struct oa_thread *oa_own_thread(void);

/* For a signal handler: whether the calling thread was in the middle of using its caches. */
bool oa_thread_is_busy(void);

/* The scope that holds only the calling thread. */
struct oa_scope oa_thread_scope(void);

/* ---- The others' side ---- */

void oa_threads_lock(void);
void oa_threads_unlock(void);

/* With the threads' lock: summon those that have caches in a pool, stop them, use their caches, and
 * resume them. Stopping returns whether any of them was another thread. */
void oa_threads_summon(const struct oa_pool *pool);
bool oa_threads_stop(void);
void oa_threads_resume(void);

/* Stops all threads, and calls ACTION for each of their caches. */
typedef void oa_cache_action(struct oa_thread_cache *cache, void *context);
void oa_threads_each_cache(oa_cache_action *action, void *context);

/* The bytes in all threads' caches, of memory that the CPU reaches. */
size_t oa_threads_cached_bytes(void);

/* Makes every thread ask again which heap serves each handle. */
void oa_threads_unbind(void);

/* Around a fork. In the child, the other threads' caches are then given up, and the remaining
 * thread asks again which heap serves each handle. */
void oa_threads_stop_all(void);
void oa_threads_resume_all(bool in_child);

#endif
