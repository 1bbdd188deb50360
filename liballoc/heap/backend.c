#include "heap/backend.h"

#include "machine/system.h"

static size_t slot_for(const struct oa_provider *provider, unsigned shard, bool large)
{
    if (!large)
        return shard;
    return OA_SHARD_COUNT +
           (oa_backend_follows_first_touch(provider) ? oa_current_node() % OA_LARGE_PAGE_HEAPS : 0);
}

struct oa_page_heap *oa_backend_page_heap(struct oa_backend *backend, unsigned shard, size_t size)
{
    const struct oa_provider *provider = backend->provider;
    bool large = size >= OA_LARGE_MIN && !provider->single_region;
    /* A page heap for each thread would have the driver's regions lie half empty in each. */
    if (provider->keeps_regions || provider->single_region)
        shard = 0;
    _Atomic(struct oa_page_heap *) *slot = &backend->page_heaps[slot_for(provider, shard, large)];
    /* Acquire, with the release below: the page heap is complete when it is seen. */
    struct oa_page_heap *page_heap = atomic_load_explicit(slot, memory_order_acquire);
    if (OA_LIKELY(page_heap))
        return page_heap;
    oa_lock(&oa_page_heap_list_lock);
    page_heap = atomic_load_explicit(slot, memory_order_acquire);
    if (!page_heap && (page_heap = oa_metadata_alloc(0, sizeof *page_heap))) {
        oa_page_heap_init(page_heap, backend->provider, shard, large);
        oa_list_append(&oa_page_heap_list, &page_heap->link);
        atomic_store_explicit(slot, page_heap, memory_order_release);
    }
    oa_unlock(&oa_page_heap_list_lock);
    return page_heap;
}

void oa_backend_finish(struct oa_backend *backend)
{
    oa_lock(&oa_page_heap_list_lock);
    for (size_t i = 0; i < OA_COUNT(backend->page_heaps); i++) {
        /* Relaxed: page heaps are published under the lock that is held here. */
        struct oa_page_heap *page_heap =
            atomic_exchange_explicit(&backend->page_heaps[i], NULL, memory_order_relaxed);
        if (!page_heap)
            continue;
        oa_page_heap_finish(page_heap);
        oa_retention_forget(page_heap);
        oa_list_remove(&page_heap->link);
        oa_metadata_free(page_heap);
    }
    oa_unlock(&oa_page_heap_list_lock);
}
