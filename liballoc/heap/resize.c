#include "heap/resize.h"

static bool may_stay(const struct oa_block *block, size_t size, size_t alignment)
{
    size_t last_byte = oa_last_byte(size, alignment);
    if (size > OA_BLOCK_MAX || oa_gap_to_alignment(block->base, alignment) != 0)
        return false;
    return oa_block_is_in_slab(block) ? oa_is_worth_staying(block->extent->block_size, last_byte)
                                      : last_byte >= OA_MAP_PAGE / 2;
}

void *oa_block_resize(const struct oa_block *block, size_t size, size_t alignment)
{
    size_t growth = size - oa_min(size, block->size);
    if (!may_stay(block, size, alignment) || !oa_block_charge(block->heap, growth))
        return NULL;
    void *resized = block->base;
    if (!oa_block_is_in_slab(block))
        resized = oa_large_resize(block->extent, size, alignment);
    else if (block->info)
        oa_info_set_size(block->info, size);
    oa_block_refund(block->heap, resized ? block->size + growth - size : growth);
    return resized;
}

oa_status oa_block_copy(const struct oa_block *to, const struct oa_block *from, size_t size)
{
    return oa_provider_copy(to->heap->backend->provider, to->base, from->heap->backend->provider,
                            from->base, size);
}

oa_status oa_block_serve(struct oa_heap *heap, const struct oa_request *request,
                         struct oa_block *block)
{
    const struct oa_block *old = request->old;
    if (!old)
        return oa_block_alloc(heap, request, 0, block);
    void *resized =
        old->heap == heap ? oa_block_resize(old, request->size, request->alignment) : NULL;
    if (resized && oa_block_at(resized, block))
        return OA_OK;
    /* Within one pool, the old block's charge passes to the new one. */
    size_t copied = oa_min(old->size, request->size);
    size_t kept = old->heap->pool == heap->pool ? copied : 0;
    oa_status status = oa_block_alloc(heap, request, kept, block);
    if (status == OA_OK) {
        status = oa_block_copy(block, old, copied);
        oa_block_free(status == OA_OK ? old : block, kept);
    }
    return status;
}
