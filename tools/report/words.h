/* Figures and places in words, for both the terminal and the page. */
#ifndef OA_TOOLS_REPORT_WORDS_H
#define OA_TOOLS_REPORT_WORDS_H

#include <stdio.h>

#include "format.h"

/* Returned by value, so that it lasts for the expression that it is used in. */
struct figure {
    char text[64];
};
struct phrase {
    char text[MOST_TEXT_BYTES + 64];
};

struct figure size_in_words(int64_t bytes);        /* "96.0 MiB" */
struct figure time_in_words(int64_t milliseconds); /* "2.5 s" */
struct figure count_in_words(int64_t count);       /* "1,024" */

/* "25%", "2.5%". */
struct figure share_in_words(int64_t part, int64_t whole);

/* "1 block", "2 blocks". */
struct figure plural(int64_t count, const char *noun);

/* "solver.c:12", of a frame or a variable, or of a stack's innermost frame. */
struct phrase place_of(json_t *frame_or_stack);

/* "solver.c:12 in solve, from main.c:30 in main", up to COUNT frames. */
json_t *stack_in_words(json_t *stack, size_t count);

/* "the pool was full". A cause of a later version is shown as it is. */
const char *cause_in_words(const char *cause);

/* Adds to a string, after SEPARATOR unless it is empty. */
void append(json_t *string, const char *separator, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The bytes of the character at TEXT, which is UTF-8. *IS_SAFE is false for one that could steer a
 * terminal or reorder a line. */
size_t next_character(const char *text, bool *is_safe);

#endif
