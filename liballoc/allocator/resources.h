/* OpenMP 6.0's view of a memory space: a list of resources, which on the host are NUMA nodes, and
 * the devices that can reach it. Each function prints why, if it fails. */
#ifndef OA_ALLOCATOR_RESOURCES_H
#define OA_ALLOCATOR_RESOURCES_H

#include <ompalloc.h>
#include <stdbool.h>

/* Zero for what is no space. */
int oa_space_resource_count(oa_space space);

/* RESOURCES are positions in the space's list. Gives the null space, 0, on failure. */
oa_space oa_subspace(oa_space space, int count, const int *resources);

/* Memory that all the devices reach, and the host too if WITH_HOST. Without a GPU among them that
 * is SPACE, as LLVM 22 numbers it. One GPU alone gets its own memory, and any other set the first
 * GPU's managed memory. Gives the null space if there is none. */
oa_space oa_space_for_devices(int count, const int *devices, bool with_host, oa_space space);
oa_space oa_space_for_all_devices(oa_space space);

/* An allocator with default traits in SPACE, the same each time. The null space gives null. */
oa_allocator oa_allocator_for_space(oa_space space);

#endif
