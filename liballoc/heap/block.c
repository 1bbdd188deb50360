#include "heap/block.h"

#include <string.h>

#include "heap/heap.h"
#include "heap/pressure.h"
#include "heap/thread.h"

/* ---- Pools ---- */

bool oa_block_charge(struct oa_heap *heap, size_t bytes)
{
    if (!heap->pooled || bytes == 0)
        return true;
    struct oa_thread_cache *cache = oa_thread_enter_cache(heap);
    enum oa_charge result =
        oa_budget_charge(&heap->pool->budget, bytes, cache ? &cache->credit : NULL);
    oa_thread_leave_cache(cache);
    return result == OA_CHARGED ||
           (result == OA_CHARGE_NEEDS_RECALL && oa_pool_recall_and_charge(heap->pool, bytes));
}

/* CACHE is entered, or NULL. */
OA_INLINE void refund(struct oa_heap *heap, struct oa_thread_cache *cache, size_t bytes)
{
    /* Credit in another thread's own pool could never be spent here. */
    bool may_borrow = cache && (cache->handle != 0 || heap->pool->seat == 0);
    oa_budget_refund(&heap->pool->budget, bytes, may_borrow ? &cache->credit : NULL);
}

void oa_block_refund(struct oa_heap *heap, size_t bytes)
{
    if (!heap->pooled || bytes == 0)
        return;
    struct oa_thread_cache *cache = oa_thread_enter_cache(heap);
    refund(heap, cache, bytes);
    oa_thread_leave_cache(cache);
}

/* ---- Blocks of a size class ---- */

/* Makes the block of a link live. */
OA_INLINE void hand_out(struct oa_heap *heap, struct oa_link *link, size_t size,
                        struct oa_block *block)
{
    block->base = oa_link_block(link, heap->links_aside);
    block->heap = heap;
    block->info = NULL;
    if (!heap->links_aside)
        link->seal = 0;
    if (heap->info_size == 0)
        return;
    struct oa_extent *slab = oa_page_map_get(block->base);
    OA_ASSUME(slab);
    block->extent = slab;
    block->size = heap->pooled ? size : slab->block_size;
    block->info = oa_slab_info(slab, oa_slab_index(slab, block->base));
    OA_ASSERT(oa_info_size(block->info) == 0);
    oa_info_set_size(block->info, size);
}

OA_INLINE bool take_bound(struct oa_thread_cache *cache, size_t size, size_t alignment,
                          struct oa_block *block)
{
    struct oa_heap *heap = cache->heap;
    unsigned size_class =
        oa_class_for(size, oa_max(alignment, cache->alignment), heap->staggered_limit);
    if (OA_UNLIKELY(size_class == OA_NO_CLASS) ||
        (!cache->bins[size_class].head && oa_pressure_standing_refusal(heap->backend) != OA_OK) ||
        (heap->pooled && oa_budget_charge(&heap->pool->budget, size, &cache->credit) != OA_CHARGED))
        return false;
    struct oa_link *link;
    if (OA_UNLIKELY(oa_thread_cache_pop(cache, size_class, OA_EFFORT_USUAL, &link) != OA_OK)) {
        if (heap->pooled)
            refund(heap, cache, size);
        return false;
    }
    hand_out(heap, link, size, block);
    return true;
}

bool oa_bound_alloc(uint64_t handle, size_t size, size_t alignment, struct oa_block *block)
{
    struct oa_thread *thread = oa_thread_enter(false);
    if (OA_UNLIKELY(!thread))
        return false;
    struct oa_thread_cache *cache = oa_index_find(thread, handle);
    bool is_served = OA_LIKELY(cache) && take_bound(cache, size, alignment, block);
    oa_thread_leave(thread);
    return is_served;
}

struct oa_heap *oa_bound_heap(uint64_t handle)
{
    struct oa_thread *thread = oa_thread_enter(false);
    if (!thread)
        return NULL;
    struct oa_thread_cache *cache = oa_index_find(thread, handle);
    struct oa_heap *heap = cache ? cache->heap : NULL;
    oa_thread_leave(thread);
    return heap;
}

void oa_bound_alias(enum oa_alias alias, uint64_t handle, size_t most)
{
    struct oa_thread *thread = oa_thread_enter(false);
    if (thread) {
        oa_index_alias(thread, alias, handle, most);
        oa_thread_leave(thread);
    }
}

static oa_status take_link(struct oa_heap *heap, unsigned size_class, enum oa_effort effort,
                           struct oa_link **link)
{
    struct oa_thread_cache *cache = effort != OA_EFFORT_FRUGAL ? oa_thread_enter_cache(heap) : NULL;
    if (cache) {
        oa_status status = oa_thread_cache_pop(cache, size_class, effort, link);
        oa_thread_leave_cache(cache);
        return status;
    }
    struct oa_central *central = oa_central_for(heap, oa_own_thread()->shard, 0);
    size_t count = 1;
    *link = NULL;
    return central ? oa_central_take(central, size_class, effort, &count, link) : OA_OUT_OF_MEMORY;
}

static void empty_if_covered(struct oa_thread_cache *cache, void *relief)
{
    if (!relief || oa_relief_covers(relief, cache->heap->backend->provider))
        oa_thread_cache_empty(cache);
}

static void empty_caches(const struct oa_relief *relief)
{
    oa_threads_each_cache(empty_if_covered, (void *)relief);
}

static oa_status alloc_in_slab(struct oa_heap *heap, unsigned size_class, size_t size,
                               struct oa_block *block)
{
    struct oa_link *link;
    oa_status status = oa_pressure_standing_refusal(heap->backend);
    if (OA_UNLIKELY(status != OA_OK)) {
        if (take_link(heap, size_class, OA_EFFORT_EXISTING, &link) != OA_OK)
            return status;
    } else if ((status = take_link(heap, size_class, OA_EFFORT_USUAL, &link)) != OA_OK) {
        if (oa_pressure_relieve(heap->backend, status, size, empty_caches))
            status = take_link(heap, size_class, OA_EFFORT_FRUGAL, &link);
        if (status != OA_OK) {
            oa_pressure_note_refusal(heap->backend, status, size, OA_FOR_SLAB);
            return status;
        }
    }
    hand_out(heap, link, size, block);
    block->extent = oa_page_map_get(block->base);
    block->size = heap->pooled ? size : oa_class_size(size_class);
    return OA_OK;
}

/* ---- Large blocks ---- */

static bool is_growing(const struct oa_request *request)
{
    return request->old && request->size > request->old->size;
}

static oa_status take_extent(struct oa_heap *heap, const struct oa_request *request, void **base,
                             bool *zeroed)
{
    struct oa_central *central = oa_central_for(heap, oa_own_thread()->shard, request->size);
    struct oa_large_request large = {request->size, request->alignment, request->caller,
                                     is_growing(request), request->wants_zeros};
    return central ? oa_large_alloc(central, &large, base, zeroed) : OA_OUT_OF_MEMORY;
}

/* Scratch arrays from another part of a time step would otherwise add to the process's peak. */
static void shed_cached_arrays(const struct oa_heap *heap)
{
    struct oa_thread *thread = oa_thread_enter(false);
    if (!thread)
        return;
    struct oa_thread_cache *cache = oa_thread_find_cache(thread, heap);
    if (cache)
        oa_thread_cache_shed(cache, OA_MIB);
    oa_thread_leave(thread);
}

static oa_status alloc_large(struct oa_heap *heap, const struct oa_request *request,
                             struct oa_block *block, bool *zeroed)
{
    void *base;
    if (request->size >= 2 * OA_MEDIUM_MAX && oa_retention_would_peak(request->size))
        shed_cached_arrays(heap);
    oa_status status = take_extent(heap, request, &base, zeroed);
    if (status != OA_OK && oa_pressure_relieve(heap->backend, status, request->size, empty_caches))
        status = take_extent(heap, request, &base, zeroed);
    if (status == OA_OK)
        oa_large_describe(oa_page_map_get(base), block);
    else
        oa_pressure_note_refusal(heap->backend, status, request->size, OA_FOR_BLOCK);
    return status;
}

/* ---- Any block ---- */

/* A class is quickest for a block that comes and goes. But only a large block can grow where it
 * lies, or be known to read as zeros without being touched. */
static unsigned class_of(const struct oa_heap *heap, const struct oa_request *request)
{
    size_t limit = heap->staggered_limit;
    if (request->old && oa_wants_room_to_grow(request->old->size, request->size))
        return OA_NO_CLASS;
    if (request->wants_zeros)
        limit = oa_min(limit, OA_SMALL_MAX);
    return oa_class_for(request->size, request->alignment, limit);
}

static void bind(struct oa_heap *heap, const struct oa_binding *binding)
{
    struct oa_thread_cache *cache = oa_thread_enter_cache(heap);
    if (cache)
        oa_index_bind(cache, binding);
    oa_thread_leave_cache(cache);
}

oa_status oa_block_alloc(struct oa_heap *heap, const struct oa_request *request, size_t prepaid,
                         struct oa_block *block)
{
    if (request->size > OA_BLOCK_MAX)
        return OA_OUT_OF_MEMORY;
    if (request->binding)
        bind(heap, request->binding);
    size_t owed = request->size - prepaid;
    if (!oa_block_charge(heap, owed))
        return OA_POOL_FULL;
    unsigned size_class = class_of(heap, request);
    bool zeroed = false;
    oa_status status = size_class != OA_NO_CLASS
                           ? alloc_in_slab(heap, size_class, request->size, block)
                           : alloc_large(heap, request, block, &zeroed);
    if (status != OA_OK)
        oa_block_refund(heap, owed);
    else if (request->wants_zeros && !zeroed &&
             (status = oa_provider_clear(heap->backend->provider, block->base, request->size)) !=
                 OA_OK)
        oa_block_free(block, prepaid);
    return status;
}

bool oa_block_free(const struct oa_block *block, size_t kept)
{
    struct oa_heap *heap = block->heap;
    const struct oa_extent *slab = block->extent;
    if (OA_UNLIKELY(!oa_block_is_in_slab(block))) {
        if (!oa_large_free(block->extent))
            return false;
        oa_block_refund(heap, block->size - kept);
        return true;
    }
    struct oa_link *link = heap->links_aside
                               ? oa_slab_link(slab, oa_slab_index(slab, block->base), true)
                               : (struct oa_link *)block->base;
    if (block->info)
        oa_info_set_size(block->info, 0);
    struct oa_thread_cache *cache = oa_thread_enter_cache(heap);
    if (OA_LIKELY(cache)) {
        oa_thread_cache_push(cache, slab->size_class, link);
    } else {
        oa_link_set(link, NULL, heap->links_aside);
        oa_central_put(heap, 1, &link);
    }
    if (heap->pooled)
        refund(heap, cache, block->size - kept);
    oa_thread_leave_cache(cache);
    /* A refusal leaves every bin without room, so the first free after it comes this way. */
    if (heap->backend->provider->scarce)
        oa_pressure_note_release(heap->backend);
    return true;
}

bool oa_block_set_live(const struct oa_block *block, bool live)
{
    struct oa_extent *extent = block->extent;
    if (!oa_block_is_in_slab(block))
        return oa_large_set_live(extent, live);
    if (block->info) {
        oa_info_set_size(block->info, live ? block->size : 0);
        return true;
    }
    struct oa_page_heap *page_heap = extent->central->page_heap;
    oa_page_heap_lock(page_heap);
    oa_slab_withhold(extent, oa_slab_index(extent, block->base), !live, page_heap->shard);
    oa_page_heap_unlock(page_heap);
    return true;
}

bool oa_block_own_pages(struct oa_block *block)
{
    if (oa_block_is_in_slab(block) && oa_is_medium(block->extent->block_size)) {
        oa_large_from_slab(block->extent, block->info);
        oa_large_describe(block->extent, block);
    }
    return !oa_block_is_in_slab(block);
}

void oa_blocks_trim(void)
{
    empty_caches(NULL);
    oa_page_heaps_purge();
}
