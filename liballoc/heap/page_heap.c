#include "heap/page_heap.h"

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "heap/region.h"

/* Regions grow with their page heap, up to this multiple of the provider's region_size. */
enum { REGION_GROWTH_LIMIT = 16 };

/* Large blocks share the regions that are kept. A new one adds this part of the page heap: more
 * would lie unused at the peak, and less would leave more ends of regions that fit nothing. */
enum { KEPT_GROWTH_DIVISOR = 16 };
#define KEPT_GROWTH_LIMIT (512 * OA_MIB)

void oa_page_heap_init(struct oa_page_heap *page_heap, struct oa_provider *provider, unsigned shard,
                       bool large)
{
    oa_mutex_init(&page_heap->lock, OA_RANK_PAGE_HEAP);
    page_heap->provider = provider;
    page_heap->shard = shard;
    page_heap->large = large;
    oa_list_init(&page_heap->dirty_by_age);
    oa_list_init(&page_heap->idle_by_age);
    oa_list_init(&page_heap->regions);
    oa_free_set_init(&page_heap->dirty);
    oa_free_set_init(&page_heap->clean);
}

void oa_page_heap_finish(struct oa_page_heap *page_heap)
{
    oa_page_heap_purge(page_heap, SIZE_MAX);
    while (page_heap->spare_count > 0)
        oa_metadata_free(page_heap->spare_records[--page_heap->spare_count]);
}

/* ---- Records ---- */

/* Called before any change, so that none can fail half done. */
static bool reserve_records(struct oa_page_heap *page_heap, unsigned count)
{
    while (page_heap->spare_count < count) {
        struct oa_extent *record = oa_metadata_alloc(page_heap->shard, sizeof *record);
        if (!record)
            return false;
        page_heap->spare_records[page_heap->spare_count++] = record;
    }
    return true;
}

static void set_ends(const struct oa_extent *extent, struct oa_extent *entry)
{
    oa_page_map_set(extent->base, OA_MAP_PAGE, entry);
    oa_page_map_set(extent->base + extent->size - OA_MAP_PAGE, OA_MAP_PAGE, entry);
}

static struct oa_extent *new_extent(struct oa_page_heap *page_heap, struct oa_region *region,
                                    char *base, size_t size)
{
    struct oa_extent *extent = page_heap->spare_records[--page_heap->spare_count];
    extent->base = base;
    extent->size = size;
    extent->region = region;
    extent->state = OA_EXTENT_TAKEN;
    set_ends(extent, extent);
    return extent;
}

static void drop_extent(struct oa_page_heap *page_heap, struct oa_extent *extent)
{
    set_ends(extent, NULL);
    if (page_heap->spare_count < OA_COUNT(page_heap->spare_records))
        page_heap->spare_records[page_heap->spare_count++] = extent;
    else
        oa_metadata_free(extent);
}

/* Cuts EXTENT down to SIZE and returns the rest. */
static struct oa_extent *split(struct oa_page_heap *page_heap, struct oa_extent *extent,
                               size_t size)
{
    struct oa_extent *rest =
        new_extent(page_heap, extent->region, extent->base + size, extent->size - size);
    extent->size = size;
    set_ends(extent, extent);
    return rest;
}

/* Extends EXTENT over the one that follows it. */
static void absorb(struct oa_page_heap *page_heap, struct oa_extent *extent, struct oa_extent *next)
{
    size_t size = extent->size + next->size;
    drop_extent(page_heap, next);
    if (extent->size > OA_MAP_PAGE)
        oa_page_map_set(extent->base + extent->size - OA_MAP_PAGE, OA_MAP_PAGE, NULL);
    extent->size = size;
    set_ends(extent, extent);
}

static struct oa_extent *extent_before(const struct oa_extent *extent)
{
    return extent->base > extent->region->base ? oa_page_map_get(extent->base - 1) : NULL;
}

static struct oa_extent *extent_after(const struct oa_extent *extent)
{
    const char *end = extent->base + extent->size;
    return end < extent->region->base + extent->region->size ? oa_page_map_get(end) : NULL;
}

/* ---- Free extents ---- */

static bool is_idle(const struct oa_page_heap *page_heap, const struct oa_extent *extent)
{
    return page_heap->provider->keeps_regions && extent->size == extent->region->size;
}

static void add_free(struct oa_page_heap *page_heap, struct oa_extent *extent,
                     enum oa_extent_state state)
{
    extent->state = state;
    /* A gap that waits its turn may merge meanwhile, and a driver's regions are then fuller. Host
     * memory gains more from pages that are still in the CPU's caches. */
    oa_free_set_add(state == OA_EXTENT_DIRTY ? &page_heap->dirty : &page_heap->clean, extent,
                    page_heap->provider->keeps_regions);
    if (state == OA_EXTENT_DIRTY) {
        oa_list_append(&page_heap->dirty_by_age, &extent->by_age);
        page_heap->dirty_bytes += extent->size;
    } else if (is_idle(page_heap, extent)) {
        oa_list_append(&page_heap->idle_by_age, &extent->by_age);
        page_heap->idle_bytes += extent->size;
    }
}

static void remove_free(struct oa_page_heap *page_heap, struct oa_extent *extent)
{
    oa_free_set_remove(extent->state == OA_EXTENT_DIRTY ? &page_heap->dirty : &page_heap->clean,
                       extent);
    if (extent->state == OA_EXTENT_DIRTY) {
        oa_list_remove(&extent->by_age);
        page_heap->dirty_bytes -= extent->size;
    } else if (is_idle(page_heap, extent)) {
        oa_list_remove(&extent->by_age);
        page_heap->idle_bytes -= extent->size;
    }
    extent->state = OA_EXTENT_TAKEN;
}

/* Joins a taken extent with its neighbours in STATE. */
static struct oa_extent *merge(struct oa_page_heap *page_heap, struct oa_extent *extent,
                               enum oa_extent_state state)
{
    struct oa_extent *before = extent_before(extent), *after = extent_after(extent);
    if (after && after->state == state) {
        remove_free(page_heap, after);
        absorb(page_heap, extent, after);
    }
    if (!before || before->state != state)
        return extent;
    remove_free(page_heap, before);
    absorb(page_heap, before, extent);
    return before;
}

static void remove_region(struct oa_page_heap *page_heap, struct oa_extent *whole)
{
    struct oa_region *region = whole->region;
    drop_extent(page_heap, whole);
    page_heap->mapped_bytes -= region->size;
    oa_list_remove(&region->in_page_heap);
    oa_provider_detach(page_heap->provider, OA_RANGE_REGION, region->base);
    oa_region_unmap(page_heap->provider, region);
}

static void make_clean(struct oa_page_heap *page_heap, struct oa_extent *extent, bool committed)
{
    char *base = extent->base;
    size_t size = extent->size;
    extent = merge(page_heap, extent, OA_EXTENT_CLEAN);
    if (extent->size == extent->region->size && !page_heap->provider->keeps_regions) {
        remove_region(page_heap, extent);
        return;
    }
    if (committed && page_heap->provider->operations->decommit)
        page_heap->provider->operations->decommit(page_heap->provider, base, size);
    add_free(page_heap, extent, OA_EXTENT_CLEAN);
}

void oa_page_heap_give(struct oa_page_heap *page_heap, struct oa_extent *extent, bool retain)
{
    if (retain && !page_heap->provider->keeps_regions)
        add_free(page_heap, merge(page_heap, extent, OA_EXTENT_DIRTY), OA_EXTENT_DIRTY);
    else
        make_clean(page_heap, extent, true);
}

void oa_page_heap_purge(struct oa_page_heap *page_heap, size_t bytes)
{
    size_t goal = page_heap->dirty_bytes - oa_min(bytes, page_heap->dirty_bytes);
    while (page_heap->dirty_bytes > goal) {
        struct oa_extent *oldest = OA_ITEM(page_heap->dirty_by_age.next, struct oa_extent, by_age);
        remove_free(page_heap, oldest);
        make_clean(page_heap, oldest, true);
    }
    goal = page_heap->idle_bytes - oa_min(bytes, page_heap->idle_bytes);
    while (page_heap->idle_bytes > goal) {
        struct oa_extent *oldest = OA_ITEM(page_heap->idle_by_age.next, struct oa_extent, by_age);
        remove_free(page_heap, oldest);
        remove_region(page_heap, oldest);
    }
}

/* ---- Taking ---- */

static size_t generous_region_size(const struct oa_page_heap *page_heap,
                                   const struct oa_extent_request *request)
{
    size_t unit = page_heap->provider->region_size;
    if (page_heap->large && page_heap->provider->keeps_regions) {
        size_t share = oa_min(page_heap->mapped_bytes / KEPT_GROWTH_DIVISOR, KEPT_GROWTH_LIMIT);
        return oa_round_up(oa_max(request->size, share), unit);
    }
    /* A scarce tier may not hold a block twice, so there it can grow only where it lies. */
    bool may_grow = request->growing || page_heap->provider->scarce;
    if (page_heap->large)
        return may_grow && page_heap->provider->operations->decommit ? 2 * request->size
                                                                     : request->size;
    size_t units = oa_min(page_heap->mapped_bytes / 4 / unit, REGION_GROWTH_LIMIT);
    return oa_max(units * unit, oa_round_up(request->size + request->alignment, unit));
}

static oa_status add_region(struct oa_page_heap *page_heap, size_t size, size_t alignment)
{
    struct oa_region *region;
    oa_status status =
        oa_region_map(page_heap->provider, page_heap, size,
                      oa_max(alignment, page_heap->provider->page_size), page_heap->large, &region);
    if (status == OA_OK) {
        page_heap->mapped_bytes += size;
        oa_list_append(&page_heap->regions, &region->in_page_heap);
        oa_provider_attach(page_heap->provider, OA_RANGE_REGION, region->base, region->size);
        add_free(page_heap, new_extent(page_heap, region, region->base, size), OA_EXTENT_CLEAN);
    }
    return status;
}

static oa_status grow(struct oa_page_heap *page_heap, const struct oa_extent_request *request)
{
    const struct oa_provider *provider = page_heap->provider;
    if (provider->single_region) {
        bool fits = page_heap->mapped_bytes == 0 && request->size <= provider->region_size;
        return fits ? add_region(page_heap, provider->region_size, 1) : OA_SPACE_FULL;
    }
    size_t generous = generous_region_size(page_heap, request);
    /* Idle regions have just proved too small, and the new one can do their work. */
    if (provider->keeps_regions)
        oa_page_heap_purge(page_heap, generous);
    oa_status status = add_region(page_heap, generous, page_heap->large ? request->alignment : 1);
    if (status != OA_OK && status != OA_DRIVER_ERROR && generous > request->size)
        status = add_region(page_heap, request->size, request->alignment);
    return status;
}

static oa_status find_free(struct oa_page_heap *page_heap, const struct oa_extent_request *request,
                           struct oa_extent **found)
{
    size_t size = request->size, alignment = request->alignment;
    *found = request->fresh ? NULL : oa_free_set_find(&page_heap->dirty, size, alignment, false);
    if (!*found)
        *found = oa_free_set_find(&page_heap->clean, size, alignment,
                                  page_heap->provider->keeps_regions);
    if (*found)
        return OA_OK;
    oa_status status = grow(page_heap, request);
    *found = oa_free_set_find(&page_heap->clean, size, alignment, true);
    if (*found)
        return OA_OK;
    return status == OA_OK ? OA_SPACE_FULL : status;
}

/* Takes SIZE bytes at OFFSET out of a free extent, and commits them if it is clean. */
static oa_status carve(struct oa_page_heap *page_heap, struct oa_extent *source, size_t offset,
                       size_t size, struct oa_extent **carved)
{
    enum oa_extent_state state = source->state;
    remove_free(page_heap, source);
    struct oa_extent *extent = source;
    if (offset > 0) {
        extent = split(page_heap, source, offset);
        add_free(page_heap, source, state);
    }
    if (extent->size > size)
        add_free(page_heap, split(page_heap, extent, size), state);
    *carved = extent;
    if (state == OA_EXTENT_DIRTY || !page_heap->provider->operations->commit)
        return OA_OK;
    /* Committing faults every page in, which takes long for a large block. */
    char *base = extent->base;
    oa_unlock(&page_heap->lock);
    oa_status status =
        page_heap->provider->operations->commit(page_heap->provider, base, size, OA_FOR_BLOCK);
    oa_lock(&page_heap->lock);
    if (status != OA_OK)
        make_clean(page_heap, extent, false);
    return status;
}

oa_status oa_page_heap_take(struct oa_page_heap *page_heap, const struct oa_extent_request *request,
                            struct oa_extent **extent, bool *zeroed)
{
    /* One record for a new region, and one for what is left on either side. */
    if (!reserve_records(page_heap, 3))
        return OA_OUT_OF_MEMORY;
    struct oa_extent *found;
    oa_status status = find_free(page_heap, request, &found);
    if (status != OA_OK)
        return status;
    *zeroed = found->state == OA_EXTENT_CLEAN && page_heap->provider->zeroes;
    return carve(page_heap, found, oa_gap_to_alignment(found->base, request->alignment),
                 request->size, extent);
}

static bool is_free(const struct oa_extent *extent)
{
    return extent && (extent->state == OA_EXTENT_CLEAN || extent->state == OA_EXTENT_DIRTY);
}

bool oa_page_heap_resize(struct oa_page_heap *page_heap, struct oa_extent *extent, size_t size,
                         bool retain)
{
    if (size == extent->size)
        return true;
    if (!reserve_records(page_heap, 1))
        return false;
    if (size < extent->size) {
        oa_page_heap_give(page_heap, split(page_heap, extent, size), retain);
        return true;
    }
    struct oa_extent *after = extent_after(extent), *piece;
    size_t missing = size - extent->size;
    /* A dirty piece in the way would hide the clean room behind it. */
    if (is_free(after) && after->state == OA_EXTENT_DIRTY && (after->size < missing || !retain)) {
        const struct oa_extent *beyond = extent_after(after);
        if (after->size + (is_free(beyond) ? beyond->size : 0) < missing)
            return false;
        remove_free(page_heap, after);
        make_clean(page_heap, after, true);
        after = extent_after(extent);
    }
    if (!is_free(after) || after->size < missing ||
        carve(page_heap, after, 0, missing, &piece) != OA_OK)
        return false;
    absorb(page_heap, extent, piece);
    return true;
}
