/* The machine's memory as hwloc describes it, copied into plain tables. */
#ifndef OA_MACHINE_TOPOLOGY_H
#define OA_MACHINE_TOPOLOGY_H

#include "base/message.h"
#include "machine/nodes.h"

/* In all of these, zero means that the firmware does not say. */

struct oa_node {
    int number;
    uint64_t capacity;           /* bytes */
    uint64_t bandwidth, latency; /* MiB/s and ns, from the node's own CPUs */
    char kind[16];               /* hwloc's subtype, such as "HBM" */
    bool ordinary;               /* where first touch puts some CPU's pages */
};

/* How a node looks from a locality. */
struct oa_node_view {
    bool local;
    uint64_t distance; /* the firmware's relative figure */
    uint64_t latency;
    uint64_t height; /* 1 + the levels of the CPU tree that must be climbed to reach it */
};

/* A locality is a set of CPUs that have the same local nodes. */
struct oa_topology {
    size_t node_count, locality_count, cpu_count;
    struct oa_node *nodes;      /* by rising number */
    struct oa_node_view *views; /* a row of node_count for each locality */
    unsigned *cpu_localities;   /* OA_NO_LOCALITY for a number that has no CPU */
    struct oa_nodes allowed;    /* nodes with memory that this process may use */
};

#define OA_NO_LOCALITY (~0U)

/* With neither XML_PATH nor SYNTHETIC, hwloc's description, it loads this machine. After
 * OA_OUT_OF_MEMORY, which also stands for a lack of file descriptors, a later try may succeed. */
oa_status oa_topology_load(struct oa_topology *topology, const char *xml_path,
                           const char *synthetic, struct oa_complaint *complaint);
void oa_topology_free(struct oa_topology *topology);

/* A CPU that came online after the load counts as being in the first locality. */
unsigned oa_topology_locality(const struct oa_topology *topology, int cpu);

/* Figures of like devices differ a little, so only a lead of more than a tenth counts. */
static inline bool oa_clearly_above(uint64_t a, uint64_t b)
{
    return a > b && a - b > b / 10;
}

/* The bytes of all these nodes. */
size_t oa_topology_size(const struct oa_topology *topology, const struct oa_nodes *nodes);

/* Whether the node with this number is one of a locality's own. */
bool oa_is_local_node(const struct oa_topology *topology, unsigned locality, int node);

/* NODE if it is ordinary memory, or else the ordinary node that is nearest to its CPUs. */
int oa_ordinary_node_beside(const struct oa_topology *topology, int node);

/* Those of NODES that are nearest to LOCALITY. */
struct oa_nodes oa_nearest_nodes(const struct oa_topology *topology, unsigned locality,
                                 const struct oa_nodes *nodes);

#endif
