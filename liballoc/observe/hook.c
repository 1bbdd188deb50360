#include "observe/hook.h"

#include <string.h>

#include "heap/resize.h"
#include "observe/misses.h"

/* ---- Freeing ---- */

/* For a block that is out of the counts. KEPT bytes stay charged to its pool. */
static bool discard(const struct oa_block *block, struct oa_holding holding, size_t kept,
                    const void *caller)
{
    if (!block->heap->observer)
        return oa_block_free(block, kept);
    oa_misses_count_freed(block, holding.site);
    void *shadow = oa_shadow_free(block);
    if (!oa_is_checking())
        return oa_block_free(block, kept);
    oa_block_refund(block->heap, holding.size - kept);
    oa_check_quarantine(block, shadow ? shadow : block->base, holding.site, holding.size, caller);
    return true;
}

static __attribute__((noinline)) bool withdraw_and_discard(const struct oa_block *block,
                                                           const void *caller)
{
    struct oa_holding holding = oa_stats_withdraw(block);
    return holding.site != 0 && discard(block, holding, 0, caller);
}

bool oa_observe_free(const struct oa_block *block, const void *caller)
{
    return OA_LIKELY(oa_block_is_in_slab(block) && oa_count_out_quickly(block->info))
               ? oa_block_free(block, 0)
               : withdraw_and_discard(block, caller);
}

/* ---- Serving ---- */

void oa_observe_bound(const struct oa_block *block, size_t size, const void *caller)
{
    if (OA_UNLIKELY(!oa_count_in_quickly(block->info, size, caller, block->heap->pool->owner)))
        oa_stats_allocated(block, size, &(struct oa_origin){.caller = caller});
}

static oa_status copy_old(const struct oa_block *block, const struct oa_block *old, size_t size)
{
    const void *shadow = oa_shadow_of(old);
    if (shadow)
        memcpy(old->base, shadow, size);
    return oa_block_copy(block, old, size);
}

/* Takes a new block, copies the old one to it, and frees that. HOLDING is the old block's. */
static oa_status replace(struct oa_heap *heap, const struct oa_request *request,
                         struct oa_holding holding, struct oa_block *block, void **pointer)
{
    const struct oa_block *old = request->old;
    size_t old_size = !old ? 0 : old->heap->observer && oa_is_strict() ? holding.size : old->size;
    size_t copied = oa_min(old_size, request->size), guard = heap->observer ? oa_guard_size : 0;
    /* Within one pool, the old block's charge passes to the new one. A guard is not charged. */
    size_t kept = old && old->heap->pool == heap->pool ? copied : 0;
    struct oa_request guarded = *request;
    guarded.size = oa_min(request->size, OA_BLOCK_MAX + 1) + guard;
    oa_status status = oa_block_alloc(heap, &guarded, kept + guard, block);
    if (status != OA_OK && status != OA_POOL_FULL && oa_is_checking() && oa_check_drain(0))
        status = oa_block_alloc(heap, &guarded, kept + guard, block);
    if (status != OA_OK)
        return status;
    if (old && (status = copy_old(block, old, copied)) != OA_OK) {
        oa_block_free(block, kept + guard);
        return status;
    }
    void *shadow = heap->observer ? oa_shadow_make(block, request->size, request->alignment) : NULL;
    *pointer = !shadow                ? block->base
               : request->wants_zeros ? memset(shadow, 0, request->size)
                                      : memcpy(shadow, block->base, copied);
    if (old)
        discard(old, holding, kept, request->caller);
    return OA_OK;
}

static oa_status resize_or_replace(struct oa_heap *heap, const struct oa_request *request,
                                   struct oa_holding holding, struct oa_block *block,
                                   void **pointer)
{
    const struct oa_block *old = request->old;
    if (old && old->heap == heap && !oa_is_strict() &&
        (*pointer = oa_block_resize(old, request->size, request->alignment)) &&
        oa_block_at(*pointer, block))
        return OA_OK;
    return replace(heap, request, holding, block, pointer);
}

oa_status oa_observe_serve(struct oa_heap *heap, const struct oa_request *request,
                           struct oa_origin *origin, void **pointer)
{
    /* The old block leaves the counts first, so that a peak and a limit see one block, as a pool
     * does. */
    const struct oa_block *old = request->old;
    struct oa_holding holding =
        old && old->heap->observer ? oa_stats_withdraw(old) : (struct oa_holding){0};
    struct oa_stats *stats = heap->observer;
    oa_status status = OA_SPACE_FULL;
    origin->met_limit = stats && !oa_stats_reserve(stats, request->size);
    if (!origin->met_limit) {
        struct oa_block block;
        status = resize_or_replace(heap, request, holding, &block, pointer);
        if (stats && status == OA_OK)
            oa_stats_allocated(&block, request->size, origin);
        else if (stats)
            oa_stats_unreserve(stats, request->size);
    }
    if (status != OA_OK && holding.site != 0)
        oa_stats_restore(old, holding);
    return status;
}
