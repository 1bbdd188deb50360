/* The kernel's calls for placing pages, and what it says about its nodes. None needs hwloc. */
#ifndef OA_MACHINE_NUMA_H
#define OA_MACHINE_NUMA_H

#include <ompalloc.h>

#include "machine/nodes.h"

/* True if the machine has memory on one node only, or no notion of nodes. */
bool oa_numa_is_single_node(void);

/* Removes the nodes that the cpuset forbids, and those outside a binding such as numactl's
 * --membind. Removes none if the kernel will not say. */
void oa_numa_keep_allowed(struct oa_nodes *nodes);

struct oa_node_memory {
    size_t total, free;
    size_t reclaimable; /* page cache and the like */
};
bool oa_numa_node_memory(int node, struct oa_node_memory *memory);

/* False if SIZE more resident bytes, on any nodes, would bring on the OOM killer, that of a
 * cgroup included. A range with a policy of its own is free of the process's binding; others are
 * BOUND by it. */
bool oa_numa_machine_has_room(size_t size, bool bound);

/* Policies for a range's future page faults. Neither is strict, since a fault under a strict policy
 * kills the process when the node is full. */
oa_status oa_numa_prefer(void *base, size_t size, int node);
void oa_numa_interleave(void *base, size_t size, const struct oa_nodes *nodes);
void oa_numa_forget_policy(void *base, size_t size);

/* The nodes of the policy at ADDRESS. False if it has none. */
bool oa_numa_policy_nodes(void *address, struct oa_nodes *nodes);

/* True if every resident page of a range that prefers NODE is on it. */
bool oa_numa_is_on(void *base, size_t size, int node);

/* The most pages that one call of the next two takes. */
enum { OA_NUMA_BATCH = 256 };

/* The node of each of COUNT pages; negative for one that is not resident. */
oa_status oa_numa_locate(const void *base, size_t count, int *nodes);

/* Moves each page to its node, as far as there is room; the kernel reclaims page cache for it. */
void oa_numa_move(void *base, size_t count, const int *nodes);

#endif
