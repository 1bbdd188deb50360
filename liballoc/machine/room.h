/* How much more the kernel will give: on some nodes, on the whole machine, of locked memory and of
 * mappings. Each answer is out of date as soon as it is given. Where the kernel does not say, there
 * is room. */
#ifndef OA_MACHINE_ROOM_H
#define OA_MACHINE_ROOM_H

#include "machine/nodes.h"

struct oa_node_memory {
    size_t total, free;
    size_t idle_cache;  /* page cache that the kernel drops before anything else */
    size_t other_cache; /* the rest of what it can drop */
};
bool oa_node_memory(int node, struct oa_node_memory *memory);

/* True if the kernel may make room on a node by swapping live pages out, or by demoting them. */
bool oa_kernel_evicts(void);

/* The bytes that NODES can take without evicting a live page. Stops counting at ENOUGH. */
size_t oa_nodes_room(const struct oa_nodes *nodes, size_t enough);

/* Where a range is advised to have huge pages, or its rule names several nodes, the kernel would
 * rather take a huge page from any node than small ones from the right one. True if that may send
 * some of SIZE new bytes away from NODES, since too much of their free memory is in fragments. An
 * empty set stands for all nodes. */
bool oa_huge_pages_may_stray(const struct oa_nodes *nodes, size_t size);

/* The resident bytes that can be added anywhere without bringing on the OOM killer, that of a
 * cgroup included. Pages with a policy of their own are free of the thread's binding; others are
 * BOUND by it. If the cgroup has no room for SIZE, it says so once. */
size_t oa_machine_room(size_t size, bool bound);

/* Asking takes several files, so each answer also leaves a small share of the room to be used
 * without asking. Takes SIZE bytes of that share, if they are there. */
bool oa_machine_room_is_known(size_t size);

/* False if locking SIZE more bytes would pass RLIMIT_MEMLOCK. */
bool oa_may_lock(size_t size);

/* False if COUNT more mappings would take the process past half of vm.max_map_count. */
bool oa_may_add_mappings(size_t count);

#endif
