/* Counting blocks, for each site and each allocator.
 *
 * One shared counter would make threads queue. So each thread counts for itself, and adds to the
 * shared total in the snapshot when its count leaves a band around zero, of 32 KiB or more. That is
 * called folding. A thread's count remembers its own high point, which makes the peak exact for one
 * thread. With several threads it may be off by a band each. The band is empty for the first
 * blocks, so that short runs are exact too.
 *
 * Only its thread writes a count. Others read it, relaxed, for a sum that need not be of one
 * instant.
 */
#ifndef OA_OBSERVE_THREAD_STATS_H
#define OA_OBSERVE_THREAD_STATS_H

#include "observe/block_info.h"
#include "observe/snapshot.h"

/* From this size on a block is worth its whole stack, which leads out of a wrapper or a container
 * to the program's own line. */
#define OA_STACK_FROM (64 * OA_KIB)

enum { OA_RECENT_SITES = 1024 };

struct oa_local_counts {
    _Alignas(OA_CACHE_LINE) _Atomic int64_t delta;
    _Atomic int64_t high, allocations, frees;
    int64_t floor, ceiling;            /* delta stays strictly between them */
    struct oa_local_counts *allocator; /* for a site: the counts of the allocator that served it */
    unsigned folds;
};

/* Where a caller's requests to a handle are counted, if that handle serves them. */
struct oa_recent_site {
    const void *caller;
    uint64_t handle;
    struct oa_local_counts *local;
    uint32_t site;
};

/* One thread's counts. The record passes to a later thread. */
struct oa_thread_stats {
    struct oa_local_counts sites[OA_SNAPSHOT_SITES + 1], allocators[OA_SNAPSHOT_ALLOCATORS];
    struct oa_recent_site recent_sites[OA_RECENT_SITES];
    uint16_t known_sites[OA_RECENT_SITES]; /* by their hash */
    struct oa_thread_stats *next;
    bool is_taken;
};

/* NULL before the thread has counted, and if it has to do without. */
extern OA_HIDDEN OA_THREAD_LOCAL struct oa_thread_stats *oa_own_stats;

OA_INLINE int64_t oa_local_get(const _Atomic int64_t *field)
{
    return atomic_load_explicit(field, memory_order_relaxed);
}

OA_INLINE void oa_local_set(_Atomic int64_t *field, int64_t value)
{
    atomic_store_explicit(field, value, memory_order_relaxed);
}

OA_INLINE void oa_local_raise(struct oa_local_counts *local, int64_t delta)
{
    oa_local_set(&local->delta, delta);
    if (OA_UNLIKELY(delta > oa_local_get(&local->high)))
        oa_local_set(&local->high, delta);
}

OA_INLINE struct oa_recent_site *oa_recent_site_for(struct oa_thread_stats *thread,
                                                    const void *caller, uint64_t handle)
{
    return &thread->recent_sites[((uintptr_t)caller + handle) % OA_RECENT_SITES];
}

/* The next two count a block of a slab without a lock, and set or clear its site. Each gives up,
 * with nothing changed, if a count would leave its band. Counts that are all zero have no band, and
 * a limit keeps them so. */

OA_INLINE bool oa_count_in_quickly(struct oa_block_info *info, size_t size, const void *caller,
                                   uint64_t handle)
{
    struct oa_thread_stats *thread = oa_own_stats;
    const struct oa_recent_site *recent =
        thread ? oa_recent_site_for(thread, caller, handle) : NULL;
    if (OA_UNLIKELY(!recent || recent->caller != caller || recent->handle != handle ||
                    size >= OA_STACK_FROM))
        return false;
    struct oa_local_counts *site = recent->local, *allocator = site->allocator;
    int64_t in_site = oa_local_get(&site->delta) + (int64_t)size;
    int64_t in_allocator = oa_local_get(&allocator->delta) + (int64_t)size;
    if (OA_UNLIKELY(in_site >= site->ceiling || in_allocator >= allocator->ceiling))
        return false;
    oa_info_set_site(info, recent->site);
    oa_local_set(&site->allocations, oa_local_get(&site->allocations) + 1);
    oa_local_raise(site, in_site);
    oa_local_raise(allocator, in_allocator);
    return true;
}

OA_INLINE bool oa_count_out_quickly(struct oa_block_info *info)
{
    struct oa_thread_stats *thread = oa_own_stats;
    if (OA_UNLIKELY(!thread))
        return false;
    /* Relaxed: the caller holds the block. */
    struct oa_local_counts *site =
        &thread->sites[atomic_load_explicit(&info->site, memory_order_relaxed)];
    int64_t size = (int64_t)oa_info_size(info), in_site = oa_local_get(&site->delta) - size;
    if (OA_UNLIKELY(in_site <= site->floor))
        return false;
    struct oa_local_counts *allocator = site->allocator;
    int64_t in_allocator = oa_local_get(&allocator->delta) - size;
    if (OA_UNLIKELY(in_allocator <= allocator->floor))
        return false;
    oa_info_set_site(info, 0);
    oa_local_set(&site->frees, oa_local_get(&site->frees) + 1);
    oa_local_set(&site->delta, in_site);
    oa_local_set(&allocator->delta, in_allocator);
    return true;
}

/* Lets threads have records. Without them every block is counted in the snapshot, under its lock.
 */
void oa_thread_stats_start(void);

/* NULL if the thread has to do without. */
struct oa_thread_stats *oa_thread_stats_open(void);

/* The general way, for a block that has just been allocated or is about to be freed. INDEX is its
 * site's. */
void oa_count_in(struct oa_thread_stats *thread, uint32_t index, size_t size);
void oa_count_out(struct oa_thread_stats *thread, uint32_t index, size_t size);

/* The rest need the snapshot's lock. */

/* Counts a free that no thread's own counts are to know of. */
void oa_count_out_locked(uint32_t index, size_t size);

/* The snapshot's figures with those of all threads added. The counts of blocks span an allocator's
 * instances. */
struct oa_counts oa_site_counts(uint32_t site);
struct oa_counts oa_stats_level(const struct oa_stats *stats);
struct oa_counts oa_stats_counts(const struct oa_stats *stats);

/* Folds every thread's counts for an allocator that none of them is using. */
void oa_thread_stats_close(struct oa_stats *stats);

/* Fills in the figures that a report is made from. */
void oa_thread_stats_settle(void);

void oa_thread_stats_after_fork(void);

#endif
