/* The tuning run. Each of its processes saves a report in a folder beside the plan.
 *
 * Under a launcher each rank has an `ompalloc tune` of its own, and they share the folder. The last
 * to end makes the plan. */
#ifndef OA_TOOLS_TUNE_TRIAL_H
#define OA_TOOLS_TUNE_TRIAL_H

#include <jansson.h>

#include "../environment.h"

struct trial {
    int status;     /* the program's, as a shell gives it */
    bool is_last;   /* and so the plan is this process's to make */
    json_t *report; /* of all processes; NULL if it is not the last, or after a message */
};

struct trial run_trial(const char *plan, struct run_settings *settings, char **arguments);

#endif
