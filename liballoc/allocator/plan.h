/* The plan for a memory space: its nodes and its provider, and why. `ompalloc info` prints the same
 * plans that allocators follow. */
#ifndef OA_ALLOCATOR_PLAN_H
#define OA_ALLOCATOR_PLAN_H

#include "allocator/tiers.h"
#include "provider/host.h"

enum oa_provider_choice {
    OA_PROVIDER_ANY,
    OA_PROVIDER_HWLOC,
    OA_PROVIDER_MEMKIND,
    OA_PROVIDER_JEMALLOC
};

struct oa_plan {
    oa_space space;
    struct oa_tier tier;
    enum oa_provider_choice provider; /* never OA_PROVIDER_ANY */
    bool by_memkind;                  /* memkind named the nodes */
    struct oa_complaint caveat;       /* empty, or how this falls short of what was asked */
};

const char *oa_provider_name(enum oa_provider_choice provider);

/* Reads a value of OMPALLOC_PROVIDER. Empty text is OA_PROVIDER_ANY. */
oa_status oa_provider_from_text(const char *text, enum oa_provider_choice *provider,
                                struct oa_complaint *complaint);

/* True if the plan for SPACE could name other nodes than the only one, or another provider than
 * FORCED; that is, if the topology is worth loading. */
bool oa_plan_needs_topology(oa_space space);

/* SPACE is checked and needs no device. Without a TOPOLOGY the plan has no nodes. memkind can speak
 * only for the machine that it runs on, and is asked only if LIVE. */
struct oa_plan oa_plan_for(const struct oa_topology *topology, bool live, oa_space space,
                           enum oa_provider_choice forced);

/* Opens the plan's provider in a record that has its treatment. */
oa_status oa_plan_open(const struct oa_plan *plan, struct oa_host_provider *provider);

#endif
