#include "heap/block.h"

#include "gpu/stream_cache.h"
#include "heap/cache.h"
#include "heap/large.h"
#include "heap/page_map.h"
#include "heap/pressure.h"

/* ---- Pools ---- */

/* LANE is open, or NULL, before and after. */
static bool charge(struct oa_heap *heap, struct oa_lane **lane, size_t bytes)
{
    if (!heap->pooled || bytes == 0)
        return true;
    enum oa_charge result =
        oa_budget_charge(&heap->pool->budget, bytes, *lane ? &(*lane)->credit : NULL);
    if (result != OA_CHARGE_NEEDS_RECALL)
        return result == OA_CHARGED;
    oa_cache_close_lane(*lane);
    bool charged = oa_pool_recall_and_charge(heap->pool, bytes);
    *lane = oa_cache_open_lane(heap);
    return charged;
}

static void refund(struct oa_heap *heap, struct oa_lane *lane, size_t bytes)
{
    if (!heap->pooled || bytes == 0)
        return;
    /* Credit in another thread's own pool could never be spent here. */
    bool may_borrow = lane && (heap->pool->seat == 0 || lane->handle != 0);
    oa_budget_refund(&heap->pool->budget, bytes, may_borrow ? &lane->credit : NULL);
}

static void refund_outside_cache(struct oa_heap *heap, size_t bytes)
{
    if (!heap->pooled)
        return;
    struct oa_lane *lane = oa_cache_open_lane(heap);
    refund(heap, lane, bytes);
    oa_cache_close_lane(lane);
}

/* ---- Allocating ---- */

static size_t last_byte_of(size_t size, size_t alignment)
{
    return (size - 1) | oa_alignment_mask(alignment);
}

/* Both of the next two close LANE. */

static oa_status take_small(struct oa_heap *heap, struct oa_lane *lane,
                            const struct oa_block_request *request, enum oa_effort effort,
                            void **block)
{
    unsigned size_class = oa_class_of(last_byte_of(request->size, request->alignment));
    struct oa_ticket ticket;
    oa_status status;
    if (lane) {
        status = oa_lane_pop(lane, size_class, effort, &ticket);
        oa_cache_close_lane(lane);
    } else {
        struct oa_central *central = oa_central_for(heap, oa_own_cache->shard, 0);
        size_t count = 1;
        status = central ? oa_central_take_small(central, size_class, effort, &ticket, &count)
                         : OA_OUT_OF_MEMORY;
    }
    if (status == OA_OK) {
        oa_tag_set(ticket.tag, heap->pooled, request->size);
        *block = ticket.block;
    }
    return status;
}

static oa_status take_extent(struct oa_heap *heap, struct oa_lane *lane,
                             const struct oa_block_request *request, void **block, bool *zeroed)
{
    bool medium = request->size < OA_LARGE_MIN;
    struct oa_central *central = lane && medium ? lane->central : NULL;
    if (!central) {
        central = oa_central_for(heap, oa_own_cache->shard, request->size);
        if (lane && medium)
            lane->central = central;
    }
    oa_cache_close_lane(lane);
    if (!central)
        return OA_OUT_OF_MEMORY;
    struct oa_large_request large = {request->size, request->alignment, request->caller,
                                     request->growing, request->wants_zeros};
    return oa_large_alloc(central, &large, block, zeroed);
}

static void empty_caches(const struct oa_relief *relief)
{
    (void)relief;
    oa_caches_empty();
}

static oa_status alloc_small(struct oa_heap *heap, struct oa_lane *lane,
                             const struct oa_block_request *request, void **block)
{
    oa_status standing = oa_pressure_standing_refusal(heap->backend);
    if (OA_UNLIKELY(standing != OA_OK))
        return take_small(heap, lane, request, OA_EFFORT_EXISTING, block) == OA_OK ? OA_OK
                                                                                   : standing;
    oa_status status = take_small(heap, lane, request, OA_EFFORT_USUAL, block);
    if (oa_pressure_relieve(heap->backend, status, request->size, empty_caches))
        status = take_small(heap, NULL, request, OA_EFFORT_FRUGAL, block);
    if (status != OA_OK)
        oa_pressure_note_refusal(heap->backend, status, request->size, OA_FOR_SLAB);
    return status;
}

static oa_status alloc_extent(struct oa_heap *heap, struct oa_lane *lane,
                              const struct oa_block_request *request, void **block, bool *zeroed)
{
    oa_status status = take_extent(heap, lane, request, block, zeroed);
    if (oa_pressure_relieve(heap->backend, status, request->size, empty_caches))
        status = take_extent(heap, NULL, request, block, zeroed);
    if (status != OA_OK)
        oa_pressure_note_refusal(heap->backend, status, request->size, OA_FOR_BLOCK);
    return status;
}

static oa_status charge_and_take(struct oa_heap *heap, const struct oa_block_request *request,
                                 void **block, bool *zeroed)
{
    struct oa_lane *lane = oa_cache_open_lane(heap);
    if (lane && request->binding)
        oa_lane_bind(lane, request->binding);
    size_t owed = request->size - request->prepaid;
    if (!charge(heap, &lane, owed)) {
        oa_cache_close_lane(lane);
        return OA_POOL_FULL;
    }
    *zeroed = false;
    oa_status status = last_byte_of(request->size, request->alignment) < OA_SMALL_MAX
                           ? alloc_small(heap, lane, request, block)
                           : alloc_extent(heap, lane, request, block, zeroed);
    if (status != OA_OK)
        refund_outside_cache(heap, owed);
    return status;
}

oa_status oa_block_alloc(struct oa_heap *heap, const struct oa_block_request *request, void **block,
                         bool *zeroed)
{
    if (request->size > OA_BLOCK_MAX)
        return OA_OUT_OF_MEMORY;
    /* One try follows even if nothing was left to free, since another thread may just have. */
    for (bool may_be_more = true;;) {
        oa_status status = charge_and_take(heap, request, block, zeroed);
        if (OA_LIKELY(status == OA_OK) || !may_be_more || !oa_stream_cache_is_used() ||
            (status != OA_POOL_FULL && !oa_is_lack_of_memory(status)))
            return status;
        may_be_more = oa_stream_cache_relieve(heap, request->size, status);
    }
}

void oa_blocks_trim(void)
{
    oa_stream_cache_trim();
    oa_caches_empty();
    oa_page_heaps_purge();
}

/* ---- Finding ---- */

static bool describe(struct oa_extent *extent, const char *address, struct oa_block *block)
{
    if (extent->state == OA_EXTENT_BLOCK) {
        size_t size = extent->heap->pooled ? extent->requested : oa_large_usable_size(extent);
        *block = (struct oa_block){oa_large_start(extent), size, extent->heap, extent, NULL};
        return address >= block->base;
    }
    if (extent->state != OA_EXTENT_SLAB)
        return false;
    size_t index;
    oa_slab_locate(extent, address, &index);
    bool pooled = extent->heap->pooled;
    void *tag = oa_slab_tag(extent, index, extent->heap->tag_shift);
    size_t live = oa_tag_get(tag, pooled);
    *block = (struct oa_block){extent->base + index * extent->block_size,
                               pooled ? live : extent->block_size, extent->heap, extent, tag};
    return live != 0;
}

bool oa_block_at(const void *pointer, struct oa_block *block)
{
    struct oa_extent *extent = oa_page_map_get(pointer);
    return extent && describe(extent, pointer, block) && block->base == pointer;
}

struct search {
    const char *address;
    struct oa_block *block;
    enum oa_pointer_kind kind;
};

static void examine(struct oa_extent *extent, void *context)
{
    struct search *search = context;
    search->kind =
        describe(extent, search->address, search->block) ? OA_POINTER_LIVE : OA_POINTER_FREED;
}

enum oa_pointer_kind oa_block_around(const void *pointer, struct oa_block *block)
{
    if (oa_block_at(pointer, block))
        return OA_POINTER_LIVE;
    struct search search = {pointer, block, OA_POINTER_FOREIGN};
    oa_page_heaps_visit_extent(pointer, examine, &search);
    return search.kind;
}

/* ---- Freeing and resizing ---- */

bool oa_block_free(const struct oa_block *block, size_t kept)
{
    struct oa_heap *heap = block->heap;
    if (!block->tag) {
        if (!oa_large_free(block->extent))
            return false;
        refund_outside_cache(heap, block->size - kept);
        return true;
    }
    struct oa_ticket ticket = {block->base, block->tag};
    oa_tag_set(ticket.tag, heap->pooled, 0);
    struct oa_lane *lane = oa_cache_open_lane(heap);
    if (lane)
        oa_lane_push(lane, block->extent->size_class, ticket);
    else
        oa_centrals_put_small(&ticket, 1);
    refund(heap, lane, block->size - kept);
    oa_cache_close_lane(lane);
    /* A refusal leaves every stack without room, so the first free after it comes this way. */
    oa_pressure_note_release(heap->backend);
    return true;
}

bool oa_block_set_live(const struct oa_block *block, bool live)
{
    if (!block->tag)
        return oa_large_set_live(block->extent, live);
    oa_tag_set(block->tag, block->heap->pooled, live ? block->size : 0);
    return true;
}

/* A block stays if it has the room, and moving it would not free half of that. */
static bool worth_staying(const struct oa_block *block, size_t size, size_t alignment)
{
    size_t last_byte = last_byte_of(size, alignment);
    if (size > OA_BLOCK_MAX || oa_gap_to_alignment(block->base, alignment) != 0)
        return false;
    if (block->tag)
        return last_byte < block->extent->block_size &&
               2 * oa_class_size(oa_class_of(last_byte)) > block->extent->block_size;
    return last_byte >= OA_MAP_PAGE / 2;
}

void *oa_block_resize(const struct oa_block *block, size_t size, size_t alignment)
{
    struct oa_heap *heap = block->heap;
    if (!worth_staying(block, size, alignment))
        return NULL;
    size_t growth = size - oa_min(size, block->size);
    if (heap->pooled) {
        struct oa_lane *lane = oa_cache_open_lane(heap);
        bool charged = charge(heap, &lane, growth);
        oa_cache_close_lane(lane);
        if (!charged)
            return NULL;
    }
    if (block->tag)
        oa_tag_set(block->tag, heap->pooled, size);
    void *resized = block->tag ? block->base : oa_large_resize(block->extent, size, alignment);
    refund_outside_cache(heap, resized ? block->size + growth - size : growth);
    return resized;
}
