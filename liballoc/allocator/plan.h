/* The plan for a memory space: its nodes and its provider, and why. `ompalloc info` prints the same
 * plans that allocators follow. */
#ifndef OA_ALLOCATOR_PLAN_H
#define OA_ALLOCATOR_PLAN_H

#include "allocator/tiers.h"
#include "provider/memkind.h"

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
    enum oa_memkind kind;       /* other than the default only for memkind, and for huge pages */
    struct oa_complaint caveat; /* empty, or how this falls short of what was asked */
};

const char *oa_provider_name(enum oa_provider_choice provider);

/* Reads a value of OMPALLOC_PROVIDER. Empty text is OA_PROVIDER_ANY. */
oa_status oa_provider_from_text(const char *text, enum oa_provider_choice *provider,
                                struct oa_complaint *complaint);

/* NULL if the provider can be used in this process, or else why not. */
const char *oa_provider_absence(enum oa_provider_choice provider);

/* False if the machine has one node, and SPACE can mean nothing but default memory. */
bool oa_plan_needs_topology(oa_space space);

/* SPACE is checked and needs no device. Without a TOPOLOGY the plan has no nodes. memkind can speak
 * only for the machine that it runs on, and is asked only if LIVE. FORCED is not absent. */
struct oa_plan oa_plan_for(const struct oa_topology *topology, bool live, oa_space space,
                           enum oa_provider_choice forced);

/* Opens the plan's provider in a RECORD that has its treatment. */
oa_status oa_plan_open(const struct oa_plan *plan, struct oa_host_provider *record,
                       struct oa_provider **provider);

#endif
