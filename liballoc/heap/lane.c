#include "heap/lane.h"

#include <string.h>

#include "heap/cache.h"

enum {
    FIRST_CAPACITY = 2,
    MOST_CAPACITY = 256,
    BIN_BYTES = 64 * 1024,
    /* Even the largest classes may cache this many. */
    ASSURED_CAPACITY = 4,
    /* A full cache empties lanes for one in this many that want room. If it did for each, a thread
     * that cycles through more than fits would pay for a flush in every call. */
    DENIALS_PER_EVICTION = 64,
    LANES_PER_EVICTION = 16
};

struct oa_lane *oa_lane_create(struct oa_cache *cache, struct oa_heap *heap)
{
    struct oa_lane *lane = oa_metadata_alloc(cache->shard, sizeof *lane);
    if (!lane)
        return NULL;
    lane->heap = heap;
    lane->pooled = heap->pooled;
    lane->plain_heap = heap->pooled ? NULL : heap;
    lane->cache = cache;
    oa_list_append(&cache->lanes, &lane->in_cache);
    oa_list_append(&heap->account->lanes, &lane->in_account);
    cache->by_heap[heap->slot] = lane;
    return lane;
}

void oa_lane_destroy(struct oa_lane *lane)
{
    oa_lane_empty(lane);
    oa_lane_unbind(lane);
    if (lane->pooled)
        oa_budget_settle(&lane->heap->account->budget, &lane->credit);
    lane->cache->by_heap[lane->heap->slot] = NULL;
    oa_list_remove(&lane->in_cache);
    oa_list_remove(&lane->in_account);
    oa_metadata_free(lane);
}

void oa_lane_unbind(struct oa_lane *lane)
{
    if (lane->handle != 0)
        lane->cache->by_handle[lane->handle % OA_SLOT_COUNT] = NULL;
    lane->handle = lane->plain_handle = 0;
}

void oa_lane_bind(struct oa_lane *lane, const struct oa_binding *binding)
{
    size_t slot = binding->handle % OA_SLOT_COUNT;
    if (slot == 0)
        return;
    struct oa_lane **entry = &lane->cache->by_handle[slot];
    if (*entry)
        oa_lane_unbind(*entry);
    *entry = lane;
    lane->handle = binding->handle;
    lane->cpu = binding->cpu;
    lane->alignment_mask = oa_alignment_mask(binding->alignment);
    lane->plain_handle = lane->pooled || lane->cpu != OA_ANY_CPU ? 0 : lane->handle;
}

void oa_lane_empty(struct oa_lane *lane)
{
    if (lane->room == 0)
        return;
    for (struct oa_bin *bin = lane->bins; bin < lane->bins + OA_CLASS_COUNT; bin++) {
        if (bin->capacity == 0)
            continue;
        oa_arenas_put_small(bin->tickets, bin->count);
        oa_metadata_free(bin->tickets);
        *bin = (struct oa_bin){0};
    }
    lane->cache->room -= lane->room;
    lane->room = 0;
}

/* Lanes take turns at being emptied, and one that refills or flushes goes to the back. */
static void send_to_back(struct oa_lane *lane)
{
    oa_list_remove(&lane->in_cache);
    oa_list_append(&lane->cache->lanes, &lane->in_cache);
}

static bool find_room(struct oa_cache *cache, size_t bytes)
{
    if (cache->room + bytes <= OA_CACHE_LIMIT)
        return true;
    if (++cache->denials % DENIALS_PER_EVICTION != 0)
        return false;
    for (int i = 0; i < LANES_PER_EVICTION && cache->room + bytes > OA_CACHE_LIMIT; i++) {
        struct oa_lane *victim = OA_ITEM(cache->lanes.next, struct oa_lane, in_cache);
        oa_lane_empty(victim);
        send_to_back(victim);
    }
    /* The asker's own lane may have been emptied, so it starts over at its next call. */
    return false;
}

static void grow(struct oa_lane *lane, unsigned size_class)
{
    struct oa_bin *bin = &lane->bins[size_class];
    size_t block_size = oa_class_size(size_class);
    size_t capacity = oa_max(2 * (size_t)bin->capacity, FIRST_CAPACITY);
    send_to_back(lane);
    if (capacity > MOST_CAPACITY ||
        (capacity > ASSURED_CAPACITY && capacity * block_size > BIN_BYTES))
        return;
    size_t bytes = (capacity - bin->capacity) * (block_size + sizeof *bin->tickets);
    if (!find_room(lane->cache, bytes))
        return;
    struct oa_ticket *tickets = oa_metadata_alloc(lane->cache->shard, capacity * sizeof *tickets);
    if (!tickets)
        return;
    if (bin->count > 0)
        memcpy(tickets, bin->tickets, bin->count * sizeof *tickets);
    oa_metadata_free(bin->tickets);
    bin->tickets = tickets;
    bin->capacity = (uint32_t)capacity;
    lane->room += bytes;
    lane->cache->room += bytes;
}

static void reverse(struct oa_ticket *tickets, size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        struct oa_ticket first = tickets[i];
        tickets[i] = tickets[count - 1 - i];
        tickets[count - 1 - i] = first;
    }
}

oa_status oa_lane_pop(struct oa_lane *lane, unsigned size_class, enum oa_effort effort,
                      struct oa_ticket *ticket)
{
    struct oa_bin *bin = &lane->bins[size_class];
    if (bin->count == 0) {
        if (!lane->arena && !(lane->arena = oa_arena_for(lane->heap, lane->cache->shard, 0)))
            return OA_OUT_OF_MEMORY;
        if (effort == OA_EFFORT_USUAL)
            grow(lane, size_class);
        size_t count = oa_max(bin->capacity / 2, 1);
        struct oa_ticket *into = bin->capacity > 0 ? bin->tickets : ticket;
        oa_status status = oa_arena_take_small(lane->arena, size_class, effort, into, &count);
        if (status != OA_OK || bin->capacity == 0)
            return status;
        /* Blocks leave in order of address, which the CPU's prefetcher follows best. */
        reverse(bin->tickets, count);
        bin->count = (uint32_t)count;
    }
    *ticket = bin->tickets[--bin->count];
    return OA_OK;
}

void oa_lane_push(struct oa_lane *lane, unsigned size_class, struct oa_ticket ticket)
{
    struct oa_bin *bin = &lane->bins[size_class];
    if (bin->count == bin->capacity)
        grow(lane, size_class);
    if (bin->capacity == 0) {
        oa_arenas_put_small(&ticket, 1);
        return;
    }
    if (bin->count == bin->capacity) {
        uint32_t older = bin->count / 2;
        oa_arenas_put_small(bin->tickets, older);
        bin->count -= older;
        memmove(bin->tickets, bin->tickets + older, bin->count * sizeof ticket);
    }
    bin->tickets[bin->count++] = ticket;
}
