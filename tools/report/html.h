/* A report as one page, with no script and nothing to load. */
#ifndef OA_TOOLS_REPORT_HTML_H
#define OA_TOOLS_REPORT_HTML_H

#include <jansson.h>
#include <stdio.h>

void write_html(FILE *out, json_t *report, size_t most_rows);

/* The rest is for the files that write the page. */

/* As fprintf, but each %s is escaped, so that no name can become markup. It knows only %s, %d and
 * %f, which has two decimals. */
void markup(FILE *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

void write_heat(FILE *out, json_t *report);
void write_histories(FILE *out, json_t *report);
void write_node_map(FILE *out, json_t *report);

extern const char page_style[];

#endif
