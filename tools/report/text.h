/* A report for the terminal. */
#ifndef OA_TOOLS_REPORT_TEXT_H
#define OA_TOOLS_REPORT_TEXT_H

#include <jansson.h>
#include <stdio.h>

void write_text(FILE *out, json_t *report, size_t most_rows);

/* LEAD goes before the title. */
void write_finding(FILE *out, const char *lead, json_t *finding);

#endif
