/* Machines made up with hwloc, and read back as ompalloc reads a recorded one. */
#ifndef TESTS_MACHINE_H
#define TESTS_MACHINE_H

#include "machine/topology.h"

/* What the firmware says of some nodes. Zero and NULL say nothing. */
struct rating {
    const char *nodes;
    uint64_t bandwidth, latency; /* from each node's own CPUs */
    const char *kind;
    uint64_t gibibytes;
};

struct machine {
    const char *synthetic;
    struct rating ratings[4];
    const char *allowed;       /* NULL for all nodes */
    const uint64_t *distances; /* NULL, or a matrix over nodes that are numbered from 0 */
};

/* By way of an XML file. The result lasts until the next call. */
const struct oa_topology *load_machine(struct machine machine);

#endif
