/* An allocator's name, its watch, and its counters. The last four are those of ompalloc.h. */
#ifndef OA_ALLOCATOR_COUNTERS_H
#define OA_ALLOCATOR_COUNTERS_H

#include "allocator/handles.h"
#include "observe/watch.h"

struct oa_watch *oa_entry_open_watch(struct oa_entry *entry);

/* NULL unless the allocator is watched. */
static inline struct oa_watch *oa_entry_watch(struct oa_entry *entry)
{
    if (!oa_is_watching())
        return NULL;
    /* Acquire: the watch is complete when it is seen. */
    struct oa_watch *watch = atomic_load_explicit(&entry->watch, memory_order_acquire);
    return watch ? watch : oa_entry_open_watch(entry);
}

/* For an allocator that is being destroyed. */
void oa_entry_close(struct oa_entry *entry, const void *caller);

/* False without memory. */
bool oa_entry_set_name(struct oa_entry *entry, const char *name);

oa_status oa_allocator_set_name(uint64_t handle, const char *name);
oa_status oa_allocator_get_name(uint64_t handle, char *name, size_t size);
oa_status oa_allocator_counter(uint64_t handle, int counter, uint64_t *value);
oa_status oa_allocator_peak_nodes(uint64_t handle, size_t count, size_t *bytes);

#endif
