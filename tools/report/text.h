/* A report for the terminal. */
#ifndef OA_TOOLS_REPORT_TEXT_H
#define OA_TOOLS_REPORT_TEXT_H

#include <jansson.h>
#include <stdio.h>

#include "tables.h"

void write_text(FILE *out, json_t *report, size_t most_rows);

/* One line on the programs, their time and their peak. */
void write_heading(FILE *out, const char *lead, json_t *report);

void write_table(FILE *out, const struct table *table);

/* LEAD goes before the title. */
void write_finding(FILE *out, const char *lead, json_t *finding);

#endif
