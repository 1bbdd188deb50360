/* What a tuning run comes to: the plan, and a summary for the terminal. */
#ifndef OA_TOOLS_TUNE_OUTPUT_H
#define OA_TOOLS_TUNE_OUTPUT_H

#include <stdio.h>

#include "candidates.h"

void write_plan(FILE *out, json_t *report, const struct candidates *candidates,
                const struct target *target);
void write_summary(FILE *out, json_t *report, const struct candidates *candidates,
                   const struct target *target, size_t most_rows);

/* Fills in "planned" in the report's rows. */
void mark_planned(const struct candidates *candidates);

#endif
