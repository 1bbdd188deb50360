/* An allocator as the observer knows it: its statistics and its name. */
#ifndef OA_ALLOCATOR_OBSERVED_H
#define OA_ALLOCATOR_OBSERVED_H

#include "allocator/handles.h"
#include "observe/stats.h"

struct oa_stats *oa_allocator_open_stats(struct oa_allocator *allocator);

/* NULL unless the allocator is observed. */
static inline struct oa_stats *oa_allocator_stats(struct oa_allocator *allocator)
{
    if (!oa_is_observing())
        return NULL;
    /* Acquire: the statistics are complete when they are seen. */
    struct oa_stats *stats = atomic_load_explicit(&allocator->stats, memory_order_acquire);
    return stats ? stats : oa_allocator_open_stats(allocator);
}

/* For an allocator that is being destroyed. */
void oa_allocator_close(struct oa_allocator *allocator, const void *caller);

/* False without memory. */
bool oa_allocator_rename(struct oa_allocator *allocator, const char *name);

#endif
