#include "allocator/watched.h"

#include "allocator/inspect.h"
#include "gpu/copy.h"
#include "observe/check.h"
#include "observe/misses.h"
#include "observe/shadow.h"

static size_t guard_in(const struct oa_heap *heap)
{
    return heap->stats ? oa_guard_size : 0;
}

static bool is_strict(void)
{
    return oa_is_checking() || oa_has_shadows;
}

size_t oa_watched_size(const struct oa_block *block)
{
    return block->heap->stats && is_strict() ? oa_noted_size(block) : block->size;
}

/* ---- Giving back ---- */

bool oa_take_back_further(void *pointer, const char *action, uint64_t handle, const void *caller,
                          struct oa_block *block)
{
    if (oa_block_at(oa_shadow_resolve(pointer, false), block) &&
        (!block->heap->stats || oa_noted_site(block) != 0)) {
        if (block->heap->stats && oa_is_checking())
            oa_check_return(block, handle, caller);
        return true;
    }
    if (oa_is_checking()) {
        oa_check_stray(pointer, caller);
        oa_fail(OA_BAD_POINTER);
    } else {
        oa_refuse_pointer(pointer, action);
    }
    if (oa_has_shadows)
        oa_shadow_stray(pointer);
    return false;
}

/* For a block that is out of the counts. KEPT bytes stay charged to its pool. */
static bool discard(const struct oa_block *block, struct oa_holding holding, size_t kept,
                    const void *caller)
{
    if (!block->heap->stats)
        return oa_block_free(block, kept);
    oa_misses_count_freed(block, holding.site);
    void *shadow = oa_shadow_free(block);
    if (!oa_is_checking())
        return oa_block_free(block, kept);
    if (block->heap->pooled)
        oa_budget_refund(&block->heap->pool->budget, holding.size - kept, NULL);
    oa_check_quarantine(block, shadow ? shadow : block->base, holding.site, holding.size, caller);
    return true;
}

bool oa_watched_free(const struct oa_block *block, const void *caller)
{
    struct oa_holding holding = oa_stats_withdraw(block);
    return holding.site != 0 && discard(block, holding, 0, caller);
}

/* ---- Serving ---- */

static oa_status copy_old(const struct oa_block *block, const struct oa_block *old, size_t size)
{
    const void *shadow = oa_shadow_of(old);
    if (shadow)
        memcpy(old->base, shadow, size);
    return oa_contents_copy(block->base, old->base, size);
}

/* Gives the order its block, with the old one's contents, and frees that. HOLDING is the old
 * block's. */
static oa_status replace(struct oa_heap *heap, const struct oa_binding *binding,
                         struct oa_order *order, struct oa_holding holding, struct oa_block *block)
{
    const struct oa_block *old = order->old;
    size_t old_size = !old ? 0 : old->heap->stats && is_strict() ? holding.size : old->size;
    size_t copied = oa_min(old_size, order->size), guard = guard_in(heap);
    /* Within one pool, the old block's charge passes to the new one. */
    size_t kept = old && old->heap->pool == heap->pool ? copied : 0;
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
    void *shadow = heap->stats ? oa_shadow_make(block, order->size, order->alignment) : NULL;
    if (shadow) {
        order->block = order->wants_zeros ? memset(shadow, 0, order->size)
                                          : memcpy(shadow, block->base, copied);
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
    if (!old || old->heap != heap || is_strict() ||
        !(order->block = oa_block_resize(old, order->size, order->alignment)))
        return replace(heap, binding, order, holding, block);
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
        old && old->heap->stats ? oa_stats_withdraw(old) : (struct oa_holding){0};
    struct oa_block block;
    oa_status status = OA_SPACE_FULL;
    order->met_limit = heap->stats && !oa_stats_reserve(heap->stats, order->size);
    if (!order->met_limit) {
        status = resize_or_replace(heap, binding, order, holding, &block);
        if (heap->stats && status == OA_OK)
            oa_stats_allocated(&block, order->size, &order->origin);
        else if (heap->stats)
            oa_stats_unreserve(heap->stats, order->size);
    }
    if (status != OA_OK && holding.site != 0)
        oa_stats_restore(old, holding);
    return status;
}
