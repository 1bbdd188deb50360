#include "heap/large.h"

#include "heap/pressure.h"
#include "machine/numa.h"
#include "machine/system.h"

static bool may_retain(const struct oa_page_heap *page_heap, size_t size)
{
    return size < page_heap->provider->fresh_from && size <= oa_retention_limit();
}

oa_status oa_large_alloc(struct oa_central *central, const struct oa_large_request *wanted,
                         void **block, bool *zeroed)
{
    struct oa_page_heap *page_heap = central->page_heap;
    size_t size = wanted->size, alignment = wanted->alignment;
    struct oa_extent_request request = {oa_round_up(size, page_heap->provider->page_size),
                                        alignment, .growing = wanted->growing, .use = OA_FOR_BLOCK};
    request.fresh = request.size >= page_heap->provider->fresh_from;
    if (page_heap->large && !page_heap->provider->keeps_regions && size >= oa_huge_page_size())
        request.alignment = oa_max(alignment, oa_huge_page_size());
    struct oa_extent *extent;
    oa_page_heap_lock(page_heap);
    oa_status status = oa_page_heap_take(page_heap, &request, &extent, zeroed);
    if (status == OA_OK) {
        extent->state = OA_EXTENT_BLOCK;
        extent->requested = size;
        extent->offset = 0;
        extent->moved = false;
        oa_central_adopt(central, extent);
        *block = oa_large_start(extent);
    }
    oa_page_heap_unlock(page_heap);
    return status;
}

void oa_large_release(struct oa_extent *extent)
{
    if (extent->moved)
        oa_numa_forget_policy(extent->base, extent->size);
    oa_central_release(extent,
                       !extent->moved && may_retain(extent->central->page_heap, extent->size));
}

bool oa_large_free(struct oa_extent *extent)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    oa_page_heap_lock(page_heap);
    bool live = extent->state == OA_EXTENT_BLOCK;
    if (live)
        oa_large_release(extent);
    oa_page_heap_unlock(page_heap);
    return live;
}

bool oa_large_set_live(struct oa_extent *extent, bool live)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    oa_page_heap_lock(page_heap);
    bool changes = live || extent->state == OA_EXTENT_BLOCK;
    if (changes)
        extent->state = live ? OA_EXTENT_BLOCK : OA_EXTENT_TAKEN;
    oa_page_heap_unlock(page_heap);
    return changes;
}

void *oa_large_resize(struct oa_extent *extent, size_t size, size_t alignment)
{
    (void)alignment;
    struct oa_page_heap *page_heap = extent->central->page_heap;
    const struct oa_provider *provider = page_heap->provider;
    size_t rounded = oa_round_up(extent->offset + size, provider->page_size), old = extent->size;
    if (rounded != old && extent->moved)
        return NULL;
    /* A block that grows large moves once, to where huge pages are allowed. */
    if (rounded > old &&
        oa_backend_page_heap(extent->heap->backend, page_heap->shard, size) != page_heap)
        return NULL;
    oa_page_heap_lock(page_heap);
    if (rounded < old)
        oa_provider_detach(provider, OA_RANGE_EXTENT, extent->base);
    bool resized = oa_page_heap_resize(page_heap, extent, rounded,
                                       may_retain(page_heap, oa_max(old, rounded)));
    oa_provider_attach(provider, OA_RANGE_EXTENT, extent->base, extent->size);
    if (resized)
        extent->requested = size;
    oa_page_heap_unlock(page_heap);
    if (rounded < old)
        oa_pressure_note_release(extent->heap->backend);
    return resized ? oa_large_start(extent) : NULL;
}
