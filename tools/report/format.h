/* A report is a JSON tree, in memory as on disk. One table says which fields it has and how those
 * of several processes combine; docs/reports.md has the same for users.
 *
 * Only a tree that has been through a merger may be shown: it has every field, of the right type.
 */
#ifndef OA_TOOLS_REPORT_FORMAT_H
#define OA_TOOLS_REPORT_FORMAT_H

#include <jansson.h>
#include <stdbool.h>

#include "base/message.h"

enum {
    MOST_FILE_BYTES = 32 << 20,
    MOST_ROWS = 65536,     /* in any one list of a file */
    MOST_TEXT_BYTES = 512, /* in a name or a path */
    MOST_FRAMES = 6,
    MOST_SITES = 2000, /* are written; the rest are only counted */
    MOST_MOMENTS = 256
};

struct merger {
    json_t *report;
    json_t *rows; /* by their keys, at every level */
};

struct merger merger_start(void);

/* Checks PART, which stays the caller's, and adds it. After a failure the report is of no use. */
bool merger_add(struct merger *merger, json_t *part, struct oa_complaint *complaint);

/* Gives the report, with its lists in order of interest. */
json_t *merger_finish(struct merger *merger);

/* The same three steps for one part. NULL after a failure. */
json_t *report_normalised(json_t *part, struct oa_complaint *complaint);

#endif
