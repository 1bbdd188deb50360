/* Reports as files. */
#ifndef OA_TOOLS_REPORT_SAVED_H
#define OA_TOOLS_REPORT_SAVED_H

#include <stdio.h>

#include "format.h"

/* Adds the report that SIZE bytes, of any kind, hold. */
bool add_saved_text(struct merger *merger, const char *text, size_t size,
                    struct oa_complaint *complaint);

/* "-" is standard input. Files whose process never wrote its report are left out. NULL after a
 * message, which starts with COMMAND. */
json_t *merge_saved_files(const char *command, char **paths, int count);

/* The file's JSON as it stands, which may be no report at all; or NULL. */
json_t *load_saved_file(const char *path, struct oa_complaint *complaint);

/* False, with nothing written, if the report is past the size that can be read again. */
bool write_json(FILE *out, json_t *report);

#endif
