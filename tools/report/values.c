#include "values.h"

#include <stdio.h>
#include <stdlib.h>

#include "format.h"

int64_t total_of(json_t *list, const char *name)
{
    int64_t total = 0;
    EACH (row, list)
        total = sum(total, count_of(row, name));
    return total;
}

json_t *row_named(json_t *list, const char *name)
{
    EACH (row, list)
        if (text_is(row, "name", name))
            return row;
    return NULL;
}

json_t *text_from(const char *bytes)
{
    char text[MOST_TEXT_BYTES + 1];
    const char *start = bytes + strlen(bytes) - oa_min(strlen(bytes), MOST_TEXT_BYTES);
    while (start > bytes && (*start & 0xc0) == 0x80)
        start++;
    (void)snprintf(text, sizeof text, "%s", start);
    json_t *string = json_string(text);
    if (string)
        return string;
    /* It is not UTF-8. */
    for (char *byte = text; *byte != '\0'; byte++)
        if (*byte & 0x80)
            *byte = '?';
    return json_string(text);
}

json_t *history_of(int64_t interval_ms, const int64_t *bytes, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(larger(bytes[i], 0)));
    return json_pack("{sI so}", "interval_ms", (json_int_t)interval_ms, "bytes", list);
}

struct weighed {
    json_t *row;
    int64_t weight;
    size_t position;
};

static int compare(const void *first, const void *second)
{
    const struct weighed *a = first, *b = second;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

void sort_down(json_t *list, int64_t (*weight)(json_t *row))
{
    size_t count = json_array_size(list);
    struct weighed *rows = allocate_or_exit(count * sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        json_t *row = json_incref(json_array_get(list, i));
        // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): a list's size cannot wrap
        rows[i] = (struct weighed){row, weight(row), i};
    }
    qsort(rows, count, sizeof *rows, compare);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(list, i, rows[i].row);
    free(rows);
}

void *allocate_or_exit(size_t size)
{
    void *block = malloc(oa_max(size, 1));
    if (!block) {
        oa_warn("report: out of memory");
        exit(EXIT_FAILURE);
    }
    return block;
}
