#include "allocator/observed.h"

#include <stdio.h>
#include <string.h>

#include "allocator/limits.h"
#include "allocator/spaces.h"

_Static_assert(OA_NAME_SIZE == OA_MAX_NAME + 1, "the snapshot holds any name");

struct oa_stats *oa_allocator_open_stats(struct oa_allocator *allocator)
{
    /* Acquire, twice: a pool that was made for statistics comes after them. */
    if (atomic_load_explicit(&allocator->pools, memory_order_acquire))
        return atomic_load_explicit(&allocator->stats, memory_order_acquire);
    struct oa_limit limit =
        allocator->backing ? OA_NO_LIMIT : oa_limit_on(allocator->descriptor.space);
    return oa_stats_open(&(struct oa_subject){
        .traits = &allocator->descriptor,
        .space =
            allocator->backing ? allocator->backing : oa_space_name(allocator->descriptor.space),
        .name = &allocator->name,
        .creator = allocator->creator,
        .limit = limit.bytes,
        .space_used = allocator->yields ? NULL : limit.used,
        .pools = &allocator->pools,
        .stats = &allocator->stats});
}

void oa_allocator_close(struct oa_allocator *allocator, const void *caller)
{
    /* Relaxed, twice: no other thread is using the allocator. */
    struct oa_stats *stats = atomic_load_explicit(&allocator->stats, memory_order_relaxed);
    if (stats)
        oa_stats_close(stats, allocator->descriptor.handle, &allocator->pools, caller);
    atomic_store_explicit(&allocator->stats, NULL, memory_order_relaxed);
    if (allocator->name)
        oa_metadata_free(allocator->name);
    allocator->name = NULL;
    allocator->creator = allocator->backing = NULL;
}

bool oa_allocator_rename(struct oa_allocator *allocator, const char *name)
{
    oa_lock(&oa_snapshot_lock);
    if (!allocator->name)
        allocator->name = oa_metadata_alloc(0, OA_NAME_SIZE);
    /* Relaxed: it is stored under the lock. */
    struct oa_stats *stats = atomic_load_explicit(&allocator->stats, memory_order_relaxed);
    bool named = allocator->name != NULL;
    if (named)
        (void)snprintf(allocator->name, OA_NAME_SIZE, "%s", name);
    if (named && stats && oa_stats_index(stats) != 0)
        memcpy(stats->name, allocator->name, OA_NAME_SIZE);
    oa_unlock(&oa_snapshot_lock);
    return named;
}
