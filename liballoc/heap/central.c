#include "heap/central.h"

#include "heap/page_map.h"
#include "heap/pressure.h"

/* A destroyed allocator's live memory goes back to the system, unless it is less than this. */
#define WORTH_PURGING OA_MIB

/* The arrays of one loop are often allocated one after another, and do better a few lines apart. */
enum { LEAST_COLOUR_STEP = 5 };

enum { FEW_SLABS = 16 };

/* ---- Finding ---- */

/* A heap's central lists are read with acquire and extended with release, so that each is complete
 * when it is seen. */
static struct oa_central *first_central(struct oa_heap *heap)
{
    return atomic_load_explicit(&heap->centrals, memory_order_acquire);
}

static struct oa_central *find_central(struct oa_heap *heap, const struct oa_page_heap *page_heap)
{
    struct oa_central *central = first_central(heap);
    while (central && central->page_heap != page_heap)
        central = central->next;
    return central;
}

struct oa_central *oa_central_for(struct oa_heap *heap, unsigned shard, size_t size)
{
    struct oa_page_heap *page_heap = oa_backend_page_heap(heap->backend, shard, size);
    struct oa_central *central = page_heap ? find_central(heap, page_heap) : NULL;
    if (central || !page_heap)
        return central;
    oa_page_heap_lock(page_heap);
    central = find_central(heap, page_heap);
    if (!central && (central = oa_metadata_alloc(shard, sizeof *central))) {
        central->heap = heap;
        central->page_heap = page_heap;
        oa_list_init(&central->extents);
        for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++)
            oa_list_init(&central->with_room[size_class]);
        do
            central->next = first_central(heap);
        while (!atomic_compare_exchange_weak_explicit(&heap->centrals, &central->next, central,
                                                      memory_order_release, memory_order_relaxed));
    }
    oa_page_heap_unlock(page_heap);
    return central;
}

/* ---- Extents ---- */

void oa_central_count(const struct oa_extent *extent, int sign)
{
    /* Relaxed: the lock orders the writers, and a reader wants only an estimate. */
    atomic_size_t *bytes = &extent->central->kept_bytes;
    size_t kept = extent->size - oa_min((size_t)extent->yielded_pages * OA_MAP_PAGE, extent->size);
    size_t before = atomic_load_explicit(bytes, memory_order_relaxed);
    atomic_store_explicit(bytes, sign < 0 ? before - kept : before + kept, memory_order_relaxed);
}

void oa_central_adopt(struct oa_central *central, struct oa_extent *extent)
{
    extent->central = central;
    extent->heap = central->heap;
    atomic_init(&extent->moved, false);
    atomic_init(&extent->yielded_pages, 0);
    oa_central_count(extent, 1);
    oa_list_append(&central->extents, &extent->by_age);
    oa_provider_attach(central->page_heap->provider, OA_RANGE_EXTENT, extent->base, extent->size);
}

void oa_central_release(struct oa_extent *extent, bool retain)
{
    struct oa_central *central = extent->central;
    OA_ASSERT(oa_holds(OA_RANK_PAGE_HEAP));
    oa_list_remove(&extent->by_age);
    oa_provider_detach(central->page_heap->provider, OA_RANGE_EXTENT, extent->base);
    oa_central_count(extent, -1);
    extent->state = OA_EXTENT_TAKEN;
    oa_page_heap_give(central->page_heap, extent, retain && !extent->moved);
    oa_pressure_note_release(central->heap->backend);
}

static oa_status add_slab(struct oa_central *central, unsigned size_class, bool smallest)
{
    /* For the next slab of a staggered class. It is the thread's and not the heap's, since arrays
     * that are used together may each have an allocator of their own, as under a plan. */
    static OA_THREAD_LOCAL unsigned colour;
    struct oa_page_heap *page_heap = central->page_heap;
    unsigned existing = smallest ? 0 : central->slab_counts[size_class];
    struct oa_extent_request request = {
        .size = oa_slab_size(size_class, existing, page_heap->provider->page_size),
        .alignment = 1,
        .use = OA_FOR_SLAB};
    struct oa_extent *slab;
    bool zeroed;
    oa_status status = oa_page_heap_take(page_heap, &request, &slab, &zeroed);
    if (status != OA_OK)
        return status;
    if (!oa_slab_format(slab, central->heap, size_class, colour, page_heap->shard)) {
        oa_page_heap_give(page_heap, slab, true);
        return OA_OUT_OF_MEMORY;
    }
    if (size_class >= OA_FIRST_STAGGERED_CLASS)
        colour += (unsigned)oa_max(slab->block_count, LEAST_COLOUR_STEP);
    oa_central_adopt(central, slab);
    central->slab_counts[size_class]++;
    oa_list_prepend(&central->with_room[size_class], &slab->by_size);
    return OA_OK;
}

void oa_central_dissolve_slab(struct oa_extent *slab)
{
    if (slab->free_count > 0)
        oa_list_remove(&slab->by_size);
    slab->central->slab_counts[slab->size_class]--;
    slab->central->page_heap->lent_bytes -=
        (size_t)(slab->block_count - slab->free_count) * slab->block_size;
    oa_slab_dissolve(slab);
}

static void release_slab(struct oa_extent *slab)
{
    oa_central_dissolve_slab(slab);
    oa_central_release(slab, true);
}

/* ---- Blocks of a size class ---- */

static size_t take_from_slabs(struct oa_central *central, unsigned size_class, size_t count,
                              struct oa_link **list)
{
    struct oa_list *with_room = &central->with_room[size_class];
    size_t taken = 0;
    OA_LIST_EACH (link, with_room) {
        struct oa_extent *slab = OA_ITEM(link, struct oa_extent, by_size);
        taken += oa_slab_take(slab, count - taken, list);
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
        if (slab->free_count == 0)
            oa_list_remove(link);
        if (taken == count)
            break;
    }
    central->page_heap->lent_bytes += taken * oa_class_size(size_class);
    return taken;
}

static size_t take_from_any_shard(struct oa_heap *heap, unsigned size_class, size_t count,
                                  struct oa_link **list)
{
    size_t taken = 0;
    for (struct oa_central *central = first_central(heap); central && taken == 0;
         central = central->next) {
        oa_page_heap_lock(central->page_heap);
        taken = take_from_slabs(central, size_class, count, list);
        oa_page_heap_unlock(central->page_heap);
    }
    return taken;
}

oa_status oa_central_take(struct oa_central *central, unsigned size_class, enum oa_effort effort,
                          size_t *count, struct oa_link **list)
{
    size_t wanted = *count;
    if (effort != OA_EFFORT_USUAL) {
        *count = take_from_any_shard(central->heap, size_class, wanted, list);
        if (*count > 0 || effort == OA_EFFORT_EXISTING)
            return *count > 0 ? OA_OK : OA_SPACE_FULL;
    }
    oa_status status = OA_OK;
    oa_page_heap_lock(central->page_heap);
    if (oa_list_is_empty(&central->with_room[size_class]))
        status = add_slab(central, size_class, effort == OA_EFFORT_FRUGAL);
    *count = take_from_slabs(central, size_class, wanted, list);
    oa_page_heap_unlock(central->page_heap);
    return *count > 0 ? OA_OK : status;
}

size_t oa_central_put(const struct oa_heap *heap, size_t count, struct oa_link **list)
{
    struct oa_page_heap *locked = NULL;
    size_t held = 0;
    while (count > 0 && *list) {
        if (!oa_link_is_sound(*list, heap->links_aside)) {
            *list = NULL;
            break;
        }
        /* A block that is out keeps its slab in the map, and in its page heap. */
        struct oa_extent *slab = oa_page_map_get(oa_link_block(*list, heap->links_aside));
        OA_ASSERT(slab && slab->state == OA_EXTENT_SLAB && slab->heap == heap);
        OA_ASSUME(slab && slab->central->page_heap);
        struct oa_central *central = slab->central;
        if (central->page_heap != locked) {
            if (locked)
                oa_page_heap_unlock(locked);
            oa_page_heap_lock(locked = central->page_heap);
        }
        if (slab->free_count == 0)
            oa_list_append(&central->with_room[slab->size_class], &slab->by_size);
        uint32_t share = (uint32_t)slab->size / (uint32_t)(slab->block_count - slab->free_count);
        size_t were_free = slab->free_count, put = oa_slab_put(slab, count, list);
        locked->lent_bytes -= (slab->free_count - were_free) * slab->block_size;
        count -= put;
        held += put * share;
        if (slab->free_count == slab->block_count)
            release_slab(slab);
    }
    if (locked)
        oa_page_heap_unlock(locked);
    return held;
}

/* ---- All of a heap's ---- */

bool oa_centrals_lend_exactly(struct oa_heap *heap, size_t count)
{
    size_t lent = 0, extents = 0;
    for (struct oa_central *central = first_central(heap); central; central = central->next) {
        OA_LIST_EACH (link, &central->extents) {
            const struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_age);
            if (extent->state != OA_EXTENT_SLAB || ++extents > FEW_SLABS)
                return false;
            lent += extent->block_count - extent->free_count;
        }
    }
    return lent == count;
}

void oa_pools_visit_centrals(oa_pool_list *pools, void (*visit)(struct oa_central *, void *),
                             void *context)
{
    /* Acquire, both: see where heap.c extends the lists. */
    for (struct oa_pool *pool = atomic_load_explicit(pools, memory_order_acquire); pool;
         pool = pool->next)
        for (struct oa_heap *heap = atomic_load_explicit(&pool->heaps, memory_order_acquire); heap;
             heap = heap->next)
            for (struct oa_central *central = first_central(heap); central; central = central->next)
                visit(central, context);
}

void oa_centrals_destroy(struct oa_heap *heap, void (*release_large)(struct oa_extent *extent))
{
    for (struct oa_central *central = first_central(heap), *next; central; central = next) {
        struct oa_page_heap *page_heap = central->page_heap;
        oa_page_heap_lock(page_heap);
        size_t before = page_heap->dirty_bytes;
        OA_LIST_EACH (link, &central->extents) {
            struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_age);
            (extent->state == OA_EXTENT_SLAB ? release_slab : release_large)(extent);
        }
        /* Scarce memory may have no other user in this process, and others want it. */
        if (page_heap->provider->scarce)
            oa_page_heap_purge(page_heap, SIZE_MAX);
        else if (page_heap->dirty_bytes >= before + WORTH_PURGING)
            oa_page_heap_purge(page_heap, page_heap->dirty_bytes - before);
        oa_page_heap_unlock(page_heap);
        next = central->next;
        oa_metadata_free(central);
    }
}
