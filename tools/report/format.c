#include "format.h"

#include <stdlib.h>
#include <string.h>

#include "observe/report_file.h"
#include "values.h"

enum type { TEXT, COUNT, OPTIONAL_COUNT, FLAG, RECORD, STACK, SERIES, ROWS };

/* Rows with the same keys become one. */
enum rule { KEY, FIRST, SUM, MOST };

struct field {
    const char *name;
    enum type type;
    enum rule rule;
    bool is_later;               /* older files lack it, and it is then zero or empty */
    const struct field *members; /* end with a null name */
};

#define FIELDS(name, ...) static const struct field name[] = {__VA_ARGS__, {0}}
#define FIELD(name, type, rule) {name, type, rule, false, NULL}
#define LATER(name, type, rule) {name, type, rule, true, NULL}
#define NESTED(name, type, rule, members) {name, type, rule, false, members}
#define LATER_ROWS(name, members) {name, ROWS, SUM, true, members}

/* What sites and static arrays have in common. */
#define USE                                                                                        \
    LATER("samples", COUNT, SUM), LATER("accesses", COUNT, SUM),                                   \
        LATER("local_accesses", COUNT, SUM), LATER("remote_accesses", COUNT, SUM),                 \
        LATER("divided_accesses", COUNT, SUM), LATER("shared_accesses", COUNT, SUM),               \
        LATER_ROWS("nodes", share), LATER("planned", TEXT, FIRST)

FIELDS(frame, FIELD("file", TEXT, KEY), FIELD("line", COUNT, KEY), FIELD("function", TEXT, KEY),
       LATER("function_line", COUNT, KEY));

FIELDS(process, FIELD("run", TEXT, KEY), FIELD("host", TEXT, KEY), FIELD("process", COUNT, KEY),
       FIELD("rank", OPTIONAL_COUNT, KEY), FIELD("program", TEXT, FIRST),
       FIELD("milliseconds", COUNT, FIRST), FIELD("signal", COUNT, FIRST),
       FIELD("checked", FLAG, FIRST), FIELD("peak_bytes", COUNT, FIRST),
       FIELD("fallback_bytes", COUNT, FIRST), LATER("ending", TEXT, FIRST),
       LATER("has_plan", FLAG, FIRST), LATER("samples", COUNT, FIRST),
       LATER("resident_bytes", COUNT, FIRST), LATER("stack_bytes", COUNT, FIRST),
       LATER("file_bytes", COUNT, FIRST));

FIELDS(node, FIELD("number", COUNT, KEY), FIELD("kind", TEXT, FIRST),
       FIELD("size_bytes", COUNT, MOST));

FIELDS(series, FIELD("interval_ms", COUNT, FIRST));

FIELDS(space, FIELD("name", TEXT, KEY), FIELD("nodes", TEXT, FIRST),
       FIELD("size_bytes", COUNT, MOST), FIELD("ordinary", FLAG, FIRST),
       FIELD("limit_bytes", OPTIONAL_COUNT, SUM), NESTED("history", SERIES, SUM, series));

FIELDS(traits, FIELD("alignment", COUNT, KEY), FIELD("pool_size", COUNT, KEY),
       FIELD("access", TEXT, KEY), FIELD("fallback", TEXT, KEY), FIELD("fb_data", TEXT, KEY),
       FIELD("pinned", FLAG, KEY), FIELD("partition", TEXT, KEY), FIELD("part_size", COUNT, KEY));

FIELDS(fallback, FIELD("cause", TEXT, KEY), FIELD("count", COUNT, SUM), FIELD("bytes", COUNT, SUM));

FIELDS(share, FIELD("node", COUNT, KEY), FIELD("bytes", COUNT, SUM));

FIELDS(phase, FIELD("phase", COUNT, KEY), FIELD("bytes", COUNT, SUM));

FIELDS(allocator, FIELD("name", TEXT, KEY), FIELD("space", TEXT, KEY),
       NESTED("traits", RECORD, KEY, traits), FIELD("instances", COUNT, SUM),
       FIELD("peak_bytes", COUNT, SUM), FIELD("live_bytes", COUNT, SUM),
       FIELD("demand_bytes", COUNT, MOST), FIELD("allocations", COUNT, SUM),
       FIELD("frees", COUNT, SUM), FIELD("leaked_bytes", COUNT, SUM),
       FIELD("leaked_blocks", COUNT, SUM), NESTED("fallbacks", ROWS, SUM, fallback),
       NESTED("nodes", ROWS, SUM, share), FIELD("untouched_bytes", COUNT, SUM),
       FIELD("device_bytes", COUNT, SUM));

FIELDS(site, NESTED("stack", STACK, KEY, frame), FIELD("asked", TEXT, KEY),
       FIELD("served", TEXT, KEY), FIELD("cause", TEXT, KEY), FIELD("peak_bytes", COUNT, SUM),
       FIELD("allocations", COUNT, SUM), FIELD("leaked_bytes", COUNT, SUM),
       FIELD("leaked_blocks", COUNT, SUM), FIELD("failures", COUNT, SUM),
       FIELD("failed_bytes", COUNT, SUM), LATER("missed_blocks", COUNT, SUM),
       LATER("missed_bytes", COUNT, SUM), USE, LATER("region_frames", COUNT, MOST),
       LATER("largest_bytes", COUNT, MOST), LATER_ROWS("phases", phase));

FIELDS(array, FIELD("name", TEXT, KEY), FIELD("file", TEXT, KEY), FIELD("size_bytes", COUNT, SUM),
       FIELD("resident_bytes", COUNT, SUM), USE);

FIELDS(variable, FIELD("name", TEXT, KEY), FIELD("file", TEXT, KEY), FIELD("line", COUNT, KEY),
       FIELD("device", COUNT, KEY), FIELD("largest_bytes", COUNT, MOST),
       FIELD("mappings", COUNT, SUM), FIELD("copies_to", COUNT, SUM), FIELD("bytes_to", COUNT, SUM),
       FIELD("copies_from", COUNT, SUM), FIELD("bytes_from", COUNT, SUM),
       LATER("compared", FLAG, FIRST));

FIELDS(remark, FIELD("kind", TEXT, KEY), FIELD("name", TEXT, KEY), FIELD("file", TEXT, KEY),
       FIELD("line", COUNT, KEY), FIELD("device", COUNT, KEY), FIELD("count", COUNT, SUM),
       FIELD("bytes", COUNT, SUM));

FIELDS(problem, FIELD("kind", TEXT, KEY), FIELD("allocator", TEXT, KEY), FIELD("given", TEXT, KEY),
       NESTED("allocated_at", STACK, KEY, frame), NESTED("freed_at", STACK, KEY, frame),
       NESTED("found_at", STACK, KEY, frame), FIELD("size_bytes", COUNT, MOST),
       FIELD("count", COUNT, SUM));

FIELDS(whole, NESTED("processes", ROWS, SUM, process), NESTED("problems", ROWS, SUM, problem),
       NESTED("allocators", ROWS, SUM, allocator), NESTED("sites", ROWS, SUM, site),
       FIELD("omitted_sites", COUNT, SUM), LATER_ROWS("static_arrays", array),
       NESTED("variables", ROWS, SUM, variable), LATER_ROWS("remarks", remark),
       NESTED("nodes", ROWS, SUM, node), NESTED("spaces", ROWS, SUM, space));

/* ---- Checking ----
 *
 * These give a copy with only the fields of the table, or NULL. Later versions of ompalloc may add
 * others without a new version of the format. */

static json_t *checked_record(json_t *record, const struct field *fields, const char *owner,
                              struct oa_complaint *complaint);

/* Tools that rewrite JSON may spell 1000000 as 1e6. */
static json_t *checked_count(json_t *value)
{
    if (json_is_integer(value))
        return json_integer_value(value) >= 0 ? json_integer(json_integer_value(value)) : NULL;
    double real = json_is_real(value) ? json_real_value(value) : -1;
    return real >= 0 && real < 0x1p63 && real == (double)(int64_t)real ? json_integer((int64_t)real)
                                                                       : NULL;
}

static json_t *checked_list(json_t *list, size_t most, const struct field *field,
                            struct oa_complaint *complaint)
{
    if (json_array_size(list) > most)
        oa_complain(complaint, OA_TOO_MANY, "'%s' has more than %zu entries", field->name, most);
    json_t *copy = json_is_array(list) && json_array_size(list) <= most ? json_array() : NULL;
    EACH (item, list) {
        if (copy && json_array_append_new(
                        copy, field->type == SERIES
                                  ? checked_count(item)
                                  : checked_record(item, field->members, field->name, complaint))) {
            json_decref(copy);
            return NULL;
        }
    }
    return copy;
}

static json_t *checked_series(json_t *value, const struct field *field,
                              struct oa_complaint *complaint)
{
    json_t *copy = checked_record(value, field->members, field->name, complaint);
    int64_t interval = count_of(copy, "interval_ms");
    if (interval > 0 && interval <= INT64_MAX / MOST_MOMENTS &&
        json_object_set_new(
            copy, "bytes", checked_list(list_of(value, "bytes"), MOST_MOMENTS, field, complaint)) ==
            0)
        return copy;
    json_decref(copy);
    return NULL;
}

static json_t *checked_value(json_t *value, const struct field *field,
                             struct oa_complaint *complaint)
{
    if (!value && field->is_later)
        return field->type == TEXT   ? json_string("")
               : field->type == FLAG ? json_false()
               : field->type == ROWS ? json_array()
                                     : json_integer(0);
    switch (field->type) {
    case TEXT:
        return json_is_string(value) && json_string_length(value) <= MOST_TEXT_BYTES
                   ? json_incref(value)
                   : NULL;
    case OPTIONAL_COUNT:
        return json_is_null(value) ? value : checked_count(value);
    case COUNT:
        return checked_count(value);
    case FLAG:
        return json_is_boolean(value) ? value : NULL;
    case RECORD:
        return checked_record(value, field->members, field->name, complaint);
    case SERIES:
        return checked_series(value, field, complaint);
    default:
        return checked_list(value, field->type == STACK ? MOST_FRAMES : MOST_ROWS, field,
                            complaint);
    }
}

static json_t *checked_record(json_t *record, const struct field *fields, const char *owner,
                              struct oa_complaint *complaint)
{
    static const char *const wanted[] = {[TEXT] = "text of at most 512 bytes",
                                         [COUNT] = "a whole number from 0 on",
                                         [OPTIONAL_COUNT] = "null or a whole number from 0 on",
                                         [FLAG] = "true or false",
                                         [RECORD] = "an object",
                                         [STACK] = "a list of objects",
                                         [SERIES] = "an interval with a list of whole numbers",
                                         [ROWS] = "a list of objects"};
    json_t *copy = json_is_object(record) ? json_object() : NULL;
    for (const struct field *field = fields; copy && field->name; field++) {
        json_t *value = json_object_get(record, field->name);
        if (json_object_set_new(copy, field->name, checked_value(value, field, complaint)) == 0)
            continue;
        /* The innermost fault says most. */
        if (complaint->text[0] == '\0')
            oa_complain(complaint, OA_BAD_ARGUMENT, "'%s' in '%s' is %s%s", field->name, owner,
                        value ? "not " : "missing", value ? wanted[field->type] : "");
        json_decref(copy);
        return NULL;
    }
    return copy;
}

/* ---- Merging ---- */

/* Adds to SUMS the most that a history has in each interval, which is no shorter than its own. */
static void add_history(int64_t *sums, size_t *count, int64_t interval, json_t *history)
{
    int64_t most[MOST_MOMENTS] = {0}, own = count_of(history, "interval_ms");
    json_t *bytes = list_of(history, "bytes");
    for (size_t i = 0; i < json_array_size(bytes); i++) {
        size_t slot = (size_t)((int64_t)i * own / interval);
        most[slot] = larger(most[slot], json_integer_value(json_array_get(bytes, i)));
        *count = oa_max(*count, slot + 1);
    }
    for (size_t i = 0; i < MOST_MOMENTS; i++)
        sums[i] = sum(sums[i], most[i]);
}

static json_t *summed_history(json_t *a, json_t *b)
{
    int64_t sums[MOST_MOMENTS] = {0};
    int64_t interval = larger(count_of(a, "interval_ms"), count_of(b, "interval_ms"));
    size_t count = 0;
    add_history(sums, &count, interval, a);
    add_history(sums, &count, interval, b);
    return history_of(interval, sums, count);
}

static void merge_record(struct merger *merger, json_t *into, json_t *from,
                         const struct field *fields);

/* A row without counts or rows of its own, so that those are merged in as any others are. */
static json_t *empty_like(json_t *row, const struct field *fields)
{
    json_t *empty = json_copy(row);
    for (const struct field *field = fields; field->name; field++)
        if (field->rule == SUM)
            json_object_set_new(empty, field->name,
                                field->type == ROWS     ? json_array()
                                : field->type == SERIES ? history_of(1, NULL, 0)
                                                        : json_null());
    return empty;
}

static void merge_row(struct merger *merger, json_t *list, json_t *row, const struct field *fields)
{
    json_t *keys = json_pack("[I]", (json_int_t)(uintptr_t)list);
    for (const struct field *field = fields; field->name; field++)
        if (field->rule == KEY)
            json_array_append(keys, json_object_get(row, field->name));
    char *key = json_dumps(keys, JSON_COMPACT);
    json_t *known = json_object_get(merger->rows, key);
    if (!known) {
        known = empty_like(row, fields);
        json_array_append_new(list, known);
        json_object_set(merger->rows, key, known);
    }
    free(key);
    json_decref(keys);
    merge_record(merger, known, row, fields);
}

static void merge_record(struct merger *merger, json_t *into, json_t *from,
                         const struct field *fields)
{
    for (const struct field *field = fields; field->name; field++) {
        json_t *ours = json_object_get(into, field->name);
        json_t *theirs = json_object_get(from, field->name);
        if (field->type == ROWS) {
            EACH (row, theirs)
                merge_row(merger, ours, row, field->members);
        } else if (field->type == SERIES) {
            json_object_set_new(into, field->name, summed_history(ours, theirs));
        } else if (field->rule >= SUM && !json_is_null(theirs)) {
            int64_t a = json_integer_value(ours), b = json_integer_value(theirs);
            set_count(into, field->name, field->rule == SUM ? sum(a, b) : larger(a, b));
        }
    }
}

struct merger merger_start(void)
{
    /* The run comes early, where the library looks for it. */
    json_t *header = json_pack("{ss si ss ss si s[]}", "format", OA_REPORT_FORMAT, "version",
                               OA_REPORT_VERSION, "run", "", "job", "", "running", 0, "findings");
    struct merger merger = {empty_like(header, whole), json_object()};
    json_decref(header);
    return merger;
}

bool merger_add(struct merger *merger, json_t *part, struct oa_complaint *complaint)
{
    complaint->text[0] = '\0';
    json_t *checked = checked_record(part, whole, "the report", complaint);
    if (!checked)
        return false;
    json_t *processes = list_of(merger->report, "processes");
    size_t before = json_array_size(processes),
           added = json_array_size(list_of(checked, "processes"));
    merge_record(merger, merger->report, checked, whole);
    json_decref(checked);
    if (added == 0)
        oa_complain(complaint, OA_BAD_ARGUMENT, "it has no process");
    else if (json_array_size(processes) < before + added)
        oa_complain(complaint, OA_BAD_ARGUMENT, "a process in it would be counted twice");
    for (const struct field *field = whole; field->name; field++)
        if (json_array_size(list_of(merger->report, field->name)) > MOST_ROWS)
            oa_complain(complaint, OA_TOO_MANY, "with it there are more than %d %s", MOST_ROWS,
                        field->name);
    return complaint->text[0] == '\0';
}

/* ---- Order ---- */

static int64_t by_peak(json_t *row)
{
    return count_of(row, "peak_bytes");
}

static int64_t by_size(json_t *row)
{
    return count_of(row, "size_bytes");
}

static int64_t by_number(json_t *row)
{
    return -count_of(row, "number");
}

static int64_t by_node(json_t *row)
{
    return -count_of(row, "node");
}

static int64_t by_rank(json_t *row)
{
    return -count_of(row, "rank");
}

static int64_t by_bytes(json_t *row)
{
    return count_of(row, "bytes");
}

static int64_t by_traffic(json_t *row)
{
    return sum(count_of(row, "bytes_to"), count_of(row, "bytes_from"));
}

/* Those that fell back or failed come first. */
static int64_t by_interest(json_t *row)
{
    int64_t bytes = sum(by_peak(row), count_of(row, "failed_bytes"));
    return has_text(row, "cause") ? bytes : bytes - INT64_MAX;
}

json_t *merger_finish(struct merger *merger)
{
    json_t *report = merger->report, *sites = list_of(report, "sites");
    json_decref(merger->rows);
    sort_down(list_of(report, "processes"), by_rank);
    sort_down(list_of(report, "allocators"), by_peak);
    static const char *const with_nodes[] = {"allocators", "sites", "static_arrays"};
    for (size_t i = 0; i < OA_COUNT(with_nodes); i++)
        EACH (row, list_of(report, with_nodes[i]))
            sort_down(list_of(row, "nodes"), by_node);
    sort_down(list_of(report, "static_arrays"), by_size);
    sort_down(sites, by_interest);
    sort_down(list_of(report, "variables"), by_traffic);
    sort_down(list_of(report, "remarks"), by_bytes);
    sort_down(list_of(report, "nodes"), by_number);
    while (json_array_size(sites) > MOST_SITES) {
        json_array_remove(sites, json_array_size(sites) - 1);
        add_count(report, "omitted_sites", 1);
    }
    return report;
}

json_t *report_normalised(json_t *part, struct oa_complaint *complaint)
{
    struct merger merger = merger_start();
    bool added = merger_add(&merger, part, complaint);
    json_t *report = merger_finish(&merger);
    if (added)
        return report;
    json_decref(report);
    return NULL;
}
