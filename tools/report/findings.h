/* What a report comes to, in plain words. A finding has a kind, a severity, a title, a detail and
 * advice. */
#ifndef OA_TOOLS_REPORT_FINDINGS_H
#define OA_TOOLS_REPORT_FINDINGS_H

#include <jansson.h>

/* Replaces the report's findings, most urgent first. */
void add_findings(json_t *report);

json_t *finding_for_problem(json_t *problem);

#endif
