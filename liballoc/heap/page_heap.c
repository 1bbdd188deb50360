#include "heap/page_heap.h"

#include "machine/system.h"

/* How many of the newest dirty extents are tried as the start of a larger one. */
enum { STARTS_TRIED = 8 };

/* A smaller piece of a dirty extent is not worth a system call of its own. */
#define LEAST_PURGE (256 * OA_KIB)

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
    oa_free_set_init(&page_heap->clean[false]);
    oa_free_set_init(&page_heap->clean[true]);
}

void oa_page_heap_finish(struct oa_page_heap *page_heap)
{
    oa_page_heap_purge(page_heap, SIZE_MAX);
    OA_ASSERT(page_heap->taken_bytes == 0 && page_heap->mapped_bytes == 0);
    oa_records_release(&page_heap->spares);
    oa_metadata_free(page_heap->forecast);
}

static bool reserve_records(struct oa_page_heap *page_heap, unsigned count)
{
    return oa_records_reserve(&page_heap->spares, page_heap->shard, count);
}

/* ---- Free extents ---- */

static bool is_free(const struct oa_extent *extent)
{
    return extent && (extent->state == OA_EXTENT_CLEAN || extent->state == OA_EXTENT_DIRTY);
}

static bool is_idle(const struct oa_page_heap *page_heap, const struct oa_extent *extent)
{
    return page_heap->provider->keeps_regions && extent->size == extent->region->size;
}

OA_INLINE void add_free(struct oa_page_heap *page_heap, struct oa_extent *extent,
                        enum oa_extent_state state)
{
    OA_ASSERT(extent->state == OA_EXTENT_TAKEN && extent->region->page_heap == page_heap);
    extent->state = state;
    if (state == OA_EXTENT_DIRTY) {
        oa_free_set_add(&page_heap->dirty, extent, false);
        oa_list_append(&page_heap->dirty_by_age, &extent->by_age);
        page_heap->dirty_bytes += extent->size;
        return;
    }
    /* A gap that waits its turn may merge meanwhile, and a driver's regions are then fuller. Host
     * memory gains more from pages that are still in the CPU's caches. */
    oa_free_set_add(&page_heap->clean[extent->region->huge], extent,
                    page_heap->provider->keeps_regions);
    if (is_idle(page_heap, extent)) {
        oa_list_append(&page_heap->idle_by_age, &extent->by_age);
        page_heap->idle_bytes += extent->size;
    }
}

OA_INLINE void remove_free(struct oa_page_heap *page_heap, struct oa_extent *extent)
{
    OA_ASSERT(is_free(extent));
    if (extent->state == OA_EXTENT_DIRTY) {
        oa_free_set_remove(&page_heap->dirty, extent);
        oa_list_remove(&extent->by_age);
        page_heap->dirty_bytes -= extent->size;
    } else {
        oa_free_set_remove(&page_heap->clean[extent->region->huge], extent);
        if (is_idle(page_heap, extent)) {
            oa_list_remove(&extent->by_age);
            page_heap->idle_bytes -= extent->size;
        }
    }
    extent->state = OA_EXTENT_TAKEN;
}

/* Joins a taken extent with its neighbours in STATE. */
OA_INLINE struct oa_extent *merge(struct oa_page_heap *page_heap, struct oa_extent *extent,
                                  enum oa_extent_state state)
{
    struct oa_extent *before = oa_extent_before(extent), *after = oa_extent_after(extent);
    if (after && after->state == state) {
        remove_free(page_heap, after);
        oa_extent_join(&page_heap->spares, extent, after);
    }
    if (!before || before->state != state)
        return extent;
    remove_free(page_heap, before);
    oa_extent_join(&page_heap->spares, before, extent);
    return before;
}

/* ---- Regions ---- */

static oa_status add_region(struct oa_page_heap *page_heap, const struct oa_region_shape *shape,
                            struct oa_extent **whole)
{
    struct oa_region *region;
    oa_status status = oa_region_map(page_heap->provider, page_heap, shape, &region);
    if (status != OA_OK)
        return status;
    page_heap->mapped_bytes += region->size;
    oa_list_append(&page_heap->regions, &region->in_page_heap);
    *whole = oa_extent_create(&page_heap->spares, region, region->base, region->size);
    add_free(page_heap, *whole, OA_EXTENT_CLEAN);
    return OA_OK;
}

static void remove_region(struct oa_page_heap *page_heap, struct oa_extent *whole)
{
    struct oa_region *region = whole->region;
    OA_ASSERT(whole->base == region->base && whole->size == region->size);
    oa_extent_destroy(&page_heap->spares, whole);
    page_heap->mapped_bytes -= region->size;
    page_heap->remapped_regions -= region->remapped;
    oa_list_remove(&region->in_page_heap);
    oa_region_unmap(page_heap->provider, region);
}

/* Adds a region that holds the request at *OFFSET, with room to spare if that can be had. */
static oa_status grow(struct oa_page_heap *page_heap, const struct oa_extent_request *request,
                      struct oa_extent **whole, size_t *offset)
{
    const struct oa_provider *provider = page_heap->provider;
    struct oa_region_shape least = {request->size, request->alignment, page_heap->large,
                                    request->huge};
    if (provider->single_region) {
        if (page_heap->mapped_bytes > 0 || request->size > provider->region_size)
            return OA_SPACE_FULL;
        least = (struct oa_region_shape){.size = provider->region_size, .alignment = 1};
    }
    /* The kernel moves whole page tables, and huge pages, between like places in a huge page. */
    size_t lead = 0;
    if (request->remapped_from) {
        least.alignment = oa_max(least.alignment, oa_huge_page_size());
        lead = (uintptr_t)request->remapped_from % least.alignment;
        least.size += lead;
    }
    struct oa_region_shape generous =
        oa_region_generous_shape(provider, least, page_heap->mapped_bytes, request->growing);
    /* Idle regions have just proved too small, and the new one can do their work. */
    if (provider->keeps_regions)
        oa_page_heap_purge(page_heap, generous.size);
    oa_status status = add_region(page_heap, &generous, whole);
    if (status != OA_OK && status != OA_DRIVER_ERROR && generous.size > least.size)
        status = add_region(page_heap, &least, whole);
    if (status != OA_OK)
        return status;
    (*whole)->region->remapped = request->remapped_from != NULL;
    page_heap->remapped_regions += (*whole)->region->remapped;
    *offset = lead + oa_gap_to_alignment((*whole)->base + lead, request->alignment);
    /* A single region lies where it does, whatever the alignment. */
    return *offset + request->size <= (*whole)->size ? OA_OK : OA_SPACE_FULL;
}

/* ---- Giving back ---- */

static void make_clean(struct oa_page_heap *page_heap, struct oa_extent *extent, bool committed)
{
    struct oa_provider *provider = page_heap->provider;
    char *base = extent->base;
    size_t size = extent->size;
    extent = merge(page_heap, extent, OA_EXTENT_CLEAN);
    if (extent->size == extent->region->size && !provider->keeps_regions) {
        remove_region(page_heap, extent);
        return;
    }
    if (committed && provider->operations->decommit)
        provider->operations->decommit(provider, base, size);
    add_free(page_heap, extent, OA_EXTENT_CLEAN);
}

void oa_page_heap_give(struct oa_page_heap *page_heap, struct oa_extent *extent, bool retain)
{
    OA_ASSERT(extent->state == OA_EXTENT_TAKEN && page_heap->taken_bytes >= extent->size);
    page_heap->taken_bytes -= extent->size;
    if (retain && !page_heap->provider->keeps_regions)
        add_free(page_heap, merge(page_heap, extent, OA_EXTENT_DIRTY), OA_EXTENT_DIRTY);
    else
        make_clean(page_heap, extent, true);
}

/* Purges at least BYTES of a dirty extent, from its end, since requests are carved from the start.
 * What is left keeps its age. */
static void purge_extent(struct oa_page_heap *page_heap, struct oa_extent *extent, size_t bytes)
{
    const struct oa_provider *provider = page_heap->provider;
    bytes = oa_round_up(oa_max(bytes, LEAST_PURGE), provider->page_size);
    remove_free(page_heap, extent);
    if (bytes + LEAST_PURGE <= extent->size && provider->operations->decommit &&
        reserve_records(page_heap, 1)) {
        struct oa_extent *kept = extent;
        extent = oa_extent_split(&page_heap->spares, kept, kept->size - bytes);
        add_free(page_heap, kept, OA_EXTENT_DIRTY);
        oa_list_remove(&kept->by_age);
        oa_list_prepend(&page_heap->dirty_by_age, &kept->by_age);
    }
    make_clean(page_heap, extent, true);
}

void oa_page_heap_purge(struct oa_page_heap *page_heap, size_t bytes)
{
    size_t goal = page_heap->dirty_bytes - oa_min(bytes, page_heap->dirty_bytes);
    while (page_heap->dirty_bytes > goal)
        purge_extent(page_heap, OA_ITEM(page_heap->dirty_by_age.next, struct oa_extent, by_age),
                     page_heap->dirty_bytes - goal);
    goal = page_heap->idle_bytes - oa_min(bytes, page_heap->idle_bytes);
    while (page_heap->idle_bytes > goal) {
        struct oa_extent *oldest = OA_ITEM(page_heap->idle_by_age.next, struct oa_extent, by_age);
        remove_free(page_heap, oldest);
        remove_region(page_heap, oldest);
    }
}

/* ---- Carving ---- */

/* The free bytes from the start of EXTENT on, counted until there are WANTED. */
static size_t free_run(const struct oa_extent *extent, size_t wanted)
{
    size_t size = 0;
    for (; size < wanted && is_free(extent); extent = oa_extent_after(extent))
        size += extent->size;
    return size;
}

/* Takes SIZE bytes at OFFSET out of a free extent. */
OA_INLINE struct oa_extent *carve(struct oa_page_heap *page_heap, struct oa_extent *source,
                                  size_t offset, size_t size)
{
    enum oa_extent_state state = source->state;
    remove_free(page_heap, source);
    struct oa_extent *extent = source;
    if (offset > 0) {
        extent = oa_extent_split(&page_heap->spares, source, offset);
        add_free(page_heap, source, state);
    }
    if (extent->size > size)
        add_free(page_heap, oa_extent_split(&page_heap->spares, extent, size), state);
    page_heap->taken_bytes += size;
    return extent;
}

/* Takes the first SIZE bytes of a run of free extents, as one. */
static struct oa_extent *carve_run(struct oa_page_heap *page_heap, struct oa_extent *first,
                                   size_t size)
{
    struct oa_extent *extent = carve(page_heap, first, 0, oa_min(size, first->size));
    while (extent->size < size) {
        struct oa_extent *next = oa_extent_after(extent);
        next = carve(page_heap, next, 0, oa_min(size - extent->size, next->size));
        oa_extent_join(&page_heap->spares, extent, next);
    }
    return extent;
}

static void give_uncommitted(struct oa_page_heap *page_heap, struct oa_extent *extent)
{
    page_heap->taken_bytes -= extent->size;
    make_clean(page_heap, extent, false);
}

/* Makes a carved extent what the provider promises, or gives it back. *IS_CLEAN says whether its
 * pages are new, before and after. */
static oa_status commit(struct oa_page_heap *page_heap, struct oa_extent *extent, enum oa_use use,
                        bool *is_clean)
{
    struct oa_provider *provider = page_heap->provider;
    const struct oa_provider_operations *operations = provider->operations;
    if (*is_clean ? !operations->commit : !operations->reuse)
        return OA_OK;
    char *base = extent->base;
    size_t size = extent->size;
    /* Committing may fault every page in, which takes long for a large block. */
    oa_unlock(&page_heap->lock);
    if (!*is_clean && !operations->reuse(provider, base, size, use)) {
        operations->decommit(provider, base, size);
        *is_clean = true;
    }
    oa_status status =
        *is_clean && operations->commit ? operations->commit(provider, base, size, use) : OA_OK;
    oa_lock(&page_heap->lock);
    if (status != OA_OK)
        give_uncommitted(page_heap, extent);
    return status;
}

/* ---- Taking ---- */

static struct oa_extent *find_dirty(struct oa_page_heap *page_heap,
                                    const struct oa_extent_request *request)
{
    return request->fresh
               ? NULL
               : oa_free_set_find(&page_heap->dirty, request->size, request->alignment, false);
}

bool oa_page_heap_retains(struct oa_page_heap *page_heap, const struct oa_extent_request *request)
{
    return find_dirty(page_heap, request) != NULL;
}

/* A dirty extent that is too small for a block, but has the rest free behind it. Scratch arrays of
 * changing sizes thus fault in only what they lack. Pages that need a commit cannot be mixed. */
static struct oa_extent *find_dirty_start(struct oa_page_heap *page_heap,
                                          const struct oa_extent_request *request)
{
    if (request->fresh || request->use != OA_FOR_BLOCK || request->remapped_from ||
        page_heap->provider->operations->commit)
        return NULL;
    struct oa_extent *best = NULL;
    struct oa_list *head = &page_heap->dirty_by_age, *link = head->previous;
    for (unsigned tried = 0; link != head && tried < STARTS_TRIED; link = link->previous, tried++) {
        struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_age);
        bool has_the_pages = extent->region->huge == request->huge ||
                             (request->huge && extent->size >= request->size - request->size / 8);
        if (has_the_pages && (!best || extent->size > best->size) &&
            oa_gap_to_alignment(extent->base, request->alignment) == 0 &&
            free_run(extent, request->size) >= request->size)
            best = extent;
    }
    return best;
}

static struct oa_extent *find_clean(struct oa_page_heap *page_heap,
                                    const struct oa_extent_request *request, bool thorough)
{
    return oa_free_set_find(&page_heap->clean[request->huge], request->size, request->alignment,
                            thorough);
}

static oa_status carve_clean(struct oa_page_heap *page_heap,
                             const struct oa_extent_request *request, struct oa_extent **extent)
{
    struct oa_extent *found =
        request->remapped_from ? NULL
                               : find_clean(page_heap, request, page_heap->provider->keeps_regions);
    size_t offset = 0;
    oa_status status = found ? OA_OK : grow(page_heap, request, &found, &offset);
    if (status != OA_OK) {
        found = request->remapped_from ? NULL : find_clean(page_heap, request, true);
        if (!found)
            return status;
        offset = 0;
    }
    offset += oa_gap_to_alignment(found->base + offset, request->alignment);
    *extent = carve(page_heap, found, offset, request->size);
    return OA_OK;
}

oa_status oa_page_heap_take(struct oa_page_heap *page_heap, const struct oa_extent_request *request,
                            struct oa_extent **extent, bool *zeroed)
{
    OA_ASSERT(request->size > 0 && request->size % page_heap->provider->page_size == 0);
    /* Two records for what is left on either side, and one for a new region. */
    if (!reserve_records(page_heap, 3))
        return OA_OUT_OF_MEMORY;
    bool is_clean = false;
    oa_status status = OA_OK;
    struct oa_extent *found = find_dirty(page_heap, request);
    if (found) {
        *extent = carve(page_heap, found, oa_gap_to_alignment(found->base, request->alignment),
                        request->size);
    } else if ((found = find_dirty_start(page_heap, request))) {
        *extent = carve_run(page_heap, found, request->size);
    } else {
        status = carve_clean(page_heap, request, extent);
        is_clean = true;
    }
    if (status == OA_OK)
        status = commit(page_heap, *extent, request->use, &is_clean);
    *zeroed = is_clean && page_heap->provider->zeroes;
    return status;
}

/* ---- Resizing ---- */

/* Calls the provider's hook with the lock dropped. */
static oa_status lay_out(struct oa_page_heap *page_heap, char *base, size_t old_size, size_t size)
{
    struct oa_provider *provider = page_heap->provider;
    oa_unlock(&page_heap->lock);
    oa_status status = provider->operations->resize(provider, base, old_size, size);
    oa_lock(&page_heap->lock);
    return status;
}

/* Leaves one clean extent of at least SIZE bytes behind EXTENT, where that much is free. */
static void clean_run_behind(struct oa_page_heap *page_heap, const struct oa_extent *extent,
                             size_t size)
{
    for (struct oa_extent *next = oa_extent_after(extent);
         next->state == OA_EXTENT_DIRTY || next->size < size; next = oa_extent_after(extent)) {
        struct oa_extent *dirty = next->state == OA_EXTENT_DIRTY ? next : oa_extent_after(next);
        remove_free(page_heap, dirty);
        make_clean(page_heap, dirty, true);
    }
}

static bool extend(struct oa_page_heap *page_heap, struct oa_extent *extent, size_t missing,
                   bool retain)
{
    const struct oa_provider_operations *operations = page_heap->provider->operations;
    const struct oa_extent *next = oa_extent_after(extent);
    if (free_run(next, missing) < missing)
        return false;
    if (!retain || (next->size < missing && operations->commit && !operations->resize))
        clean_run_behind(page_heap, extent, missing);
    struct oa_extent *gain = oa_extent_after(extent);
    bool is_clean = gain->state == OA_EXTENT_CLEAN;
    gain = carve_run(page_heap, gain, missing);
    if (!operations->resize) {
        if (commit(page_heap, gain, OA_FOR_BLOCK, &is_clean) != OA_OK)
            return false;
    } else if (lay_out(page_heap, extent->base, extent->size, extent->size + missing) != OA_OK) {
        oa_page_heap_give(page_heap, gain, false);
        return false;
    }
    oa_extent_join(&page_heap->spares, extent, gain);
    return true;
}

bool oa_page_heap_resize(struct oa_page_heap *page_heap, struct oa_extent *extent, size_t size,
                         bool retain)
{
    size_t old_size = extent->size;
    if (size == old_size)
        return true;
    if (!reserve_records(page_heap, 1))
        return false;
    if (size > old_size)
        return extend(page_heap, extent, size - old_size, retain);
    oa_page_heap_give(page_heap, oa_extent_split(&page_heap->spares, extent, size), retain);
    if (page_heap->provider->operations->resize)
        lay_out(page_heap, extent->base, old_size, size);
    return true;
}
