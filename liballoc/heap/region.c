#include "heap/region.h"

#include <string.h>

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "machine/room.h"
#include "machine/system.h"
#include "provider/page_policy.h"

/* ---- The index ---- */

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

/* ---- Sizes ---- */

/* Regions for slabs grow with their page heap, up to this multiple of the provider's region_size.
 */
enum { SLAB_GROWTH_DIVISOR = 4, SLAB_GROWTH_LIMIT = 16 };

/* A new region for large blocks adds this part of the page heap. More would lie unused at the peak,
 * and less would leave more ends of regions that fit nothing. */
enum { KEPT_GROWTH_DIVISOR = 16, ANONYMOUS_GROWTH_DIVISOR = 4 };
#define GROWTH_LIMIT (512 * OA_MIB)

/* Freed blocks can merge only within a region, and each region may cost the kernel a mapping. */
#define LEAST_ANONYMOUS (32 * OA_MIB)

static size_t size_for_large_blocks(const struct oa_provider *provider, size_t size, size_t mapped,
                                    bool growing)
{
    if (provider->keeps_regions)
        return oa_round_up(oa_max(size, oa_min(mapped / KEPT_GROWTH_DIVISOR, GROWTH_LIMIT)),
                           provider->region_size);
    /* Lazy pages can be remapped. A scarce tier may not hold a block twice, so there it can grow
     * only where it lies. */
    if (oa_provider_is_lazy(provider))
        size += growing ? oa_min(size, GROWTH_LIMIT) : 0;
    else if ((growing || provider->scarce) && provider->operations->decommit)
        size *= 2;
    if (!provider->anonymous)
        return size;
    size_t share = oa_max(oa_min(mapped / ANONYMOUS_GROWTH_DIVISOR, GROWTH_LIMIT), LEAST_ANONYMOUS);
    /* More blocks of this size are likely to follow, and should leave no addresses over. */
    return oa_round_up(oa_max((share + size / 2) / size, 1) * size, oa_huge_page_size());
}

struct oa_region_shape oa_region_generous_shape(const struct oa_provider *provider,
                                                struct oa_region_shape least, size_t mapped,
                                                bool growing)
{
    struct oa_region_shape shape = least;
    if (least.large) {
        shape.size = size_for_large_blocks(provider, least.size, mapped, growing);
        if (!provider->keeps_regions && shape.size >= oa_huge_page_size())
            shape.alignment = oa_max(least.alignment, oa_huge_page_size());
    } else if (!provider->single_region) {
        size_t unit = provider->region_size;
        size_t units = oa_min(mapped / SLAB_GROWTH_DIVISOR / unit, SLAB_GROWTH_LIMIT);
        shape.size = oa_max(units * unit, oa_round_up(least.size + least.alignment, unit));
        shape.alignment = 1;
    }
    return shape;
}

/* ---- Mapping ---- */

oa_status oa_region_map(struct oa_provider *provider, struct oa_page_heap *page_heap,
                        const struct oa_region_shape *shape, struct oa_region **region)
{
    OA_ASSERT(!shape->huge || provider->anonymous);
    size_t size = shape->size, alignment = oa_max(shape->alignment, provider->page_size);
    void *base;
    oa_status status = provider->operations->map(provider, size, alignment, shape->large, &base);
    if (status != OA_OK)
        return status;
    *region = oa_metadata_alloc(0, sizeof **region);
    if (*region)
        **region = (struct oa_region){
            .base = base, .size = size, .page_heap = page_heap, .huge = shape->huge};
    if (!*region || !oa_page_map_cover(base, size) || !add_to_index(*region)) {
        oa_metadata_free(*region);
        provider->operations->unmap(provider, base, size);
        return OA_OUT_OF_MEMORY;
    }
    const struct oa_page_policy *preference = provider->preference;
    if (shape->huge &&
        !oa_huge_pages_may_stray(preference ? &preference->reach : &(struct oa_nodes){0}, size))
        oa_advise_huge_pages(base, size, true);
    oa_provider_attach(provider, OA_RANGE_REGION, base, size);
    return OA_OK;
}

void oa_region_unmap(struct oa_provider *provider, struct oa_region *region)
{
    oa_provider_detach(provider, OA_RANGE_REGION, region->base);
    /* The provider comes last: after it, another page heap may get these addresses. */
    remove_from_index(region);
    oa_page_map_release(region->base, region->size);
    provider->operations->unmap(provider, region->base, region->size);
    oa_metadata_free(region);
}
