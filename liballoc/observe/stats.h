/* What the allocator layer tells this one. Nothing is called until something asks for statistics: a
 * report, a check, a limit, a memory debugger or the program's wish for counters. */
#ifndef OA_OBSERVE_STATS_H
#define OA_OBSERVE_STATS_H

#include "observe/block_info.h"
#include "observe/snapshot.h"

extern OA_HIDDEN atomic_bool oa_stats_started;

static inline bool oa_is_observing(void)
{
    /* Acquire: the snapshot and the settings are seen. */
    return OA_UNLIKELY(atomic_load_explicit(&oa_stats_started, memory_order_acquire));
}

/* Allocators that have not served yet are observed from now on. False without memory. */
bool oa_stats_start(void);

/* ---- Allocators ---- */

struct oa_subject {
    const struct oa_descriptor *traits;
    const char *space;
    char *const *name; /* guarded by the snapshot's lock; it may point to NULL */
    const void *creator;
    uint64_t limit;            /* on its space, or UINT64_MAX */
    atomic_size_t *space_used; /* what counts against that; NULL if the allocator's blocks do not */
    oa_pool_list *pools;
    _Atomic(struct oa_stats *) *stats; /* stored with release */
};

/* Gives the allocator its statistics, unless another thread just has. */
struct oa_stats *oa_stats_open(const struct oa_subject *subject);

/* The allocator is about to be destroyed, with its live blocks. */
void oa_stats_close(struct oa_stats *stats, uint64_t handle, oa_pool_list *pools,
                    const void *caller);

/* It has turned a request away. */
void oa_stats_refusal(struct oa_stats *stats, size_t size, unsigned cause);

/* ---- Blocks ---- */

/* Takes SIZE bytes of the space's limit, or gives them back. */
bool oa_stats_reserve(struct oa_stats *stats, size_t size);
void oa_stats_unreserve(struct oa_stats *stats, size_t size);

/* Who asked for a block. */
struct oa_origin {
    const void *caller;
    struct oa_stats *asked;
    unsigned cause; /* why that one did not serve, or OA_OK */
    bool met_limit; /* a limit is why the latest allocator found its space full */
};

/* Notes and counts a new block of an observed heap, whose SIZE is reserved. */
void oa_stats_allocated(const struct oa_block *block, size_t size, const struct oa_origin *origin);

/* Counts a request that the whole chain has turned away. */
void oa_stats_failed(size_t size, const struct oa_origin *origin);

/* What a block's info said. */
struct oa_holding {
    uint32_t site;
    size_t size;
};

/* Takes a block out of the counts, to be freed or replaced. If it stays after all,
 * oa_stats_restore undoes that. */
struct oa_holding oa_stats_withdraw(const struct oa_block *block);
void oa_stats_restore(const struct oa_block *block, struct oa_holding holding);

void oa_stats_after_fork(void);

#endif
