/* From the snapshot that the library hands over to a report. */
#ifndef OA_TOOLS_REPORT_IMPORT_H
#define OA_TOOLS_REPORT_IMPORT_H

#include <jansson.h>

#include "base/message.h"
#include "heat.h"
#include "observe/snapshot.h"

/* Maps the snapshot in FILE. NULL unless it comes from the library of this very version. */
const struct oa_snapshot *open_snapshot(int file);

/* NULL after a failure. */
json_t *import_report(const struct oa_snapshot *snapshot, struct oa_complaint *complaint);

/* The row of the snapshot's only_problem. */
json_t *import_problem(const struct oa_snapshot *snapshot);

/* Adds the nodes of this machine, and the spaces that the run used. Gives its topology, which has
 * no nodes if it cannot be had. */
const struct oa_topology *import_machine(json_t *report, const struct oa_snapshot *snapshot);

/* Adds the memory that ompalloc has not served: the static arrays, and the process's resident size.
 * The process must still be there. */
void import_unserved(json_t *report, const struct oa_snapshot *snapshot, const struct heat *heat);

/* Adds the mapped variables and the remarks on directives. */
void import_variables(json_t *report, const struct oa_snapshot *snapshot);

#endif
