/* The kernel's calls for placing pages and for asking where they are. None needs hwloc. */
#ifndef OA_MACHINE_NUMA_H
#define OA_MACHINE_NUMA_H

#include <ompalloc.h>

#include "machine/nodes.h"

/* ---- Which nodes ---- */

/* True if the machine has memory on one node only, or no notion of nodes. */
bool oa_numa_is_single_node(void);

/* True if the process was started as by numactl --interleave. */
bool oa_numa_started_interleaved(void);

/* The nodes that the cpuset allows now. False if the kernel will not say. */
bool oa_numa_cpuset(struct oa_nodes *nodes);

/* Removes the nodes that the cpuset forbids, and those outside a binding such as numactl's
 * --membind: the one that the process was started with, or the calling thread's own. */
void oa_numa_keep_allowed(struct oa_nodes *nodes);
void oa_numa_keep_allowed_to_thread(struct oa_nodes *nodes);

/* ---- Rules for a range's future page faults ---- */

/* No rule is strict, since a fault under a strict policy kills the process when the node is full.
 */
struct oa_numa_rule {
    /* The preferred node. With several NODES it serves only on Linux before 5.15. */
    int node;

    /* May be NULL. Each page prefers the one of these that is nearest the thread that touches it,
     * or takes the next in turn if INTERLEAVES. */
    const struct oa_nodes *nodes;
    bool interleaves;
};

static inline struct oa_numa_rule oa_numa_prefer(int node)
{
    return (struct oa_numa_rule){.node = node};
}

oa_status oa_numa_set_rule(void *base, size_t size, struct oa_numa_rule rule);
void oa_numa_forget_policy(void *base, size_t size);

/* Sets the rule, unless some resident page is on none of its nodes. */
bool oa_numa_check_rule(void *base, size_t size, struct oa_numa_rule rule);

/* The nodes of the policy at ADDRESS. False if it has none. */
bool oa_numa_policy_nodes(void *address, struct oa_nodes *nodes);

/* ---- Pages ---- */

/* Has the range prefer NODE, and moves its pages there as far as there is room. If RECLAIMS, the
 * kernel makes room by dropping page cache, or by evicting other pages where it may; no thread
 * must fault a page of the range in meanwhile. */
void oa_numa_move_range(void *base, size_t size, int node, bool reclaims);

/* Writes to an untouched page that prefers NODE, so that no huge page can form around it. */
void oa_numa_touch_small_page(void *page, int node);

/* The most pages that one call of the next three takes. */
enum { OA_NUMA_BATCH = 256 };

/* The node of each of COUNT pages; negative for one that is not resident. */
oa_status oa_numa_locate(const void *base, size_t count, int *nodes);

/* The same for pages anywhere in a process, or with zero in this one. It is one system call, which
 * a container may forbid. */
bool oa_numa_locate_each(int process, const void **pages, size_t count, int *nodes);

/* Moves each page to its node, as far as there is room and the kernel allows move_pages. */
void oa_numa_move(void *base, size_t count, const int *nodes);

/* The resident bytes of a range that lie on some nodes, and elsewhere. */
struct oa_census {
    size_t inside, outside;
};

/* Exact for a range of up to SAMPLES whole pages. Of a longer one, it looks at that many. */
struct oa_census oa_numa_census(const void *base, size_t size, const struct oa_nodes *nodes,
                                size_t samples);

#endif
