/* A report's tables in words, the same for the terminal and the page. */
#ifndef OA_TOOLS_REPORT_TABLES_H
#define OA_TOOLS_REPORT_TABLES_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum { MOST_COLUMNS = 8, TABLE_COUNT = 6 };

struct table {
    const char *title;
    const char *headings[MOST_COLUMNS + 1]; /* end with NULL */
    unsigned figures;                       /* a bit for each column that is set flush right */

    /* Each is a list of strings: one for each column, and then any notes to go below them. A string
     * in place of a row heads the rows that follow. */
    json_t *rows;
    int64_t omitted;
};

/* Fills in those with rows, up to MOST_ROWS each, and returns their number. The caller releases the
 * rows. If GROUPS, many sites are put under the functions that they stand in. */
size_t make_tables(json_t *report, size_t most_rows, bool groups,
                   struct table tables[static TABLE_COUNT]);

/* "solver", or "solver and 2 other programs". */
json_t *programs_in_words(json_t *report);

/* "process 12", "rank 3", or "64 processes". */
json_t *processes_in_words(json_t *report);

int64_t duration_of(json_t *report);

/* What to say in place of findings. */
const char *why_no_findings(json_t *report);

#endif
