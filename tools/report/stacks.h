/* A snapshot's call stacks as a report has them: the program's own lines, without those of the
 * runtimes and the standard headers. */
#ifndef OA_TOOLS_REPORT_STACKS_H
#define OA_TOOLS_REPORT_STACKS_H

#include <jansson.h>

#include "observe/snapshot.h"

json_t *frames_of(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

/* How many of those lie inside a parallel region or a task. Zero for a stack outside any. */
size_t region_frames_of(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

bool is_ompallocs_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

/* False if a runtime or someone else's library has allocated, so that the block is not for the
 * program's author to free. */
bool is_programs_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

#endif
