#include "heap/page_heap_list.h"

oa_mutex oa_page_heap_list_lock = OA_MUTEX(OA_RANK_PAGE_HEAP_LIST);
struct oa_list oa_page_heap_list = OA_LIST_INITIALIZER(oa_page_heap_list);

struct oa_page_heap_totals oa_page_heaps_totals(void)
{
    struct oa_page_heap_totals totals = {0};
    oa_lock(&oa_page_heap_list_lock);
    OA_LIST_EACH (link, &oa_page_heap_list) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        if (page_heap->provider->unreachable)
            continue;
        oa_lock(&page_heap->lock);
        totals.lent += page_heap->lent_bytes;
        totals.taken += page_heap->taken_bytes;
        totals.retained += page_heap->dirty_bytes + page_heap->idle_bytes;
        totals.large_count += page_heap->block_count;
        totals.large_bytes += page_heap->block_bytes;
        oa_unlock(&page_heap->lock);
    }
    oa_unlock(&oa_page_heap_list_lock);
    return totals;
}

static struct oa_extent *extent_around(const struct oa_region *region, const char *address)
{
    struct oa_extent *extent = oa_page_map_get(address);
    if (extent)
        return extent;
    for (extent = oa_page_map_get(region->base); extent->base + extent->size <= address;)
        extent = oa_page_map_get(extent->base + extent->size);
    return extent;
}

void oa_page_heaps_visit_extent(const void *address,
                                void (*visit)(struct oa_extent *extent, void *context),
                                void *context)
{
    struct oa_region region;
    /* This lock keeps the page heap alive, and the page heap's own keeps the region. */
    oa_lock(&oa_page_heap_list_lock);
    if (oa_region_find(address, 1, &region)) {
        struct oa_page_heap *page_heap = region.page_heap;
        oa_lock(&page_heap->lock);
        if (oa_region_find(address, 1, &region) && region.page_heap == page_heap)
            visit(extent_around(&region, address), context);
        oa_unlock(&page_heap->lock);
    }
    oa_unlock(&oa_page_heap_list_lock);
}

void oa_page_heaps_visit_regions(void (*visit)(struct oa_region *region))
{
    oa_lock(&oa_page_heap_list_lock);
    OA_LIST_EACH (link, &oa_page_heap_list) {
        struct oa_page_heap *page_heap = OA_ITEM(link, struct oa_page_heap, link);
        oa_lock(&page_heap->lock);
        OA_LIST_EACH (each, &page_heap->regions)
            visit(OA_ITEM(each, struct oa_region, in_page_heap));
        oa_unlock(&page_heap->lock);
    }
    oa_unlock(&oa_page_heap_list_lock);
}

void oa_page_heaps_lock_all(void)
{
    oa_lock(&oa_page_heap_list_lock);
    OA_LIST_EACH (link, &oa_page_heap_list)
        oa_lock_for_fork(&OA_ITEM(link, struct oa_page_heap, link)->lock);
}

void oa_page_heaps_unlock_all(void)
{
    OA_LIST_EACH (link, &oa_page_heap_list)
        oa_unlock(&OA_ITEM(link, struct oa_page_heap, link)->lock);
    oa_unlock(&oa_page_heap_list_lock);
}
