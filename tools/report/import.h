/* From the snapshot that the library hands over to a report. */
#ifndef OA_TOOLS_REPORT_IMPORT_H
#define OA_TOOLS_REPORT_IMPORT_H

#include <jansson.h>

#include "base/message.h"
#include "observe/snapshot.h"

/* Maps the snapshot in FILE. NULL unless it comes from the library of this very version. */
const struct oa_snapshot *open_snapshot(int file);

/* NULL after a failure. */
json_t *import_report(const struct oa_snapshot *snapshot, struct oa_complaint *complaint);

/* The row of the snapshot's only_problem. */
json_t *import_problem(const struct oa_snapshot *snapshot);

/* Adds the nodes of this machine, and the spaces that the run used. */
void import_machine(json_t *report, const struct oa_snapshot *snapshot);

#endif
