/* Refilling and flushing a thread cache, and choosing how much it holds.
 *
 * A bin starts with no capacity and gains some each time it runs empty, so a thread caches only
 * what it uses. Blocks move to and from the central list in batches. A bin that keeps overflowing,
 * with no refill in between, belongs to a thread that is freeing a large structure, and shrinks
 * again. All of a thread's bins together stay within a limit.
 *
 * Every function needs the thread entered or stopped (thread.h). Making and destroying a cache also
 * need the threads' lock. */
#ifndef OA_HEAP_THREAD_CACHE_H
#define OA_HEAP_THREAD_CACHE_H

#include "heap/central.h"

/* The limit is shared out among the threads that have caches. */
void oa_thread_caches_share_limit(unsigned threads);

void oa_thread_cache_init(struct oa_thread_cache *cache, struct oa_thread *thread,
                          struct oa_heap *heap);
void oa_thread_cache_destroy(struct oa_thread_cache *cache);

/* Gives an empty bin at least one block, or fails. */
oa_status oa_thread_cache_refill(struct oa_thread_cache *cache, unsigned size_class,
                                 enum oa_effort effort);

/* For a bin that is over its capacity. */
void oa_thread_cache_overflow(struct oa_thread_cache *cache, unsigned size_class);

/* Returns all blocks to their slabs, and gives up the bins' capacity. */
void oa_thread_cache_empty(struct oa_thread_cache *cache);

/* Returns the blocks of the staggered classes, if they add up to at least LEAST bytes. */
void oa_thread_cache_shed(struct oa_thread_cache *cache, size_t least);

/* The blocks in all its bins, and their bytes. */
size_t oa_thread_cache_count(const struct oa_thread_cache *cache);
size_t oa_thread_cache_bytes(const struct oa_thread_cache *cache);

/* Searches a bin of a plain heap. */
bool oa_thread_cache_holds(const struct oa_thread_cache *cache, unsigned size_class,
                           const void *block);

OA_INLINE oa_status oa_thread_cache_pop(struct oa_thread_cache *cache, unsigned size_class,
                                        enum oa_effort effort, struct oa_link **link)
{
    struct oa_bin *bin = &cache->bins[size_class];
    if (!bin->head || !oa_link_is_sound(bin->head, cache->heap->links_aside)) {
        oa_status status = oa_thread_cache_refill(cache, size_class, effort);
        if (status != OA_OK)
            return status;
    }
    *link = bin->head;
    bin->head = bin->head->next;
    bin->room++;
    return OA_OK;
}

OA_INLINE void oa_thread_cache_push(struct oa_thread_cache *cache, unsigned size_class,
                                    struct oa_link *link)
{
    struct oa_bin *bin = &cache->bins[size_class];
    oa_link_set(link, bin->head, cache->heap->links_aside);
    bin->head = link;
    if (--bin->room < 0)
        oa_thread_cache_overflow(cache, size_class);
}

#endif
