/* The tier that a memory space stands for in this process: the one that the firmware's figures pick
 * (tiers.h), unless the program or memkind names nodes. `ompalloc info` prints the same tiers that
 * allocators use. */
#ifndef OA_ALLOCATOR_SPACE_TIER_H
#define OA_ALLOCATOR_SPACE_TIER_H

#include "allocator/tiers.h"

/* False if the machine has one node, and SPACE can mean nothing but default memory. */
bool oa_space_needs_topology(oa_space space);

/* SPACE is checked and needs no device. Without a TOPOLOGY the tier has no nodes. memkind can speak
 * only for the machine that it runs on, and is asked only if LIVE. FORCED is not absent. */
struct oa_tier oa_space_tier(const struct oa_topology *topology, bool live, oa_space space,
                             enum oa_provider_choice forced);

/* The tier's nodes near the CPUs that the process started with, so that a rank that is bound to a
 * socket keeps to it. A process that started on every socket has them all, and so has one that
 * named the nodes itself. */
struct oa_nodes oa_nodes_of_process(const struct oa_topology *topology, const struct oa_tier *tier);

#endif
