/* Having the command fill in a plan's table, and finding the rule for a stack in it. */
#ifndef OA_ALLOCATOR_PLAN_LOOKUP_H
#define OA_ALLOCATOR_PLAN_LOOKUP_H

#include "allocator/plan_table.h"

/* A table that lists all files that are loaded now, or NULL after a message. *FILE is its
 * descriptor. It enters the dynamic loader, so the caller holds no lock. */
struct oa_plan_table *oa_plan_table_open(int *file);

/* Has the command add what is not in OLD, which may be NULL. Closes the file. After a failure,
 * which has had its message, or if no module is new, it also drops the table and gives false. */
bool oa_plan_table_complete(struct oa_plan_table *table, int file, const struct oa_plan_table *old);

void oa_plan_table_drop(const struct oa_plan_table *table);

enum { OA_NO_RULE = OA_PLAN_RULES };

/* Of the rules that take the stack, the one with most frames, and then the innermost. */
size_t oa_plan_rule_for(const struct oa_plan_table *table, const uintptr_t *addresses,
                        size_t count);

#endif
