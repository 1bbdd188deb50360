/* Which nodes a memory space means on a given machine.
 *
 * Nodes are first sorted into tiers. The ordinary ones, where first touch puts pages, are one tier
 * however much they differ, so a socket with fewer DIMMs does not send its threads to another. The
 * rest are grouped by bandwidth and latency, or by kind where those are unknown. A space is then
 * the whole of the best tier that the process may use, and the ordinary one in a tie. */
#ifndef OA_ALLOCATOR_TIERS_H
#define OA_ALLOCATOR_TIERS_H

#include "machine/topology.h"

struct oa_tier {
    struct oa_nodes nodes;
    struct oa_nodes forbidden; /* a better tier that the process may not use at all */
    const char *reason;        /* why these nodes, as a phrase */
    bool lacks_attributes;     /* there are other tiers, but no figures to compare them by */
};

/* SPACE is one of OpenMP's five. */
struct oa_tier oa_tier_of(const struct oa_topology *topology, oa_space space);

/* Those of NODES that are nearest to LOCALITY. */
struct oa_nodes oa_nearest_nodes(const struct oa_topology *topology, unsigned locality,
                                 const struct oa_nodes *nodes);

#endif
