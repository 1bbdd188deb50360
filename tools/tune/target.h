/* The machine that a plan is made for. */
#ifndef OA_TOOLS_TUNE_TARGET_H
#define OA_TOOLS_TUNE_TARGET_H

#include <jansson.h>

#include "base/text.h"

enum tier { FAST, ORDINARY, LARGE, TIER_COUNT };

struct target {
    /* What the user has said. */
    const char *xml_path;
    struct given {
        bool is_given;
        struct oa_amount amount;
    } sizes[TIER_COUNT], limits[TIER_COUNT]; /* of a host, and of a process */

    /* For all processes of the run together. Zero for a tier that the machine lacks. */
    int64_t room[TIER_COUNT];
    bool has_sockets; /* several, or it is not known */
};

/* Both say what is wrong. VALUE is that of --fit or --limit. */
bool add_fit(struct target *target, const char *value);
bool add_limit(struct target *target, const char *value);

void measure_target(struct target *target, json_t *report);

#endif
