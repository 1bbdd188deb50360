#include "heap/region.h"

#include <string.h>

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "machine/system.h"

/* Sorted by falling address, so that a new mapping, which Linux puts lowest, goes at the end. */
static struct {
    oa_mutex lock;
    struct oa_region **regions;
    size_t count, bytes;
} sorted = {.lock = OA_MUTEX(OA_RANK_REGIONS)};

/* The position of the first region that starts at or below ADDRESS. */
static size_t position_of(uintptr_t address)
{
    size_t low = 0, high = sorted.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((uintptr_t)sorted.regions[middle]->base > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool make_room(void)
{
    if (sorted.count * sizeof(void *) < sorted.bytes)
        return true;
    size_t bytes = oa_max(2 * sorted.bytes, oa_page_size());
    void *larger = oa_map_pages(bytes, 1);
    if (!larger)
        return false;
    if (sorted.regions) {
        memcpy(larger, (void *)sorted.regions, sorted.bytes);
        oa_unmap_pages((void *)sorted.regions, sorted.bytes);
    }
    sorted.regions = (struct oa_region **)larger;
    sorted.bytes = bytes;
    return true;
}

static bool add_to_index(struct oa_region *region)
{
    oa_lock(&sorted.lock);
    bool room = make_room();
    if (room) {
        size_t at = position_of((uintptr_t)region->base);
        memmove((void *)&sorted.regions[at + 1], (void *)&sorted.regions[at],
                (sorted.count++ - at) * sizeof(void *));
        sorted.regions[at] = region;
    }
    oa_unlock(&sorted.lock);
    return room;
}

static void remove_from_index(const struct oa_region *region)
{
    oa_lock(&sorted.lock);
    size_t at = position_of((uintptr_t)region->base);
    memmove((void *)&sorted.regions[at], (void *)&sorted.regions[at + 1],
            (--sorted.count - at) * sizeof(void *));
    oa_unlock(&sorted.lock);
}

oa_status oa_region_map(struct oa_provider *provider, struct oa_page_heap *page_heap, size_t size,
                        size_t alignment, bool large, struct oa_region **region)
{
    void *base;
    oa_status status = provider->operations->map(provider, size, alignment, large, &base);
    if (status != OA_OK)
        return status;
    *region = oa_metadata_alloc(0, sizeof **region);
    if (*region) {
        **region = (struct oa_region){.base = base, .size = size, .page_heap = page_heap};
        if (oa_page_map_cover(base, size) && add_to_index(*region))
            return OA_OK;
    }
    oa_metadata_free(*region);
    provider->operations->unmap(provider, base, size);
    return OA_OUT_OF_MEMORY;
}

void oa_region_unmap(struct oa_provider *provider, struct oa_region *region)
{
    /* The provider comes last: after it, another page heap may get these addresses. */
    remove_from_index(region);
    oa_page_map_release(region->base, region->size);
    provider->operations->unmap(provider, region->base, region->size);
    oa_metadata_free(region);
}

bool oa_region_find(const void *base, size_t size, struct oa_region *found)
{
    oa_lock(&sorted.lock);
    size_t at = position_of((uintptr_t)base + (size - 1));
    const struct oa_region *region = at < sorted.count ? sorted.regions[at] : NULL;
    bool overlaps = region && (uintptr_t)region->base + region->size > (uintptr_t)base;
    if (overlaps)
        *found = (struct oa_region){
            .base = region->base, .size = region->size, .page_heap = region->page_heap};
    oa_unlock(&sorted.lock);
    return overlaps;
}

void oa_regions_each_lock(oa_lock_action *action)
{
    action(&sorted.lock);
}
