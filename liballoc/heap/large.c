#include "heap/large.h"

#include <string.h>

#include "heap/forecast.h"
#include "heap/pressure.h"
#include "machine/numa.h"
#include "machine/remap.h"
#include "machine/residency.h"
#include "machine/system.h"

/* A smaller block is copied when it must move: that is quicker than the system calls. */
#define REMAP_FROM (512 * OA_KIB)

/* Each remapped block adds to the process's mappings, of which the kernel allows only so many. So a
 * block is remapped only if it has this many bytes for each that already has been. */
#define BYTES_PER_REMAPPED (64 * OA_KIB)

/* With several nodes, a huge page at the edge of a thread's part may lie on its neighbour's node.
 */
enum { HUGE_PAGES_TO_SHARE = 16 };

/* ---- What kind of memory it is ---- */

/* Whether it matters that the block's own threads touch its pages first. */
static bool needs_first_touch(const struct oa_provider *provider, size_t size)
{
    return size >= provider->fresh_from && oa_provider_is_lazy(provider) &&
           !oa_retention_keeps_all();
}

/* Such blocks come from page heaps whose retained pages all lie on one node. */
static bool keeps_to_a_node(const struct oa_page_heap *page_heap)
{
    return page_heap->large && oa_backend_follows_first_touch(page_heap->provider) &&
           !oa_retention_keeps_all();
}

static bool may_share_pages(const struct oa_provider *provider, size_t size)
{
    return size < provider->fresh_from ||
           (oa_provider_is_lazy(provider) && oa_retention_keeps_all());
}

static bool may_retain(const struct oa_provider *provider, size_t size)
{
    return may_share_pages(provider, size) && size <= oa_retention_limit();
}

static bool may_guess_huge_pages(const struct oa_provider *provider, size_t size)
{
    size_t least = oa_backend_follows_first_touch(provider) ? HUGE_PAGES_TO_SHARE : 1;
    return size >= OA_LARGE_MIN && oa_provider_is_lazy(provider) &&
           size >= least * oa_huge_page_size() && oa_huge_page_use() == OA_HUGE_PAGES_AUTO;
}

/* ---- Taking ---- */

/* Arrays that all started on a page boundary would fall into the same few sets of the CPU's caches.
 * So each starts at another cache line of its first page, as far as its alignment allows. */
static size_t next_stagger(const struct oa_provider *provider, size_t alignment)
{
    /* It is odd, so all places have their turn, and keeps any few blocks in a row far apart. */
    enum { STRIDE = 39 };
    /* The thread's, so that it goes on from one kind of memory to another. */
    static OA_THREAD_LOCAL unsigned blocks;
    if (!provider->movable || provider->spread)
        return 0;
    return (size_t)(++blocks * STRIDE) * oa_max(alignment, OA_CACHE_LINE) % OA_MAP_PAGE;
}

static size_t extent_size(const struct oa_page_heap *page_heap, size_t offset, size_t size)
{
    return oa_round_up(offset + size, page_heap->provider->page_size);
}

static bool is_placed(const struct oa_provider *provider, const void *unused)
{
    (void)unused;
    return provider->scarce && !provider->pinned && !provider->keeps_regions;
}

/* A lazy block is never refused, so it would miss its tier for memory that is only retained there.
 * The caller holds no lock. */
static void make_room(struct oa_provider *provider, size_t size)
{
    if (provider->operations->shortfall && provider->operations->shortfall(provider, size) > 0)
        oa_page_heaps_purge_if(is_placed, NULL);
}

/* For an extent that its central list has adopted. */
static void make_block(struct oa_extent *extent, size_t size, uint32_t site)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    extent->requested = size;
    atomic_init(&extent->info.site, site);
    extent->has_habit = extent->was_fresh = false;
    extent->state = OA_EXTENT_BLOCK;
    page_heap->block_count++;
    page_heap->block_bytes += extent->size;
}

/* Takes an extent and makes it a block of SIZE bytes at OFFSET. Drops the lock for a while. */
static oa_status take(struct oa_central *central, struct oa_extent_request *request, size_t offset,
                      size_t size, struct oa_extent **block, bool *zeroed)
{
    struct oa_page_heap *page_heap = central->page_heap;
    request->use = OA_FOR_BLOCK;
    request->size = extent_size(page_heap, offset, size);
    if (page_heap->provider->operations->shortfall && !oa_page_heap_retains(page_heap, request)) {
        oa_page_heap_unlock(page_heap);
        make_room(page_heap->provider, request->size);
        oa_page_heap_lock(page_heap);
    }
    oa_status status = oa_page_heap_take(page_heap, request, block, zeroed);
    if (status != OA_OK)
        return status;
    (*block)->offset = (uint16_t)offset;
    oa_central_adopt(central, *block);
    make_block(*block, size, 0);
    (*block)->was_fresh = *zeroed;
    return OA_OK;
}

void oa_large_from_slab(struct oa_extent *slab, const struct oa_block_info *info)
{
    struct oa_page_heap *page_heap = slab->central->page_heap;
    size_t size = info ? oa_info_size(info) : slab->block_size;
    /* Relaxed: the caller holds the block. */
    uint32_t site =
        slab->heap->observer ? atomic_load_explicit(&info->site, memory_order_relaxed) : 0;
    OA_ASSERT(slab->block_count == 1 && slab->free_count == 0);
    oa_page_heap_lock(page_heap);
    oa_central_dissolve_slab(slab);
    make_block(slab, size, site);
    oa_page_heap_unlock(page_heap);
}

/* Blocks that need their own first touch are all served by the page heap of the thread's node. */
static struct oa_central *central_for(struct oa_central *usual, size_t size)
{
    const struct oa_page_heap *page_heap = usual->page_heap;
    if (needs_first_touch(page_heap->provider, size))
        return oa_central_for(usual->heap, page_heap->shard, oa_max(size, OA_LARGE_MIN));
    return size < OA_LARGE_MIN || page_heap->large
               ? usual
               : oa_central_for(usual->heap, page_heap->shard, size);
}

/* Writing zeros to retained pages is quicker than faulting them in again, but only those that are
 * resident anyway may be written. */
static bool clear_lazily(const struct oa_extent *extent)
{
    if (!oa_provider_is_lazy(extent->central->page_heap->provider) || oa_retention_keeps_all() ||
        oa_sample_density(extent->base, extent->size) == OA_DENSE)
        return false;
    oa_discard_pages(extent->base, extent->size);
    return true;
}

oa_status oa_large_alloc(struct oa_central *central, const struct oa_large_request *request,
                         void **block, bool *zeroed)
{
    size_t size = request->size;
    if (!(central = central_for(central, size)))
        return OA_OUT_OF_MEMORY;
    struct oa_page_heap *page_heap = central->page_heap;
    const struct oa_provider *provider = page_heap->provider;
    struct oa_extent_request wanted = {.alignment = request->alignment,
                                       .fresh = !may_share_pages(provider, size),
                                       .growing = request->growing};
    bool guesses_node = needs_first_touch(provider, size) && !request->wants_zeros;
    bool guesses_density = may_guess_huge_pages(provider, size);
    uint8_t habit = 0;

    oa_page_heap_lock(page_heap);
    bool has_habit = (guesses_node || guesses_density) &&
                     oa_forecast_find(page_heap, request->caller, size, &habit);
    if (has_habit && guesses_node)
        wanted.fresh = !oa_forecast_is_local(page_heap, habit);
    wanted.huge = has_habit && guesses_density && oa_forecast_is_dense(page_heap, habit);

    struct oa_extent *extent;
    size_t offset = next_stagger(provider, request->alignment);
    oa_status status = take(central, &wanted, offset, size, &extent, zeroed);
    /* The stagger may have cost the one page that was too many. */
    if (status == OA_LOCK_LIMIT && extent_size(page_heap, 0, size) < wanted.size)
        status = take(central, &wanted, 0, size, &extent, zeroed);
    if (status == OA_OK) {
        extent->has_habit = has_habit;
        extent->habit = habit;
        if (has_habit && guesses_density && *zeroed)
            oa_forecast_watch_density(page_heap, extent);
        *block = oa_large_start(extent);
    }
    oa_page_heap_unlock(page_heap);

    if (status == OA_OK && request->wants_zeros && !*zeroed)
        *zeroed = clear_lazily(extent);
    return status;
}

/* ---- Freeing ---- */

/* Lets the provider see where the pages of a block lay, and gives whether it would keep them. */
static bool provider_keeps(const struct oa_extent *extent)
{
    struct oa_provider *provider = extent->central->page_heap->provider;
    if (extent->moved)
        return false;
    return !provider->operations->release ||
           provider->operations->release(provider, extent->base, extent->size);
}

static void give(struct oa_extent *extent, bool retain)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    const struct oa_provider *provider = page_heap->provider;
    if (extent->has_habit)
        oa_forecast_learn_density(page_heap, extent);
    if (keeps_to_a_node(page_heap))
        retain = retain && extent->has_habit && extent->size <= oa_retention_limit() &&
                 oa_forecast_learn_locality(page_heap, extent);
    else
        retain = retain && may_retain(provider, extent->requested);
    if (extent->moved)
        oa_numa_forget_policy(extent->base, extent->size);
    page_heap->block_count--;
    page_heap->block_bytes -= extent->size;
    oa_central_release(extent, retain);
}

void oa_large_release(struct oa_extent *extent)
{
    give(extent, provider_keeps(extent));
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

bool oa_large_free(struct oa_extent *extent)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    /* The provider's hook makes system calls, and may print. */
    bool asks_provider = page_heap->provider->operations->release != NULL;
    if (asks_provider && !oa_large_set_live(extent, false))
        return false;
    bool retain = !asks_provider || provider_keeps(extent);
    oa_page_heap_lock(page_heap);
    bool live = asks_provider || extent->state == OA_EXTENT_BLOCK;
    if (live)
        give(extent, retain);
    oa_page_heap_unlock(page_heap);
    return live;
}

/* ---- Resizing ---- */

static bool resize_in_place(struct oa_extent *extent, size_t size)
{
    struct oa_page_heap *page_heap = extent->central->page_heap;
    struct oa_provider *provider = page_heap->provider;
    size_t rounded = extent_size(page_heap, extent->offset, size), old = extent->size;
    if (rounded == old && !extent->heap->observer) {
        extent->requested = size;
        return true;
    }
    if (rounded > old)
        make_room(provider, rounded - old);
    size_t larger = oa_max(old, rounded);
    oa_page_heap_lock(page_heap);
    if (rounded < old)
        oa_provider_detach(provider, OA_RANGE_EXTENT, extent->base);
    oa_central_count(extent, -1);
    bool resized = oa_page_heap_resize(page_heap, extent, rounded,
                                       !keeps_to_a_node(page_heap) && may_retain(provider, larger));
    oa_central_count(extent, 1);
    oa_provider_attach(provider, OA_RANGE_EXTENT, extent->base, extent->size);
    if (resized)
        extent->requested = size;
    page_heap->block_bytes += extent->size - old;
    oa_page_heap_unlock(page_heap);
    if (rounded < old)
        oa_pressure_note_release(extent->heap->backend);
    return resized;
}

/* Takes a larger extent for a block, and moves its pages there. */
static void *relocate(struct oa_extent *old, size_t size, size_t alignment)
{
    struct oa_central *central = central_for(old->central, size);
    if (!central)
        return NULL;
    struct oa_page_heap *page_heap = central->page_heap;
    struct oa_extent_request wanted = {.alignment = alignment,
                                       .fresh = !may_share_pages(page_heap->provider, size),
                                       .growing = true,
                                       .huge = old->region->huge};
    struct oa_extent *extent;
    bool is_fresh;
    oa_page_heap_lock(page_heap);
    if (page_heap->remapped_regions < old->size / BYTES_PER_REMAPPED)
        wanted.remapped_from = old->base;
    oa_status status = take(central, &wanted, old->offset, size, &extent, &is_fresh);
    oa_page_heap_unlock(page_heap);
    if (status != OA_OK)
        return NULL;

    /* Retained pages are written sooner than fresh ones are faulted in for the rest of the block.
     */
    if (!is_fresh)
        memcpy(oa_large_start(extent), oa_large_start(old), oa_large_usable_size(old));
    else if (wanted.remapped_from && extent->region->remapped)
        oa_remap_pages(extent->base, old->base, old->size);
    else
        oa_copy_and_discard_pages(extent->base, old->base, old->size);
    memcpy(&extent->info, &old->info, sizeof extent->info);

    page_heap = old->central->page_heap;
    bool retain = !is_fresh && provider_keeps(old);
    oa_page_heap_lock(page_heap);
    give(old, retain);
    oa_page_heap_unlock(page_heap);
    return oa_large_start(extent);
}

void *oa_large_resize(struct oa_extent *extent, size_t size, size_t alignment)
{
    const struct oa_page_heap *page_heap = extent->central->page_heap;
    const struct oa_provider *provider = page_heap->provider;
    size_t rounded = extent_size(page_heap, extent->offset, size);
    if (rounded != extent->size && extent->moved)
        return NULL;
    /* A block that outgrows its thread's page heap leaves it. */
    bool grows = rounded > extent->size, is_large = size >= OA_LARGE_MIN;
    bool may_stay = !grows || !is_large || page_heap->large || provider->single_region;
    if (may_stay && resize_in_place(extent, size))
        return oa_large_start(extent);
    bool may_remap = grows && is_large && extent->size >= REMAP_FROM &&
                     oa_provider_is_lazy(provider) && !oa_retention_keeps_all();
    return may_remap ? relocate(extent, size, alignment) : NULL;
}
