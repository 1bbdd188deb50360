/* A snapshot's call stacks as a report has them: the program's own lines, without those of the
 * runtimes and the standard headers. */
#ifndef OA_TOOLS_REPORT_STACKS_H
#define OA_TOOLS_REPORT_STACKS_H

#include <jansson.h>

#include "observe/snapshot.h"

json_t *frames_of(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

/* True if a runtime allocated for its own ends, so that the block is not the program's to free. */
bool is_runtimes_own(const struct oa_snapshot *snapshot, const struct oa_stack *stack);

#endif
