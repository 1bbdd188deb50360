/* Which nodes a memory space means on a given machine.
 *
 * Nodes are first sorted into tiers. The ordinary ones, where first touch puts pages, are one tier
 * however much they differ, so a socket with fewer DIMMs does not send its threads to another. The
 * rest are grouped by bandwidth and latency, or by kind where those are unknown. A space is then
 * the whole of the best tier that the process may use, and the ordinary one in a tie.
 *
 * On a socket that has only HBM, that is the ordinary memory. It is then in the HBM tier too. */
#ifndef OA_ALLOCATOR_TIERS_H
#define OA_ALLOCATOR_TIERS_H

#include "allocator/providers.h"
#include "machine/topology.h"

struct oa_tier {
    oa_space space;
    struct oa_nodes members;   /* all its nodes */
    struct oa_nodes nodes;     /* those that the process may use */
    struct oa_nodes forbidden; /* a better tier that the process may not use at all */
    const char *reason;        /* why these nodes, as a phrase */
    bool is_ordinary;          /* it is the memory that first touch gives */
    bool lacks_attributes;     /* there are other tiers, but no figures to compare them by */

    /* oa_space_tier fills these in. */
    enum oa_provider_choice provider; /* never OA_PROVIDER_ANY */
    enum oa_memkind kind;
    struct oa_complaint caveat; /* empty, or how this falls short of what was asked */
};

/* SPACE is one of OpenMP's five. */
struct oa_tier oa_tier_of(const struct oa_topology *topology, oa_space space);

#endif
