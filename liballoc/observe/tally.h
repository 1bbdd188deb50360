/* Counting blocks, for each site and each allocator.
 *
 * One shared counter would make threads queue, so each thread keeps tallies of what it has changed,
 * and folds one into the snapshot when it leaves a band around zero. A tally remembers its own high
 * point, which makes the peak exact for one thread. With several it may be off by a band each; the
 * band is empty for a tally's first blocks, so that short runs are exact too.
 *
 * The plain fast paths never succeed on a observed heap, and so pay nothing for any of this: its
 * lanes are bound under a disguised handle, and its slabs point at no bin. The two here take their
 * place. Like them, they give up with nothing changed; a tally that is all zero makes them do so.
 *
 * Only its thread writes a tally. Others read it, relaxed, for a sum that need not be of one
 * instant.
 */
#ifndef OA_OBSERVE_TALLY_H
#define OA_OBSERVE_TALLY_H

#include "heap/fast.h"
#include "observe/block_info.h"
#include "observe/snapshot.h"

#define OA_WATCHED_HANDLE (UINT64_C(1) << 62)

enum { OA_SITE_SHORTCUTS = 1024 };

struct oa_tally {
    _Alignas(OA_CACHE_LINE) _Atomic int64_t delta;
    _Atomic int64_t high, allocations, frees;
    int64_t floor, ceiling;     /* delta stays strictly between them */
    struct oa_tally *allocator; /* for a site: the tally of the allocator that served it */
    unsigned folds;
};

/* Where a caller's requests to a handle are counted, if that handle serves them. */
struct oa_site_shortcut {
    const void *caller;
    uint64_t handle;
    struct oa_tally *tally;
    uint32_t site;
};

/* One thread's tallies. It passes to a later thread. */
struct oa_sheet {
    struct oa_tally sites[OA_SNAPSHOT_SITES + 1], allocators[OA_SNAPSHOT_ALLOCATORS];
    struct oa_site_shortcut shortcuts[OA_SITE_SHORTCUTS];
    struct oa_sheet *next;
    bool is_taken;
};

/* NULL unless the thread may use the fast paths below. */
extern OA_HIDDEN OA_THREAD_LOCAL struct oa_sheet *oa_own_sheet;

OA_INLINE int64_t oa_tally_get(const _Atomic int64_t *field)
{
    return atomic_load_explicit(field, memory_order_relaxed);
}

OA_INLINE void oa_tally_set(_Atomic int64_t *field, int64_t value)
{
    atomic_store_explicit(field, value, memory_order_relaxed);
}

OA_INLINE void oa_tally_raise(struct oa_tally *tally, int64_t delta)
{
    oa_tally_set(&tally->delta, delta);
    if (OA_UNLIKELY(delta > oa_tally_get(&tally->high)))
        oa_tally_set(&tally->high, delta);
}

OA_INLINE struct oa_site_shortcut *oa_site_shortcut(struct oa_sheet *sheet, const void *caller,
                                                    uint64_t handle)
{
    return &sheet->shortcuts[((uintptr_t)caller + handle) % OA_SITE_SHORTCUTS];
}

/* NULL unless the thread has counted such a request before. */
OA_INLINE const struct oa_site_shortcut *oa_tally_find(struct oa_sheet *sheet, const void *caller,
                                                       uint64_t handle)
{
    const struct oa_site_shortcut *shortcut = oa_site_shortcut(sheet, caller, handle);
    return OA_LIKELY(shortcut->caller == caller && shortcut->handle == handle) ? shortcut : NULL;
}

OA_INLINE int64_t oa_tally_plus(const struct oa_tally *tally, size_t size)
{
    return (int64_t)((size_t)oa_tally_get(&tally->delta) + size);
}

/* With PLAIN it gives up at a pool, a placed heap or a new high point, which lies below the
 * ceiling. What is left fits in the registers that need no saving; reading a delta twice is part of
 * that. */
OA_INLINE bool oa_tally_alloc(const struct oa_site_shortcut *shortcut, size_t size, size_t mask,
                              bool plain, void **block)
{
    struct oa_tally *site = shortcut->tally, *allocator = site->allocator;
    uint64_t handle = shortcut->handle | OA_WATCHED_HANDLE;
    struct oa_ticket ticket;
    if (OA_UNLIKELY(plain ? oa_tally_plus(site, size) > oa_tally_get(&site->high) ||
                                oa_tally_plus(allocator, size) > oa_tally_get(&allocator->high) ||
                                !oa_fast_take_plain(size, handle, &ticket)
                          : oa_tally_plus(site, size) >= site->ceiling ||
                                oa_tally_plus(allocator, size) >= allocator->ceiling ||
                                !oa_fast_take(size, mask, handle, true, &ticket)))
        return false;
    oa_note_write(ticket.tag, shortcut->site, size);
    oa_tally_set(&site->allocations, oa_tally_get(&site->allocations) + 1);
    if (plain) {
        oa_tally_set(&site->delta, oa_tally_plus(site, size));
        oa_tally_set(&allocator->delta, oa_tally_plus(allocator, size));
    } else {
        oa_tally_raise(site, oa_tally_plus(site, size));
        oa_tally_raise(allocator, oa_tally_plus(allocator, size));
    }
    *block = ticket.block;
    return true;
}

/* SLOT is of a observed heap, which has a pool if it is POOLED. */
OA_INLINE bool oa_tally_free(struct oa_sheet *sheet, void *block, struct oa_slot slot, bool pooled)
{
    struct oa_note *note = oa_slab_tag(slot.slab, slot.index, OA_NOTE_SHIFT);
    struct oa_tally *site = &sheet->sites[atomic_load_explicit(&note->site, memory_order_relaxed)];
    int64_t size = atomic_load_explicit(&note->size, memory_order_relaxed);
    if (OA_UNLIKELY(oa_tally_get(&site->delta) - size <= site->floor))
        return false;
    struct oa_tally *allocator = site->allocator;
    if (OA_UNLIKELY(oa_tally_get(&allocator->delta) - size <= allocator->floor ||
                    !oa_fast_put(slot.slab, block, note, pooled)))
        return false;
    oa_tally_set(&site->frees, oa_tally_get(&site->frees) + 1);
    oa_tally_set(&site->delta, oa_tally_get(&site->delta) - size);
    oa_tally_set(&allocator->delta, oa_tally_get(&allocator->delta) - size);
    return true;
}

/* Lets threads have sheets. Without them every block is counted in the snapshot, under its lock. */
void oa_tallies_start(void);

/* NULL if the thread has to do without. */
struct oa_sheet *oa_sheet_for_thread(void);

/* The general way, for a block that has just been allocated or is about to be freed. INDEX is its
 * site's. */
void oa_tally_in(struct oa_sheet *sheet, uint32_t index, size_t size);
void oa_tally_out(struct oa_sheet *sheet, uint32_t index, size_t size);

/* The rest need the snapshot's lock. */

/* Counts a free that no thread's tally is to know of. */
void oa_tally_out_locked(uint32_t index, size_t size);

/* The snapshot's figures with all tallies added. A stats's counts of blocks span its instances. */
struct oa_counts oa_site_counts(uint32_t site);
struct oa_counts oa_stats_level(const struct oa_stats *stats);
struct oa_counts oa_stats_counts(const struct oa_stats *stats);

/* Folds every thread's tally of an allocator that none of them is using. */
void oa_tallies_close(struct oa_stats *stats);

/* Fills in the figures that a report is made from. */
void oa_tallies_settle(void);

void oa_tallies_after_fork(void);

#endif
