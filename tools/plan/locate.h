/* Finding the addresses that a plan names, for the library (see allocator/plan_table.h). */
#ifndef OA_TOOLS_PLAN_LOCATE_H
#define OA_TOOLS_PLAN_LOCATE_H

#include <stdbool.h>

/* NULL if this build can follow plans, or else why not. */
const char *plan_absence(void);

/* FILE is the descriptor of the table. */
bool complete_plan_table(int file);

#endif
