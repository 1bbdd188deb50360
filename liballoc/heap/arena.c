#include "heap/arena.h"

#include "heap/page_map.h"
#include "heap/pinning.h"
#include "heap/pressure.h"
#include "machine/numa.h"
#include "machine/system.h"

/* A destroyed allocator's live memory goes back to the system, unless it is less than this. */
#define WORTH_PURGING OA_MIB

/* The list of arenas is read with acquire and extended with release, so that an arena is complete
 * when it is seen. */
static struct oa_arena *first_arena(struct oa_heap *heap)
{
    return atomic_load_explicit(&heap->arenas, memory_order_acquire);
}

static struct oa_arena *find_arena(struct oa_heap *heap, const struct oa_store *store)
{
    struct oa_arena *arena = first_arena(heap);
    while (arena && arena->store != store)
        arena = arena->next;
    return arena;
}

struct oa_arena *oa_arena_for(struct oa_heap *heap, unsigned shard, size_t size)
{
    struct oa_store *store = oa_source_store(heap->source, shard, size);
    struct oa_arena *arena = store ? find_arena(heap, store) : NULL;
    if (arena || !store)
        return arena;
    oa_store_lock(store);
    arena = find_arena(heap, store);
    if (!arena && (arena = oa_metadata_alloc(shard, sizeof *arena))) {
        arena->heap = heap;
        arena->store = store;
        oa_list_init(&arena->extents);
        for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++)
            oa_list_init(&arena->with_room[size_class]);
        do
            arena->next = first_arena(heap);
        while (!atomic_compare_exchange_weak_explicit(&heap->arenas, &arena->next, arena,
                                                      memory_order_release, memory_order_relaxed));
    }
    oa_store_unlock(store);
    return arena;
}

static void adopt(struct oa_arena *arena, struct oa_extent *extent)
{
    extent->arena = arena;
    extent->heap = arena->heap;
    oa_list_append(&arena->extents, &extent->by_age);
    oa_pinning_add_extent(arena->store->provider, extent);
}

static bool may_retain(const struct oa_store *store, size_t size)
{
    return size < store->provider->fresh_from && size <= oa_retention_limit();
}

static void release(struct oa_extent *extent)
{
    struct oa_arena *arena = extent->arena;
    bool is_slab = extent->state == OA_EXTENT_SLAB;
    if (is_slab) {
        if (extent->free_count > 0)
            oa_list_remove(&extent->by_size);
        arena->slab_counts[extent->size_class]--;
        oa_slab_dissolve(extent);
    }
    oa_list_remove(&extent->by_age);
    oa_pinning_remove_extent(arena->store->provider, extent);
    extent->state = OA_EXTENT_TAKEN;
    bool moved = !is_slab && extent->moved;
    if (moved)
        oa_numa_forget_policy(extent->base, extent->size);
    oa_store_give(arena->store, extent,
                  is_slab || (!moved && may_retain(arena->store, extent->size)));
    oa_pressure_note_release(arena->heap->source);
}

/* ---- Small blocks ---- */

static oa_status add_slab(struct oa_arena *arena, unsigned size_class, bool smallest)
{
    struct oa_store *store = arena->store;
    unsigned existing = smallest ? 0 : arena->slab_counts[size_class];
    struct oa_extent_request request = {
        .size = oa_slab_size(size_class, existing, store->provider->page_size), .alignment = 1};
    struct oa_extent *slab;
    bool zeroed;
    oa_status status = oa_store_take(store, &request, &slab, &zeroed);
    if (status != OA_OK)
        return status;
    if (!oa_slab_format(slab, size_class, arena->heap->tag_shift, store->shard)) {
        oa_store_give(store, slab, true);
        return OA_OUT_OF_MEMORY;
    }
    const struct oa_heap *heap = arena->heap;
    uint32_t offset = heap->watch ? OA_NO_OFFSET : heap->lane_offset;
    slab->lane_offset = heap->pooled ? offset : OA_NO_OFFSET;
    slab->bin_offset =
        heap->pooled || offset == OA_NO_OFFSET ? OA_NO_OFFSET : offset + size_class * OA_BIN_BYTES;
    adopt(arena, slab);
    arena->slab_counts[size_class]++;
    oa_list_prepend(&arena->with_room[size_class], &slab->by_size);
    return OA_OK;
}

static size_t take_from_slabs(struct oa_arena *arena, unsigned size_class,
                              struct oa_ticket *tickets, size_t count)
{
    struct oa_list *with_room = &arena->with_room[size_class];
    size_t taken = 0;
    OA_LIST_EACH (link, with_room) {
        struct oa_extent *slab = OA_ITEM(link, struct oa_extent, by_size);
        taken += oa_slab_take(slab, arena->heap->tag_shift, tickets + taken, count - taken);
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes the head for an item
        if (slab->free_count == 0)
            oa_list_remove(link);
        if (taken == count)
            break;
    }
    return taken;
}

static size_t take_from_any_shard(struct oa_heap *heap, unsigned size_class,
                                  struct oa_ticket *tickets, size_t count)
{
    size_t taken = 0;
    for (struct oa_arena *arena = first_arena(heap); arena && taken == 0; arena = arena->next) {
        oa_store_lock(arena->store);
        taken = take_from_slabs(arena, size_class, tickets, count);
        oa_store_unlock(arena->store);
    }
    return taken;
}

oa_status oa_arena_take_small(struct oa_arena *arena, unsigned size_class, enum oa_effort effort,
                              struct oa_ticket *tickets, size_t *count)
{
    size_t wanted = *count;
    if (effort != OA_EFFORT_USUAL) {
        *count = take_from_any_shard(arena->heap, size_class, tickets, wanted);
        if (*count > 0 || effort == OA_EFFORT_EXISTING)
            return *count > 0 ? OA_OK : OA_SPACE_FULL;
    }
    oa_status status = OA_OK;
    oa_store_lock(arena->store);
    if (oa_list_is_empty(&arena->with_room[size_class]))
        status = add_slab(arena, size_class, effort == OA_EFFORT_FRUGAL);
    *count = take_from_slabs(arena, size_class, tickets, wanted);
    oa_store_unlock(arena->store);
    return *count > 0 ? OA_OK : status;
}

size_t oa_arenas_put_small(const struct oa_ticket *tickets, size_t count)
{
    struct oa_store *locked = NULL;
    size_t held = 0;
    for (size_t done = 0; done < count;) {
        struct oa_extent *slab = oa_page_map_get(tickets[done].block);
        /* A block that is out keeps its slab in the map, and in its store. */
        if (!slab || !slab->arena->store)
            __builtin_unreachable();
        struct oa_arena *arena = slab->arena;
        if (arena->store != locked) {
            if (locked)
                oa_store_unlock(locked);
            oa_store_lock(locked = arena->store);
        }
        if (slab->free_count == 0)
            oa_list_append(&arena->with_room[slab->size_class], &slab->by_size);
        uint32_t share = (uint32_t)slab->size / (uint32_t)(slab->block_count - slab->free_count);
        size_t put = oa_slab_put(slab, tickets + done, count - done);
        done += put;
        held += put * share;
        if (slab->free_count == slab->block_count)
            release(slab);
    }
    if (locked)
        oa_store_unlock(locked);
    return held;
}

/* ---- Blocks with an extent to themselves ---- */

oa_status oa_arena_take_block(struct oa_arena *arena, size_t size, size_t alignment, bool growing,
                              void **block, bool *zeroed)
{
    struct oa_store *store = arena->store;
    struct oa_extent_request request = {oa_round_up(size, store->provider->page_size), alignment,
                                        .growing = growing};
    request.fresh = request.size >= store->provider->fresh_from;
    if (store->large && !store->provider->keeps_regions && size >= oa_huge_page_size())
        request.alignment = oa_max(alignment, oa_huge_page_size());
    struct oa_extent *extent;
    oa_store_lock(store);
    oa_status status = oa_store_take(store, &request, &extent, zeroed);
    if (status == OA_OK) {
        extent->state = OA_EXTENT_BLOCK;
        extent->requested = size;
        extent->moved = false;
        atomic_init(&extent->note.site, 0);
        adopt(arena, extent);
        *block = extent->base;
    }
    oa_store_unlock(store);
    return status;
}

bool oa_arena_put_block(struct oa_extent *extent)
{
    struct oa_store *store = extent->arena->store;
    oa_store_lock(store);
    bool live = extent->state == OA_EXTENT_BLOCK;
    if (live)
        release(extent);
    oa_store_unlock(store);
    return live;
}

bool oa_arena_set_block_live(struct oa_extent *extent, bool live)
{
    struct oa_store *store = extent->arena->store;
    oa_store_lock(store);
    bool changes = live || extent->state == OA_EXTENT_BLOCK;
    if (changes)
        extent->state = live ? OA_EXTENT_BLOCK : OA_EXTENT_TAKEN;
    oa_store_unlock(store);
    return changes;
}

bool oa_arena_resize_block(struct oa_extent *extent, size_t size)
{
    struct oa_store *store = extent->arena->store;
    size_t rounded = oa_round_up(size, store->provider->page_size), old = extent->size;
    if (rounded != old && extent->moved)
        return false;
    /* A block that grows large moves once, to where huge pages are allowed. */
    if (rounded > old && oa_source_store(extent->heap->source, store->shard, size) != store)
        return false;
    oa_store_lock(store);
    if (rounded < old)
        oa_pinning_remove_extent(store->provider, extent);
    bool resized = oa_store_resize(store, extent, rounded, may_retain(store, oa_max(old, rounded)));
    oa_pinning_add_extent(store->provider, extent);
    if (resized)
        extent->requested = size;
    oa_store_unlock(store);
    if (rounded < old)
        oa_pressure_note_release(extent->heap->source);
    return resized;
}

void oa_arenas_destroy(struct oa_heap *heap)
{
    for (struct oa_arena *arena = first_arena(heap), *next; arena; arena = next) {
        struct oa_store *store = arena->store;
        oa_store_lock(store);
        size_t before = store->dirty_bytes;
        OA_LIST_EACH (link, &arena->extents)
            release(OA_ITEM(link, struct oa_extent, by_age));
        /* Scarce memory may have no other user in this process, and others want it. */
        if (store->provider->scarce)
            oa_store_purge(store, SIZE_MAX);
        else if (store->dirty_bytes >= before + WORTH_PURGING)
            oa_store_purge(store, store->dirty_bytes - before);
        oa_store_unlock(store);
        next = arena->next;
        oa_metadata_free(arena);
    }
}
