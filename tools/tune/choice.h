/* Deciding where each candidate goes. */
#ifndef OA_TOOLS_TUNE_CHOICE_H
#define OA_TOOLS_TUNE_CHOICE_H

#include "candidates.h"

/* Fills in what the plan does with each, and puts them in the order of their claim to fast memory.
 */
void choose_places(struct candidates *candidates, const struct target *target);

/* The accesses that fast memory will serve. */
int64_t accesses_served_fast(const struct candidates *candidates);

/* Whether a candidate's blocks last, as arrays do, and are not scratch space that comes and goes.
 */
bool is_lasting(const struct candidate *candidate);

#endif
