/* The fast paths: a small block from or to the calling thread's cache, with no lock, no atomic
 * read-modify-write and no call. Each gives up, having changed nothing, when there is more to do;
 * block.h then has the general way. */
#ifndef OA_HEAP_FAST_H
#define OA_HEAP_FAST_H

#include <sched.h>

#include "heap/cache.h"
#include "heap/page_map.h"

OA_INLINE const struct oa_shortcut *oa_fast_enter(struct oa_cache *cache, uint64_t handle)
{
    return &cache->shortcuts[handle & oa_cache_enter_if_open(cache, &cache->open_mask)];
}

/* Only where the kernel does not keep the number at hand does this need a call, if it MAY_CALL. */
OA_INLINE bool oa_fast_cpu_matches(const struct oa_cache *cache, const struct oa_lane *lane,
                                   bool may_call)
{
    return lane->cpu == *cache->cpu || lane->cpu == OA_ANY_CPU ||
           (may_call && *cache->cpu < 0 && lane->cpu == sched_getcpu());
}

/* CHARGE is the size of the block in a pool, and otherwise zero. */
OA_INLINE bool oa_fast_pop(struct oa_lane *lane, size_t last_byte, size_t charge,
                           struct oa_ticket *ticket)
{
    struct oa_bin *bin = (struct oa_bin *)((char *)lane->bins + oa_class_offset(last_byte));
    if (OA_UNLIKELY(oa_bin_is_empty(bin) || lane->credit.bytes < charge))
        return false;
    *ticket = *--bin->top;
    if (charge != 0)
        lane->credit.bytes -= charge;
    oa_tag_set(ticket->tag, charge != 0, charge != 0 ? charge : 1);
    return true;
}

/* MASK is oa_alignment_mask of the alignment that the caller wants beyond the allocator's. */
OA_INLINE bool oa_fast_take(size_t size, size_t mask, uint64_t handle, bool may_call,
                            struct oa_ticket *ticket)
{
    struct oa_cache *cache = oa_own_cache;
    const struct oa_shortcut *shortcut = oa_fast_enter(cache, handle);
    bool done = false;
    if (OA_LIKELY(shortcut->handle == handle)) {
        struct oa_lane *lane = shortcut->lane;
        size_t last_byte = (size - 1) | mask | shortcut->plain_mask;
        if (OA_LIKELY(last_byte < OA_SMALL_MAX)) {
            done = oa_fast_pop(lane, last_byte, 0, ticket);
        } else if (OA_LIKELY(lane && oa_fast_cpu_matches(cache, lane, may_call))) {
            last_byte = (size - 1) | mask | lane->alignment_mask;
            if (OA_LIKELY(last_byte < OA_SMALL_MAX && size != 0))
                done = lane->pooled ? oa_fast_pop(lane, last_byte, size, ticket)
                                    : oa_fast_pop(lane, last_byte, 0, ticket);
        }
    }
    oa_cache_leave(cache);
    return done;
}

/* The same, for a lane with no pool and no CPU to check. */
OA_INLINE bool oa_fast_take_plain(size_t size, uint64_t handle, struct oa_ticket *ticket)
{
    struct oa_cache *cache = oa_own_cache;
    const struct oa_shortcut *shortcut = oa_fast_enter(cache, handle);
    size_t last_byte = (size - 1) | shortcut->plain_mask;
    bool done = OA_LIKELY(shortcut->handle == handle && last_byte < OA_SMALL_MAX) &&
                oa_fast_pop(shortcut->lane, last_byte, 0, ticket);
    oa_cache_leave(cache);
    return done;
}

OA_INLINE bool oa_fast_alloc(size_t size, size_t mask, uint64_t handle, bool may_call, void **block)
{
    struct oa_ticket ticket;
    if (!oa_fast_take(size, mask, handle, may_call, &ticket))
        return false;
    *block = ticket.block;
    return true;
}

OA_INLINE bool oa_fast_push(struct oa_bin *bin, void *block, void *tag, bool pooled)
{
    if (OA_UNLIKELY(oa_bin_is_full(bin)))
        return false;
    struct oa_ticket *top = bin->top++;
    top->block = block;
    /* Keeps the compiler from making one vector store of the two, which the next allocation would
     * have to wait for. */
    atomic_signal_fence(memory_order_seq_cst);
    top->tag = tag;
    oa_tag_set(tag, pooled, 0);
    return true;
}

OA_INLINE bool oa_fast_push_pooled(struct oa_lane *lane, const struct oa_extent *slab, void *block,
                                   void *tag)
{
    size_t size = oa_tag_get(tag, true), credit = lane->credit.bytes + size;
    bool done = OA_LIKELY(size != 0 && credit <= lane->credit.ceiling) &&
                oa_fast_push(&lane->bins[slab->size_class], block, tag, true);
    if (done)
        lane->credit.bytes = credit;
    return done;
}

/* For a live block of a observed heap, whose slabs lead to no bin. Clears its note. */
OA_INLINE bool oa_fast_put(const struct oa_extent *slab, void *block, struct oa_note *note,
                           bool pooled)
{
    struct oa_cache *cache = oa_own_cache;
    uint32_t offset = slab->heap->lane_offset;
    bool done = false;
    if (OA_LIKELY(offset < oa_cache_enter_if_open(cache, &cache->open_size))) {
        struct oa_lane *lane = oa_cache_lane(cache, offset);
        done = pooled ? oa_fast_push_pooled(lane, slab, block, note)
                      : oa_fast_push(&lane->bins[slab->size_class], block, note, false);
    }
    /* Relaxed, as a tag is. Once the cache is left, another thread may dissolve the slab. */
    if (OA_LIKELY(done))
        atomic_store_explicit(&note->site, 0, memory_order_relaxed);
    oa_cache_leave(cache);
    return done;
}

struct oa_slot {
    const struct oa_extent *slab;
    size_t index;
};

/* BLOCK may be any pointer at all. *BINLESS is filled only if it starts a slot of a slab that leads
 * to no bin of this thread. */
OA_INLINE bool oa_fast_free(void *block, struct oa_slot *binless)
{
    const struct oa_extent *slab = oa_page_map_get(block);
    size_t index;
    if (OA_UNLIKELY(!slab || !oa_slab_locate(slab, block, &index)))
        return false;
    struct oa_cache *cache = oa_own_cache;
    uint32_t open_size = oa_cache_enter_if_open(cache, &cache->open_size);
    bool done = false;
    if (OA_LIKELY(slab->bin_offset < open_size)) {
        struct oa_bin *bin = (struct oa_bin *)(cache->table + slab->bin_offset);
        void *tag = oa_slab_tag(slab, index, false);
        done = OA_LIKELY(oa_tag_get(tag, false) != 0) && oa_fast_push(bin, block, tag, false);
    } else if (slab->lane_offset < open_size) {
        done = oa_fast_push_pooled(oa_cache_lane(cache, slab->lane_offset), slab, block,
                                   oa_slab_tag(slab, index, true));
    } else {
        *binless = (struct oa_slot){slab, index};
    }
    oa_cache_leave(cache);
    return done;
}

/* The heap that a live HANDLE is bound to in this thread, or NULL. */
static inline struct oa_heap *oa_fast_bound_heap(uint64_t handle)
{
    struct oa_cache *cache = oa_own_cache;
    const struct oa_shortcut *shortcut = oa_fast_enter(cache, handle);
    bool bound = shortcut->handle == handle && oa_fast_cpu_matches(cache, shortcut->lane, true);
    struct oa_heap *heap = bound ? shortcut->lane->heap : NULL;
    oa_cache_leave(cache);
    return heap;
}

#endif
