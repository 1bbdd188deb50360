/* Reading and making the values in a report's tree. A missing value reads as zero or as empty. */
#ifndef OA_TOOLS_REPORT_VALUES_H
#define OA_TOOLS_REPORT_VALUES_H

#include <jansson.h>
#include <string.h>

#include "base/bits.h"

/* The body may not change the list. */
#define EACH(item, list)                                                                           \
    for (struct {                                                                                  \
             json_t *all;                                                                          \
             size_t next;                                                                          \
         } item##_at = {list, 0};                                                                  \
         item##_at.all; item##_at.all = NULL)                                                      \
        for (json_t * (item); ((item) = json_array_get(item##_at.all, item##_at.next++));)

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* Of two counts. It stops at the largest. */
static inline int64_t sum(int64_t a, int64_t b)
{
    return __builtin_add_overflow(a, b, &a) ? INT64_MAX : a;
}

static inline json_t *list_of(json_t *record, const char *name)
{
    return json_object_get(record, name);
}

static inline int64_t count_of(json_t *record, const char *name)
{
    return json_integer_value(json_object_get(record, name));
}

static inline bool has_count(json_t *record, const char *name)
{
    return json_is_integer(json_object_get(record, name));
}

static inline bool flag_of(json_t *record, const char *name)
{
    return json_is_true(json_object_get(record, name));
}

static inline const char *text_in(json_t *string)
{
    const char *text = json_string_value(string);
    return text ? text : "";
}

static inline const char *text_of(json_t *record, const char *name)
{
    return text_in(json_object_get(record, name));
}

static inline bool has_text(json_t *record, const char *name)
{
    return text_of(record, name)[0] != '\0';
}

static inline bool text_is(json_t *record, const char *name, const char *text)
{
    return strcmp(text_of(record, name), text) == 0;
}

static inline void set_count(json_t *record, const char *name, int64_t count)
{
    json_object_set_new(record, name, json_integer(count));
}

static inline void add_count(json_t *record, const char *name, int64_t more)
{
    set_count(record, name, sum(count_of(record, name), more));
}

/* The sum of one field over a list. */
int64_t total_of(json_t *list, const char *name);

/* The first row with this "name", or NULL. */
json_t *row_named(json_t *list, const char *name);

/* Any bytes, as text that a report may hold. Of a long one the end is kept, as suits a path. */
json_t *text_from(const char *bytes);

json_t *history_of(int64_t interval_ms, const int64_t *bytes, size_t count);

/* Heaviest first. Equals keep their order. */
void sort_down(json_t *list, int64_t (*weight)(json_t *row));

/* Ends the command if there is no memory. jansson uses it too, so no caller tests for NULL. */
void *allocate_or_exit(size_t size);

#endif
