/* A page policy says where the pages of some host memory go, when, and whether they are locked.
 * demand.c makes a range resident there at once, and preference.c leaves that to the first touch.
 *
 * Between commits a whole region has one rule for its page faults, the resting rule. A range gets
 * other rules only while it is placed, so that the kernel can keep the region as one mapping. */
#ifndef OA_PROVIDER_PAGE_POLICY_H
#define OA_PROVIDER_PAGE_POLICY_H

#include "machine/numa.h"
#include "machine/topology.h"
#include "provider/provider.h"

enum oa_layout {
    OA_LAYOUT_ANYWHERE, /* the kernel decides, as for malloc's memory; the nodes are unused */
    OA_LAYOUT_NEAR,
    OA_LAYOUT_BLOCKED,
    OA_LAYOUT_INTERLEAVED
};

struct oa_page_policy {
    enum oa_layout layout;
    bool pinned;
    bool lazy;        /* a preference, and not a demand */
    bool spills;      /* when NODES are full, a resident range goes on to the rest of REACH */
    size_t part_size; /* for OA_LAYOUT_INTERLEAVED; zero to suit each block */

    /* Those nearest the allocating thread, or those that the parts of a block go round. */
    struct oa_nodes nodes;

    /* These include NODES. A page that lies on none of them has missed. */
    struct oa_nodes reach;

    /* Where to go if the cpuset changes and excludes REACH. TOPOLOGY may be NULL. */
    struct oa_nodes tier;
    const struct oa_topology *topology;

    bool is_ordinary; /* the tier is the ordinary memory */

    /* For a preference's message. */
    oa_space space;
    const char *space_name;
};

/* Whole pages to be placed: a slab, or all of one block. */
struct oa_range {
    char *base;
    size_t size, page_size;
    enum oa_use use;
    bool is_fresh;   /* no page of it is resident or holds data */
    size_t old_size; /* of a block that changes its size, or zero */
};

bool oa_page_policies_equal(const struct oa_page_policy *a, const struct oa_page_policy *b);

static inline bool oa_page_policy_spreads(const struct oa_page_policy *policy)
{
    return policy->layout == OA_LAYOUT_BLOCKED || policy->layout == OA_LAYOUT_INTERLEAVED;
}

struct oa_numa_rule oa_resting_rule(const struct oa_page_policy *policy);

/* POLICY, or its like in *CHANGED if the cpuset no longer allows all of its nodes. NULL if it
 * allows none of the tier. */
const struct oa_page_policy *oa_page_policy_now(const struct oa_page_policy *policy,
                                                struct oa_page_policy *changed);

/* ---- The parts of a block that is spread ---- */

struct oa_part {
    char *end;
    int node;
};

/* The part that holds AT. */
struct oa_part oa_part_at(const struct oa_page_policy *policy, const struct oa_range *range,
                          const char *at);

size_t oa_part_count(const struct oa_page_policy *policy, const struct oa_range *range);

/* Forbids huge pages where one could lie across the end of a part. Otherwise they are asked for if
 * they cost no memory, since the block IS_RESIDENT, or if the user wants them throughout. */
void oa_advise_on_parts(const struct oa_page_policy *policy, const struct oa_range *range,
                        bool have_own_rules, bool is_resident);

/* Gives each part from AT on a rule, and so a mapping, of its own. If MOVES, pages that are
 * resident on another node follow as far as there is room. */
oa_status oa_set_part_rules(const struct oa_page_policy *policy, const struct oa_range *range,
                            char *at, bool moves);

/* Where the work on a range starts: pages before that are placed already. */
char *oa_first_to_place(const struct oa_page_policy *policy, const struct oa_range *range);

#endif
