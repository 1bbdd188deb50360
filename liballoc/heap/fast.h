/* The fast paths: a small block from or to the calling thread's cache, with no lock and no atomic
 * read-modify-write. Each gives up, having changed nothing, when there is more to do; block.h then
 * has the general way.
 *
 * Each comes in two forms, chosen by a constant. The plain one is inlined into the entry points.
 * The checked one also serves pools and allocators that follow the thread's CPU. */
#ifndef OA_HEAP_FAST_H
#define OA_HEAP_FAST_H

#include <sched.h>

#include "heap/cache.h"
#include "heap/page_map.h"

OA_INLINE int oa_current_cpu(const struct oa_cache *cache)
{
    return OA_LIKELY(cache->cpu) ? *cache->cpu : sched_getcpu();
}

OA_INLINE bool oa_lane_serves(const struct oa_cache *cache, const struct oa_lane *lane,
                              uint64_t handle)
{
    return lane->handle == handle &&
           (lane->cpu == OA_ANY_CPU || lane->cpu == oa_current_cpu(cache));
}

/* MASK is oa_alignment_mask of the alignment that the caller wants beyond the allocator's. */
OA_INLINE bool oa_fast_alloc(size_t size, size_t mask, uint64_t handle, bool checked, void **block)
{
    struct oa_cache *cache = oa_own_cache;
    struct oa_lane *lane = cache->by_handle[handle & oa_cache_enter_if_open(cache)];
    if (OA_UNLIKELY(!lane || !(checked ? oa_lane_serves(cache, lane, handle)
                                       : lane->plain_handle == handle)))
        goto miss;
    size_t last_byte = (size - 1) | mask | lane->alignment_mask;
    if (OA_UNLIKELY(last_byte >= OA_SMALL_MAX))
        goto miss;
    struct oa_bin *bin = &lane->bins[oa_class_of(last_byte)];
    bool pooled = checked && lane->pooled;
    if (OA_UNLIKELY(bin->count == 0 || (pooled && lane->credit.bytes < size)))
        goto miss;
    if (pooled)
        lane->credit.bytes -= size;
    struct oa_ticket ticket = bin->tickets[--bin->count];
    oa_tag_set(ticket.tag, pooled, pooled ? size : 1);
    oa_cache_leave(cache);
    *block = ticket.block;
    return true;
miss:
    oa_cache_leave(cache);
    return false;
}

/* BLOCK may be any pointer at all. */
OA_INLINE bool oa_fast_free(void *block, bool pooled)
{
    const struct oa_extent *slab = oa_page_map_get(block);
    size_t index;
    if (OA_UNLIKELY(!slab || !oa_slab_locate(slab, block, &index)))
        return false;
    struct oa_cache *cache = oa_own_cache;
    struct oa_lane *lane = cache->by_heap[slab->heap_slot & oa_cache_enter_if_open(cache)];
    if (OA_UNLIKELY(!lane || !(pooled ? lane->heap == slab->heap && lane->pooled
                                      : lane->plain_heap == slab->heap)))
        goto miss;
    void *tag = oa_slab_tag(slab, index, pooled);
    size_t size = oa_tag_get(tag, pooled);
    struct oa_bin *bin = &lane->bins[slab->size_class];
    if (OA_UNLIKELY(size == 0 || bin->count == bin->capacity ||
                    (pooled && lane->credit.bytes + size > lane->credit.ceiling)))
        goto miss;
    if (pooled)
        lane->credit.bytes += size;
    bin->tickets[bin->count++] = (struct oa_ticket){block, tag};
    oa_tag_set(tag, pooled, 0);
    oa_cache_leave(cache);
    return true;
miss:
    oa_cache_leave(cache);
    return false;
}

/* The heap that HANDLE is bound to in this thread, or NULL. */
static inline struct oa_heap *oa_fast_bound_heap(uint64_t handle)
{
    struct oa_cache *cache = oa_own_cache;
    const struct oa_lane *lane = cache->by_handle[handle & oa_cache_enter_if_open(cache)];
    struct oa_heap *heap = lane && oa_lane_serves(cache, lane, handle) ? lane->heap : NULL;
    oa_cache_leave(cache);
    return heap;
}

#endif
