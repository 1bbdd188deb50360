/* The names and counters of ompalloc.h. */
#ifndef OA_ALLOCATOR_COUNTERS_H
#define OA_ALLOCATOR_COUNTERS_H

#include <ompalloc.h>

oa_status oa_allocator_set_name(uint64_t handle, const char *name);
oa_status oa_allocator_get_name(uint64_t handle, char *name, size_t size);
oa_status oa_allocator_counter(uint64_t handle, int counter, uint64_t *value);
oa_status oa_allocator_peak_nodes(uint64_t handle, size_t count, size_t *bytes);

#endif
