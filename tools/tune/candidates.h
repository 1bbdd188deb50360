/* What a plan can place: the sites that ask the default allocator, and static arrays. Sites that a
 * rule cannot tell apart are one candidate. */
#ifndef OA_TOOLS_TUNE_CANDIDATES_H
#define OA_TOOLS_TUNE_CANDIDATES_H

#include "observe/snapshot.h"
#include "target.h"

enum { PHASES = OA_SNAPSHOT_PHASES };

struct candidate {
    json_t *members; /* rows of the report */
    json_t *frames;  /* that tell it from the others, innermost first; none for a static array */
    int64_t size, accesses;
    int64_t live[PHASES];

    /* What the plan does with it. */
    enum tier tier;
    double share;          /* of it that has room there */
    const char *partition; /* or NULL */
    bool has_rule;
};

struct candidates {
    struct candidate *all;
    size_t count, phase_count;

    /* The program's other memory, in each tier and phase. */
    int64_t taken[TIER_COUNT][PHASES];
};

/* The report's sites have their heads. What is too small to be worth a place is left out. */
void find_candidates(struct candidates *candidates, json_t *report);
void free_candidates(struct candidates *candidates);

/* Whether the rule for TAKER would take blocks of OTHER, if that had no rule. */
bool would_take(const struct candidate *taker, const struct candidate *other);

#endif
