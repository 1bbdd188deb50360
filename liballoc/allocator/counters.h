/* An allocator's name, its stats, and its counters. The last four are those of ompalloc.h. */
#ifndef OA_ALLOCATOR_COUNTERS_H
#define OA_ALLOCATOR_COUNTERS_H

#include "allocator/handles.h"
#include "observe/stats.h"

struct oa_stats *oa_allocator_open_stats(struct oa_allocator *allocator);

/* NULL unless the allocator is observed. */
static inline struct oa_stats *oa_allocator_stats(struct oa_allocator *allocator)
{
    if (!oa_is_observing())
        return NULL;
    /* Acquire: the stats is complete when it is seen. */
    struct oa_stats *stats = atomic_load_explicit(&allocator->stats, memory_order_acquire);
    return stats ? stats : oa_allocator_open_stats(allocator);
}

/* For an allocator that is being destroyed. */
void oa_allocator_close(struct oa_allocator *allocator, const void *caller);

/* False without memory. */
bool oa_allocator_rename(struct oa_allocator *allocator, const char *name);

oa_status oa_allocator_set_name(uint64_t handle, const char *name);
oa_status oa_allocator_get_name(uint64_t handle, char *name, size_t size);
oa_status oa_allocator_counter(uint64_t handle, int counter, uint64_t *value);
oa_status oa_allocator_peak_nodes(uint64_t handle, size_t count, size_t *bytes);

#endif
