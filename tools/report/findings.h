/* What a report comes to, in plain words. A finding has a kind, a severity, a title, a detail and
 * advice. */
#ifndef OA_TOOLS_REPORT_FINDINGS_H
#define OA_TOOLS_REPORT_FINDINGS_H

#include <jansson.h>

/* Replaces the report's findings, most urgent first. */
void add_findings(json_t *report);

json_t *finding_for_problem(json_t *problem);

/* The rest is for the files that make findings. */

enum { WORTH_A_REMARK = 16 << 20 /* bytes */ };

/* Takes over the three strings. */
json_t *finding(const char *kind, const char *severity, json_t *title, json_t *detail,
                json_t *advice);

/* Adds a sentence to TEXT, of LEAD and the first frames. */
void add_stack(json_t *text, const char *lead, json_t *stack);

/* Requests that failed or missed their memory, and pages that lie far from their threads. */
void add_findings_of_placement(json_t *report);
void add_finding_of_leaks(json_t *report);

/* Each gives NULL for a row that is in order. The last is for a saved run whose copies were only
 * counted, and not compared. */
json_t *finding_for_wrong_map(json_t *report, json_t *remark);
json_t *finding_for_wasted_copy(json_t *report, json_t *remark);
json_t *finding_for_traffic(json_t *report, json_t *variable);

#endif
