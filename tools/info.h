/* What ompalloc info has found out, for the two ways of printing it. */
#ifndef OA_TOOLS_INFO_H
#define OA_TOOLS_INFO_H

#include "allocator/space_tier.h"
#include "gpu/gpu.h"

/* For a figure that is not known, such as the free memory of a recorded machine. */
#define UNKNOWN UINT64_MAX

enum { SPACE_COUNT = 5 };

/* Sizes are totals. Speeds are the best of the nodes, each from its own CPUs. */
struct figures {
    uint64_t size, free;         /* bytes */
    uint64_t bandwidth, latency; /* MiB/s and ns */
};

struct info {
    const char *xml_path; /* NULL for this machine */
    struct oa_topology topology;
    struct oa_tier tiers[SPACE_COUNT];

    /* The rest only for this machine. */
    uint64_t lock_limit; /* UNKNOWN if there is none */
    bool may_pass_lock_limit, may_bind;
    const char *memkind_absence, *jemalloc_absence;
};

struct figures figures_of(const struct info *info, const struct oa_nodes *nodes);

/* Such as "0-3,8". The caller frees it. */
char *cpus_of(const struct info *info, unsigned locality);

/* The kind that hwloc gives, or else "DRAM" for ordinary memory, or "other". */
const char *kind_of(const struct oa_node *node);

void print_text(const struct info *info);
bool print_json(const struct info *info);

#endif
