#include "allocator/watched.h"

#include "allocator/inspect.h"
#include "allocator/route.h"
#include "heap/contents.h"
#include "observe/check.h"
#include "observe/twin.h"

static size_t guard_in(const struct oa_heap *heap)
{
    return heap->watch ? oa_guard_size : 0;
}

static bool is_strict(void)
{
    return oa_is_checking() || oa_has_twins;
}

size_t oa_watched_size(const struct oa_block *block)
{
    return block->heap->watch && is_strict() ? oa_noted_size(block) : block->size;
}

/* ---- Giving back ---- */

bool oa_take_back_further(void *pointer, const char *action, uint64_t handle, const void *caller,
                          struct oa_block *block)
{
    if (oa_block_at(oa_twin_resolve(pointer, false), block) &&
        (!block->heap->watch || oa_noted_site(block) != 0)) {
        if (block->heap->watch && oa_is_checking())
            oa_check_return(block, handle, caller);
        return true;
    }
    if (oa_is_checking()) {
        oa_check_stray(pointer, caller);
        oa_fail(OA_BAD_POINTER);
    } else {
        oa_refuse_pointer(pointer, action);
    }
    if (oa_has_twins)
        oa_twin_stray(pointer);
    return false;
}

/* For a block that is out of the counts. KEPT bytes stay charged to its pool. */
static bool discard(const struct oa_block *block, struct oa_holding holding, size_t kept,
                    const void *caller)
{
    if (!block->heap->watch)
        return oa_block_free(block, kept);
    void *twin = oa_twin_free(block);
    if (!oa_is_checking())
        return oa_block_free(block, kept);
    if (block->heap->pooled)
        oa_budget_refund(&block->heap->account->budget, holding.size - kept, NULL);
    oa_check_quarantine(block, twin ? twin : block->base, holding.site, holding.size, caller);
    return true;
}

bool oa_watched_free(const struct oa_block *block, const void *caller)
{
    struct oa_holding holding = oa_watch_withdraw(block);
    return holding.site != 0 && discard(block, holding, 0, caller);
}

/* ---- Serving ---- */

static oa_status copy_old(const struct oa_block *block, const struct oa_block *old, size_t size)
{
    const void *twin = oa_twin_of(old);
    if (twin)
        memcpy(old->base, twin, size);
    return oa_contents_copy(block->base, old->base, size);
}

/* Gives the order its block, with the old one's contents, and frees that. HOLDING is the old
 * block's. */
static oa_status replace(struct oa_heap *heap, const struct oa_binding *binding,
                         struct oa_order *order, struct oa_holding holding, struct oa_block *block)
{
    const struct oa_block *old = order->old;
    size_t old_size = !old ? 0 : old->heap->watch && is_strict() ? holding.size : old->size;
    size_t copied = oa_min(old_size, order->size), guard = guard_in(heap);
    /* Within one pool, the old block's charge passes to the new one. */
    size_t kept = old && old->heap->account == heap->account ? copied : 0;
    struct oa_block_request request = {.size = oa_min(order->size, OA_BLOCK_MAX + 1) + guard,
                                       .alignment = order->alignment,
                                       .prepaid = kept + guard,
                                       .growing = old && order->size > old_size,
                                       .binding = binding};
    oa_status status = oa_block_alloc(heap, &request, &order->block, &order->zeroed);
    if (status != OA_OK && status != OA_POOL_FULL && oa_is_checking() && oa_check_drain(0))
        status = oa_block_alloc(heap, &request, &order->block, &order->zeroed);
    if (status != OA_OK)
        return status;
    oa_block_at(order->block, block);
    if (old && (status = copy_old(block, old, copied)) != OA_OK) {
        oa_block_free(block, request.prepaid);
        return status;
    }
    void *twin = heap->watch ? oa_twin_make(block, order->size, order->alignment) : NULL;
    if (twin) {
        order->block =
            order->wants_zeros ? memset(twin, 0, order->size) : memcpy(twin, block->base, copied);
        order->zeroed = order->wants_zeros;
    }
    if (old)
        discard(old, holding, kept, order->origin.caller);
    return OA_OK;
}

static oa_status resize_or_replace(struct oa_heap *heap, const struct oa_binding *binding,
                                   struct oa_order *order, struct oa_holding holding,
                                   struct oa_block *block)
{
    const struct oa_block *old = order->old;
    if (!old || old->heap != heap || is_strict() || !oa_source_allows_resize(heap->source) ||
        !oa_block_resize(old, order->size, order->alignment))
        return replace(heap, binding, order, holding, block);
    order->block = old->base;
    oa_block_at(order->block, block);
    return OA_OK;
}

oa_status oa_watched_serve(struct oa_heap *heap, const struct oa_binding *binding,
                           struct oa_order *order)
{
    /* The old block leaves the counts first, so that a peak and a limit see one block, as a pool
     * does. */
    const struct oa_block *old = order->old;
    struct oa_holding holding =
        old && old->heap->watch ? oa_watch_withdraw(old) : (struct oa_holding){0};
    struct oa_block block;
    oa_status status = OA_SPACE_FULL;
    order->met_limit = heap->watch && !oa_watch_reserve(heap->watch, order->size);
    if (!order->met_limit) {
        status = resize_or_replace(heap, binding, order, holding, &block);
        if (heap->watch && status == OA_OK)
            oa_watch_allocated(&block, order->size, &order->origin);
        else if (heap->watch)
            oa_watch_unreserve(heap->watch, order->size);
    }
    if (status != OA_OK && holding.site != 0)
        oa_watch_restore(old, holding);
    return status;
}
