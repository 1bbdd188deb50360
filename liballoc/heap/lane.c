#include "heap/lane.h"

#include <string.h>

#include "heap/cache.h"

enum {
    FIRST_CAPACITY = 2,
    MOST_CAPACITY = 256,
    BIN_BYTES = 64 * 1024,
    /* Even the largest classes may cache this many. */
    ASSURED_CAPACITY = 4,
    /* Slab memory held by half a stack, above which the stack shrinks. */
    HELD_BYTES = 128 * 1024,
    /* A full cache empties lanes for one in this many that want room. If it did for each, a thread
     * that cycles through more than fits would pay for a flush in every call. */
    DENIALS_PER_EVICTION = 64,
    LANES_PER_EVICTION = 16
};

static size_t count_of(const struct oa_bin *bin)
{
    return ((uint32_t)(uintptr_t)bin->top - bin->bottom) / sizeof *bin->top;
}

static size_t capacity_of(const struct oa_bin *bin)
{
    return (bin->limit - bin->bottom) / sizeof *bin->top;
}

/* The bin has a stack. */
static struct oa_ticket *bottom_of(const struct oa_bin *bin)
{
    return bin->top - count_of(bin);
}

static size_t cost_of_room(unsigned size_class)
{
    return oa_class_size(size_class) + sizeof(struct oa_ticket);
}

void oa_lane_init(struct oa_lane *lane, struct oa_cache *cache, struct oa_heap *heap)
{
    lane->heap = heap;
    lane->pooled = heap->pooled;
    lane->cache = cache;
    oa_list_append(&cache->lanes, &lane->in_cache);
    oa_list_append(&heap->pool->lanes, &lane->in_pool);
}

void oa_lane_destroy(struct oa_lane *lane)
{
    oa_lane_empty(lane);
    oa_lane_unbind(lane);
    if (lane->pooled)
        oa_budget_settle(&lane->heap->pool->budget, &lane->credit);
    oa_list_remove(&lane->in_cache);
    oa_list_remove(&lane->in_pool);
    lane->heap = NULL;
    lane->central = NULL;
}

void oa_lane_unbind(struct oa_lane *lane)
{
    if (lane->handle != 0)
        lane->cache->shortcuts[lane->handle % OA_SHORTCUT_COUNT] = (struct oa_shortcut){0};
    lane->handle = 0;
}

void oa_lane_bind(struct oa_lane *lane, const struct oa_binding *binding)
{
    size_t index = binding->handle % OA_SHORTCUT_COUNT;
    if (index == 0)
        return;
    struct oa_shortcut *shortcut = &lane->cache->shortcuts[index];
    if (shortcut->lane)
        oa_lane_unbind(shortcut->lane);
    lane->handle = binding->handle;
    lane->cpu = binding->cpu;
    lane->alignment_mask = oa_alignment_mask(binding->alignment);
    bool plain = !lane->pooled && lane->cpu == OA_ANY_CPU;
    *shortcut =
        (struct oa_shortcut){lane->handle, plain ? lane->alignment_mask : OA_SMALL_MAX, lane};
}

/* TICKETS has room for CAPACITY, which is at least the count, or is NULL with a capacity of zero.
 */
static void replace_stack(struct oa_lane *lane, unsigned size_class, struct oa_ticket *tickets,
                          size_t capacity)
{
    struct oa_bin *bin = &lane->bins[size_class];
    size_t count = count_of(bin), change = (capacity - capacity_of(bin)) * cost_of_room(size_class);
    if (tickets && count > 0)
        memcpy(tickets, bottom_of(bin), count * sizeof *tickets);
    if (bin->top)
        oa_metadata_free(bottom_of(bin));
    *bin = tickets ? (struct oa_bin){tickets + count, (uint32_t)(uintptr_t)tickets,
                                     (uint32_t)(uintptr_t)(tickets + capacity)}
                   : (struct oa_bin){0};
    lane->room += change;
    lane->cache->room += change;
}

/* Without memory the stack stays as it is. */
static void resize_stack(struct oa_lane *lane, unsigned size_class, size_t capacity)
{
    struct oa_ticket *tickets = oa_metadata_alloc(lane->cache->shard, capacity * sizeof *tickets);
    if (tickets)
        replace_stack(lane, size_class, tickets, capacity);
}

/* Returns the oldest COUNT blocks, and the slab memory that they held. */
static size_t flush(struct oa_bin *bin, size_t count)
{
    struct oa_ticket *bottom = bottom_of(bin);
    size_t held = oa_centrals_put_small(bottom, count);
    bin->top -= count;
    memmove(bottom, bottom + count, count_of(bin) * sizeof *bottom);
    return held;
}

void oa_lane_empty(struct oa_lane *lane)
{
    for (unsigned size_class = 0; lane->room > 0; size_class++) {
        struct oa_bin *bin = &lane->bins[size_class];
        if (bin->top) {
            flush(bin, count_of(bin));
            replace_stack(lane, size_class, NULL, 0);
        }
    }
    lane->draining = 0;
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
    size_t old = capacity_of(&lane->bins[size_class]), capacity = oa_max(2 * old, FIRST_CAPACITY);
    send_to_back(lane);
    bool allowed = capacity <= ASSURED_CAPACITY ||
                   (capacity <= MOST_CAPACITY && capacity * oa_class_size(size_class) <= BIN_BYTES);
    if (allowed && find_room(lane->cache, (capacity - old) * cost_of_room(size_class)))
        resize_stack(lane, size_class, capacity);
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
    if (oa_bin_is_empty(bin)) {
        if (!lane->central && !(lane->central = oa_central_for(lane->heap, lane->cache->shard, 0)))
            return OA_OUT_OF_MEMORY;
        lane->draining &= ~(UINT64_C(1) << size_class);
        if (effort == OA_EFFORT_USUAL)
            grow(lane, size_class);
        size_t count = oa_max(capacity_of(bin) / 2, 1);
        oa_status status = oa_central_take_small(lane->central, size_class, effort,
                                                 bin->top ? bin->top : ticket, &count);
        if (status != OA_OK || !bin->top)
            return status;
        /* Blocks leave in order of address, which the CPU's prefetcher follows best. */
        reverse(bin->top, count);
        bin->top += count;
    }
    *ticket = *--bin->top;
    return OA_OK;
}

/* Once a stack has shrunk, it grows only on the evidence of a flush. */
static void make_way(struct oa_lane *lane, unsigned size_class)
{
    struct oa_bin *bin = &lane->bins[size_class];
    size_t half = capacity_of(bin) / 2, held = flush(bin, half);
    uint64_t bit = UINT64_C(1) << size_class;
    if (held > HELD_BYTES && half >= FIRST_CAPACITY) {
        lane->draining |= bit;
        flush(bin, half);
        resize_stack(lane, size_class, half);
    } else if (held <= HELD_BYTES / 4 && (lane->draining & bit)) {
        grow(lane, size_class);
    }
}

void oa_lane_push(struct oa_lane *lane, unsigned size_class, struct oa_ticket ticket)
{
    struct oa_bin *bin = &lane->bins[size_class];
    if (oa_bin_is_full(bin) && !(lane->draining >> size_class & 1))
        grow(lane, size_class);
    if (bin->top && oa_bin_is_full(bin))
        make_way(lane, size_class);
    if (bin->top)
        *bin->top++ = ticket;
    else
        oa_centrals_put_small(&ticket, 1);
}
