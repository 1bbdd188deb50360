/* Plans as text. docs/tuning.md has the format.
 *
 *     ompalloc-plan 1
 *     min-size 64K
 *     solver.c:41 in setup@30 from main.c:12 = high_bw   # a comment
 *     static grid = default:partition=blocked */
#ifndef OA_TOOLS_PLAN_RULES_H
#define OA_TOOLS_PLAN_RULES_H

#include "allocator/plan_table.h"
#include "base/text.h"

#define PLAN_FORMAT "ompalloc-plan"
enum { PLAN_VERSION = 1, MOST_PLAN_BYTES = 1 << 20 };

/* Each adds to the table, or says what is wrong. Rules by hand come first. ORIGIN is for messages.
 */
bool read_places(struct oa_plan_table *table, const char *origin, const char *list);
bool read_plan_text(struct oa_plan_table *table, const char *path, const char *text, size_t size);
bool read_plan_file(struct oa_plan_table *table, const char *path);

/* What one of a rule's frames says. */
struct place {
    uint64_t number; /* the line, or the offset */
    enum { AT_LINE, AT_OFFSET, AT_NAME } kind;

    /* The line at which the function that held the line began, and its name; or else zero. */
    int function_line;
    char function[OA_PLAN_TEXT];

    char name[OA_PLAN_TEXT]; /* of a source file; of a function or a loaded file; or of a symbol */
};

oa_status read_place(struct oa_text text, struct place *place, struct oa_complaint *complaint);

#endif
