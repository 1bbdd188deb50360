/* What the process was started with, by a batch system, mpirun, taskset or numactl. A thread that
 * binds itself later changes none of it. */
#ifndef OA_MACHINE_INHERITED_H
#define OA_MACHINE_INHERITED_H

#include "machine/nodes.h"

/* The most that Linux can be built for. */
enum { OA_MAX_CPUS = 8192 };

/* Whatever the kernel refused to say is zero. */
struct oa_inherited {
    unsigned long cpus[OA_MAX_CPUS / 64];
    int policy_mode; /* as get_mempolicy gives them */
    struct oa_nodes policy_nodes;
};

const struct oa_inherited *oa_inherited(void);

static inline bool oa_started_on(size_t cpu)
{
    return cpu < OA_MAX_CPUS && (oa_inherited()->cpus[cpu / 64] >> cpu % 64 & 1) != 0;
}

#endif
