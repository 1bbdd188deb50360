#include "heap/store.h"

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "heap/pinning.h"
#include "heap/region.h"

/* Regions grow with their store, up to this multiple of the provider's region_size. */
enum { REGION_GROWTH_LIMIT = 16 };

/* Large blocks share the regions that are kept. A new one adds this part of the store: more would
 * lie unused at the peak, and less would leave more ends of regions that fit nothing. */
enum { KEPT_GROWTH_DIVISOR = 16 };
#define KEPT_GROWTH_LIMIT (512 * OA_MIB)

void oa_store_init(struct oa_store *store, struct oa_provider *provider, unsigned shard, bool large)
{
    oa_mutex_init(&store->lock);
    store->provider = provider;
    store->shard = shard;
    store->large = large;
    oa_list_init(&store->dirty_by_age);
    oa_list_init(&store->idle_by_age);
    oa_list_init(&store->regions);
    oa_free_set_init(&store->dirty);
    oa_free_set_init(&store->clean);
}

void oa_store_finish(struct oa_store *store)
{
    oa_store_purge(store, SIZE_MAX);
    while (store->spare_count > 0)
        oa_metadata_free(store->spare_records[--store->spare_count]);
}

/* ---- Records ---- */

/* Called before any change, so that none can fail half done. */
static bool reserve_records(struct oa_store *store, unsigned count)
{
    while (store->spare_count < count) {
        struct oa_extent *record = oa_metadata_alloc(store->shard, sizeof *record);
        if (!record)
            return false;
        store->spare_records[store->spare_count++] = record;
    }
    return true;
}

static void set_ends(const struct oa_extent *extent, struct oa_extent *entry)
{
    oa_page_map_set(extent->base, OA_MAP_PAGE, entry);
    oa_page_map_set(extent->base + extent->size - OA_MAP_PAGE, OA_MAP_PAGE, entry);
}

static struct oa_extent *new_extent(struct oa_store *store, struct oa_region *region, char *base,
                                    size_t size)
{
    struct oa_extent *extent = store->spare_records[--store->spare_count];
    extent->base = base;
    extent->size = size;
    extent->region = region;
    extent->state = OA_EXTENT_TAKEN;
    set_ends(extent, extent);
    return extent;
}

static void drop_extent(struct oa_store *store, struct oa_extent *extent)
{
    set_ends(extent, NULL);
    if (store->spare_count < OA_COUNT(store->spare_records))
        store->spare_records[store->spare_count++] = extent;
    else
        oa_metadata_free(extent);
}

/* Cuts EXTENT down to SIZE and returns the rest. */
static struct oa_extent *split(struct oa_store *store, struct oa_extent *extent, size_t size)
{
    struct oa_extent *rest =
        new_extent(store, extent->region, extent->base + size, extent->size - size);
    extent->size = size;
    set_ends(extent, extent);
    return rest;
}

/* Extends EXTENT over the one that follows it. */
static void absorb(struct oa_store *store, struct oa_extent *extent, struct oa_extent *next)
{
    size_t size = extent->size + next->size;
    drop_extent(store, next);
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

static bool is_idle(const struct oa_store *store, const struct oa_extent *extent)
{
    return store->provider->keeps_regions && extent->size == extent->region->size;
}

static void add_free(struct oa_store *store, struct oa_extent *extent, enum oa_extent_state state)
{
    extent->state = state;
    /* A gap that waits its turn may merge meanwhile, and a driver's regions are then fuller. Host
     * memory gains more from pages that are still in the CPU's caches. */
    oa_free_set_add(state == OA_EXTENT_DIRTY ? &store->dirty : &store->clean, extent,
                    store->provider->keeps_regions);
    if (state == OA_EXTENT_DIRTY) {
        oa_list_append(&store->dirty_by_age, &extent->by_age);
        store->dirty_bytes += extent->size;
    } else if (is_idle(store, extent)) {
        oa_list_append(&store->idle_by_age, &extent->by_age);
        store->idle_bytes += extent->size;
    }
}

static void remove_free(struct oa_store *store, struct oa_extent *extent)
{
    oa_free_set_remove(extent->state == OA_EXTENT_DIRTY ? &store->dirty : &store->clean, extent);
    if (extent->state == OA_EXTENT_DIRTY) {
        oa_list_remove(&extent->by_age);
        store->dirty_bytes -= extent->size;
    } else if (is_idle(store, extent)) {
        oa_list_remove(&extent->by_age);
        store->idle_bytes -= extent->size;
    }
    extent->state = OA_EXTENT_TAKEN;
}

/* Joins a taken extent with its neighbours in STATE. */
static struct oa_extent *merge(struct oa_store *store, struct oa_extent *extent,
                               enum oa_extent_state state)
{
    struct oa_extent *before = extent_before(extent), *after = extent_after(extent);
    if (after && after->state == state) {
        remove_free(store, after);
        absorb(store, extent, after);
    }
    if (!before || before->state != state)
        return extent;
    remove_free(store, before);
    absorb(store, before, extent);
    return before;
}

static void remove_region(struct oa_store *store, struct oa_extent *whole)
{
    struct oa_region *region = whole->region;
    drop_extent(store, whole);
    store->mapped_bytes -= region->size;
    oa_list_remove(&region->in_store);
    oa_pinning_remove_region(store->provider, region);
    oa_region_unmap(store->provider, region);
}

static void make_clean(struct oa_store *store, struct oa_extent *extent, bool committed)
{
    char *base = extent->base;
    size_t size = extent->size;
    extent = merge(store, extent, OA_EXTENT_CLEAN);
    if (extent->size == extent->region->size && !store->provider->keeps_regions) {
        remove_region(store, extent);
        return;
    }
    if (committed && store->provider->operations->decommit)
        store->provider->operations->decommit(store->provider, base, size);
    add_free(store, extent, OA_EXTENT_CLEAN);
}

void oa_store_give(struct oa_store *store, struct oa_extent *extent, bool retain)
{
    if (retain && !store->provider->keeps_regions)
        add_free(store, merge(store, extent, OA_EXTENT_DIRTY), OA_EXTENT_DIRTY);
    else
        make_clean(store, extent, true);
}

void oa_store_purge(struct oa_store *store, size_t bytes)
{
    size_t goal = store->dirty_bytes - oa_min(bytes, store->dirty_bytes);
    while (store->dirty_bytes > goal) {
        struct oa_extent *oldest = OA_ITEM(store->dirty_by_age.next, struct oa_extent, by_age);
        remove_free(store, oldest);
        make_clean(store, oldest, true);
    }
    goal = store->idle_bytes - oa_min(bytes, store->idle_bytes);
    while (store->idle_bytes > goal) {
        struct oa_extent *oldest = OA_ITEM(store->idle_by_age.next, struct oa_extent, by_age);
        remove_free(store, oldest);
        remove_region(store, oldest);
    }
}

/* ---- Taking ---- */

static size_t generous_region_size(const struct oa_store *store,
                                   const struct oa_extent_request *request)
{
    size_t unit = store->provider->region_size;
    if (store->large && store->provider->keeps_regions) {
        size_t share = oa_min(store->mapped_bytes / KEPT_GROWTH_DIVISOR, KEPT_GROWTH_LIMIT);
        return oa_round_up(oa_max(request->size, share), unit);
    }
    /* A scarce tier may not hold a block twice, so there it can grow only where it lies. */
    bool may_grow = request->growing || store->provider->scarce;
    if (store->large)
        return may_grow && store->provider->operations->decommit ? 2 * request->size
                                                                 : request->size;
    size_t units = oa_min(store->mapped_bytes / 4 / unit, REGION_GROWTH_LIMIT);
    return oa_max(units * unit, oa_round_up(request->size + request->alignment, unit));
}

static oa_status add_region(struct oa_store *store, size_t size, size_t alignment)
{
    struct oa_region *region;
    oa_status status =
        oa_region_map(store->provider, store, size, oa_max(alignment, store->provider->page_size),
                      store->large, &region);
    if (status == OA_OK) {
        store->mapped_bytes += size;
        oa_list_append(&store->regions, &region->in_store);
        oa_pinning_add_region(store->provider, region);
        add_free(store, new_extent(store, region, region->base, size), OA_EXTENT_CLEAN);
    }
    return status;
}

static oa_status grow(struct oa_store *store, const struct oa_extent_request *request)
{
    const struct oa_provider *provider = store->provider;
    if (provider->single_region) {
        bool fits = store->mapped_bytes == 0 && request->size <= provider->region_size;
        return fits ? add_region(store, provider->region_size, 1) : OA_SPACE_FULL;
    }
    size_t generous = generous_region_size(store, request);
    /* Idle regions have just proved too small, and the new one can do their work. */
    if (provider->keeps_regions)
        oa_store_purge(store, generous);
    oa_status status = add_region(store, generous, store->large ? request->alignment : 1);
    if (status != OA_OK && status != OA_DRIVER_ERROR && generous > request->size)
        status = add_region(store, request->size, request->alignment);
    return status;
}

static oa_status find_free(struct oa_store *store, const struct oa_extent_request *request,
                           struct oa_extent **found)
{
    size_t size = request->size, alignment = request->alignment;
    *found = request->fresh ? NULL : oa_free_set_find(&store->dirty, size, alignment, false);
    if (!*found)
        *found = oa_free_set_find(&store->clean, size, alignment, store->provider->keeps_regions);
    if (*found)
        return OA_OK;
    oa_status status = grow(store, request);
    *found = oa_free_set_find(&store->clean, size, alignment, true);
    if (*found)
        return OA_OK;
    return status == OA_OK ? OA_SPACE_FULL : status;
}

/* Takes SIZE bytes at OFFSET out of a free extent, and commits them if it is clean. */
static oa_status carve(struct oa_store *store, struct oa_extent *source, size_t offset, size_t size,
                       struct oa_extent **carved)
{
    enum oa_extent_state state = source->state;
    remove_free(store, source);
    struct oa_extent *extent = source;
    if (offset > 0) {
        extent = split(store, source, offset);
        add_free(store, source, state);
    }
    if (extent->size > size)
        add_free(store, split(store, extent, size), state);
    *carved = extent;
    if (state == OA_EXTENT_DIRTY || !store->provider->operations->commit)
        return OA_OK;
    /* Committing faults every page in, which takes long for a large block. */
    char *base = extent->base;
    oa_unlock(&store->lock);
    oa_status status = store->provider->operations->commit(store->provider, base, size);
    oa_lock(&store->lock);
    if (status != OA_OK)
        make_clean(store, extent, false);
    return status;
}

oa_status oa_store_take(struct oa_store *store, const struct oa_extent_request *request,
                        struct oa_extent **extent, bool *zeroed)
{
    /* One record for a new region, and one for what is left on either side. */
    if (!reserve_records(store, 3))
        return OA_OUT_OF_MEMORY;
    struct oa_extent *found;
    oa_status status = find_free(store, request, &found);
    if (status != OA_OK)
        return status;
    *zeroed = found->state == OA_EXTENT_CLEAN && store->provider->zeroes;
    return carve(store, found, oa_gap_to_alignment(found->base, request->alignment), request->size,
                 extent);
}

static bool is_free(const struct oa_extent *extent)
{
    return extent && (extent->state == OA_EXTENT_CLEAN || extent->state == OA_EXTENT_DIRTY);
}

bool oa_store_resize(struct oa_store *store, struct oa_extent *extent, size_t size, bool retain)
{
    if (size == extent->size)
        return true;
    if (!reserve_records(store, 1))
        return false;
    if (size < extent->size) {
        oa_store_give(store, split(store, extent, size), retain);
        return true;
    }
    struct oa_extent *after = extent_after(extent), *piece;
    size_t missing = size - extent->size;
    /* A dirty piece in the way would hide the clean room behind it. */
    if (is_free(after) && after->state == OA_EXTENT_DIRTY && (after->size < missing || !retain)) {
        const struct oa_extent *beyond = extent_after(after);
        if (after->size + (is_free(beyond) ? beyond->size : 0) < missing)
            return false;
        remove_free(store, after);
        make_clean(store, after, true);
        after = extent_after(extent);
    }
    if (!is_free(after) || after->size < missing ||
        carve(store, after, 0, missing, &piece) != OA_OK)
        return false;
    absorb(store, extent, piece);
    return true;
}
