#include "tables.h"

#include <inttypes.h>

#include "heads.h"
#include "residence.h"
#include "values.h"
#include "words.h"

static void add(json_t *row, const char *text)
{
    json_array_append_new(row, json_string(text));
}

static void add_size(json_t *row, json_t *record, const char *name)
{
    add(row, count_of(record, name) > 0 ? size_in_words(count_of(record, name)).text : "-");
}

static void add_number(json_t *row, int64_t count)
{
    add(row, count > 0 ? count_in_words(count).text : "-");
}

/* Takes over TEXT. */
static void add_note(json_t *row, const char *lead, json_t *text)
{
    if (json_string_length(text) > 0)
        json_array_append_new(row, json_sprintf("%s%s", lead, text_in(text)));
    json_decref(text);
}

/* ---- Allocators ---- */

/* Those that are not OpenMP's defaults. */
static json_t *traits_in_words(json_t *traits)
{
    static const char *const usual[][2] = {{"access", "all"},
                                           {"partition", "environment"},
                                           {"fallback", "default_mem_fb"},
                                           {"fb_data", ""}};
    static const char *const sizes[] = {"pool_size", "part_size"};
    json_t *words = json_string("");
    if (count_of(traits, "alignment") > 16)
        append(words, ", ", "alignment=%" PRId64, count_of(traits, "alignment"));
    for (size_t i = 0; i < OA_COUNT(sizes); i++)
        if (count_of(traits, sizes[i]) > 0)
            append(words, ", ", "%s=%s", sizes[i], size_in_words(count_of(traits, sizes[i])).text);
    if (flag_of(traits, "pinned"))
        append(words, ", ", "pinned");
    for (size_t i = 0; i < OA_COUNT(usual); i++)
        if (!text_is(traits, usual[i][0], usual[i][1]))
            append(words, ", ", "%s=%s", usual[i][0], text_of(traits, usual[i][0]));
    return words;
}

static json_t *spread_in_words(json_t *allocator)
{
    enum { MOST_NODES = 64 };
    json_t *words = json_string(""), *shares = list_of(allocator, "nodes");
    for (size_t i = 0; i < oa_min(json_array_size(shares), MOST_NODES); i++)
        append(words, ", ", "%s on node %" PRId64,
               size_in_words(count_of(json_array_get(shares, i), "bytes")).text,
               count_of(json_array_get(shares, i), "node"));
    if (count_of(allocator, "device_bytes") > 0)
        append(words, ", ", "%s on the device",
               size_in_words(count_of(allocator, "device_bytes")).text);
    if (count_of(allocator, "untouched_bytes") > 0)
        append(words, ", ", "%s untouched",
               size_in_words(count_of(allocator, "untouched_bytes")).text);
    return words;
}

static void fill_allocator(json_t *row, json_t *allocator)
{
    add(row, text_of(allocator, "name"));
    add(row, text_of(allocator, "space"));
    add_size(row, allocator, "peak_bytes");
    add_size(row, allocator, "live_bytes");
    add_number(row, count_of(allocator, "allocations"));
    add_number(row, count_of(allocator, "frees"));
    add_number(row, total_of(list_of(allocator, "fallbacks"), "count"));
    json_t *traits = traits_in_words(json_object_get(allocator, "traits"));
    /* That is only because it is the last resort. */
    if (text_is(allocator, "name", "omp_default_mem_alloc") &&
        strcmp(text_in(traits), "fallback=null_fb") == 0)
        json_string_set(traits, "");
    add_note(row, "traits: ", traits);
    add_note(row, "at the peak: ", spread_in_words(allocator));
    EACH (fallback, list_of(allocator, "fallbacks"))
        add_note(row, "fell back: ",
                 json_sprintf("%s for %s, because %s",
                              plural(count_of(fallback, "count"), "request").text,
                              size_in_words(count_of(fallback, "bytes")).text,
                              cause_in_words(text_of(fallback, "cause"))));
    if (count_of(allocator, "leaked_blocks") > 0)
        add_note(row, "leaked: ",
                 json_sprintf("%s in %s", size_in_words(count_of(allocator, "leaked_bytes")).text,
                              plural(count_of(allocator, "leaked_blocks"), "block").text));
}

/* ---- The others ---- */

static void add_nodes(json_t *row, json_t *shares)
{
    enum { MOST_NODES = 4 };
    json_t *words = json_string("");
    int64_t whole = total_of(shares, "bytes"), shown = 0;
    EACH (share, shares) {
        int64_t bytes = count_of(share, "bytes");
        if (bytes > whole - whole / 100 - 1)
            append(words, ", ", "%" PRId64, count_of(share, "node"));
        else if (bytes > whole / 100 && ++shown <= MOST_NODES)
            append(words, ", ", "%" PRId64 " (%s)", count_of(share, "node"),
                   share_in_words(bytes, whole).text);
    }
    if (shown > MOST_NODES)
        append(words, ", ", "...");
    add(row, json_string_length(words) > 0 ? text_in(words) : "-");
    json_decref(words);
}

static void add_use(json_t *row, json_t *site, int64_t accesses)
{
    add(row, accesses > 0 && count_of(site, "accesses") > 0
                 ? share_in_words(count_of(site, "accesses"), accesses).text
                 : "-");
    add_nodes(row, list_of(site, "nodes"));
}

static void fill_site(json_t *row, json_t *site, int64_t accesses)
{
    json_t *stack = list_of(site, "stack"), *wrappers = json_array(), *callers = json_array();
    size_t head = (size_t)count_of(site, "head");
    for (size_t i = 0; i < json_array_size(stack); i++)
        json_array_append(i < head ? wrappers : callers, json_array_get(stack, i));
    json_array_append_new(row, stack_in_words(callers, 1));
    add(row, has_text(site, "served") ? text_of(site, "served") : "-");
    add_size(row, site, "peak_bytes");
    add_number(row, count_of(site, "allocations"));
    add_size(row, site, "leaked_bytes");
    add_use(row, site, accesses);
    json_t *path = json_string("");
    if (head > 0)
        append(path, "", "through %s", place_of(wrappers).text);
    if (json_array_remove(callers, 0) == 0 && json_array_size(callers) > 0) {
        json_t *words = stack_in_words(callers, 2);
        append(path, "; ", "from %s", text_in(words));
        json_decref(words);
    }
    add_note(row, "", path);
    json_decref(callers);
    json_decref(wrappers);
    add_note(row, "planned for ", json_string(text_of(site, "planned")));
    if (count_of(site, "failures") > 0)
        add_note(row, "got no memory from ",
                 json_sprintf("%s, %s", text_of(site, "asked"),
                              plural(count_of(site, "failures"), "time").text));
    else if (has_text(site, "cause"))
        add_note(row, "fell back from ", json_string(text_of(site, "asked")));
}

static void fill_array(json_t *row, json_t *array, int64_t accesses)
{
    add(row, text_of(array, "name"));
    add(row, basename(text_of(array, "file")));
    add_size(row, array, "size_bytes");
    add_size(row, array, "resident_bytes");
    add_use(row, array, accesses);
    add_note(row, "planned for ", json_string(text_of(array, "planned")));
}

static void fill_variable(json_t *row, json_t *variable)
{
    add(row, has_text(variable, "name") ? text_of(variable, "name") : "(no name; build with -g)");
    add(row, has_text(variable, "file") ? place_of(variable).text : "-");
    add(row, count_in_words(count_of(variable, "device")).text);
    add_size(row, variable, "largest_bytes");
    add_number(row, count_of(variable, "mappings"));
    add_size(row, variable, "bytes_to");
    add_size(row, variable, "bytes_from");
}

static void fill_process(json_t *row, json_t *process)
{
    add(row, text_of(process, "program"));
    add(row, text_of(process, "host"));
    add(row, has_count(process, "rank") ? count_in_words(count_of(process, "rank")).text : "-");
    json_array_append_new(row, json_sprintf("%" PRId64, count_of(process, "process")));
    add(row, time_in_words(count_of(process, "milliseconds")).text);
    add_size(row, process, "peak_bytes");
    add_size(row, process, "fallback_bytes");
}

/* Those that fell back come first. */
static int64_t by_load(json_t *process)
{
    int64_t missed = count_of(process, "fallback_bytes");
    return missed > 0 ? missed : count_of(process, "peak_bytes") - INT64_MAX;
}

static size_t start_rows(struct table *table, json_t *records, size_t most_rows)
{
    size_t count = oa_min(json_array_size(records), most_rows);
    table->omitted = sum(table->omitted, (int64_t)(json_array_size(records) - count));
    table->rows = count > 0 ? json_array() : NULL;
    return count;
}

static json_t *new_row(json_t *rows)
{
    json_t *row = json_array();
    json_array_append_new(rows, row);
    return row;
}

static bool fill(struct table *table, json_t *records, size_t most_rows,
                 void (*fill_row)(json_t *row, json_t *record))
{
    size_t count = start_rows(table, records, most_rows);
    for (size_t i = 0; i < count; i++)
        fill_row(new_row(table->rows), json_array_get(records, i));
    return count > 0;
}

static json_t *heading_of_group(const char *function, json_t *sites, int64_t accesses)
{
    json_t *heading =
        json_sprintf("%s: %s, %s", function, plural((int64_t)json_array_size(sites), "site").text,
                     size_in_words(total_of(sites, "peak_bytes")).text);
    if (accesses > 0)
        append(heading, ", ", "%s of the accesses",
               share_in_words(total_of(sites, "accesses"), accesses).text);
    return heading;
}

static bool fill_sites(struct table *table, json_t *report, size_t most_rows, bool groups)
{
    enum { FEW_SITES = 8 };
    size_t count = start_rows(table, list_of(report, "sites"), most_rows);
    int64_t accesses = accesses_of(report);
    json_t *by_function = json_object(), *members;
    groups = groups && count > FEW_SITES;
    for (size_t i = 0; i < count; i++) {
        json_t *site = json_array_get(list_of(report, "sites"), i), *head = head_of(site);
        const char *name = !groups                      ? ""
                           : has_text(head, "function") ? text_of(head, "function")
                                                        : "Elsewhere";
        if (!list_of(by_function, name))
            json_object_set_new(by_function, name, json_array());
        json_array_append(list_of(by_function, name), site);
    }
    const char *function;
    json_object_foreach(by_function, function, members)
    {
        if (groups)
            json_array_append_new(table->rows, heading_of_group(function, members, accesses));
        EACH (site, members)
            fill_site(new_row(table->rows), site, accesses);
    }
    json_decref(by_function);
    return count > 0;
}

static bool fill_arrays(struct table *table, json_t *report, size_t most_rows)
{
    size_t count = start_rows(table, list_of(report, "static_arrays"), most_rows);
    int64_t accesses = accesses_of(report);
    for (size_t i = 0; i < count; i++)
        fill_array(new_row(table->rows), json_array_get(list_of(report, "static_arrays"), i),
                   accesses);
    return count > 0;
}

static bool fill_residence(struct table *table, json_t *report)
{
    struct residence residence = residence_of(report);
    const struct {
        const char *label;
        int64_t bytes;
    } parts[] = {{"ompalloc's blocks", residence.served},
                 {"static arrays", residence.static_arrays},
                 {"the first thread's stack", residence.stack},
                 {"code, files and shared memory", residence.files},
                 {"mmap, other stacks and the rest", residence.other}};
    table->rows = residence.whole > 0 ? json_array() : NULL;
    for (size_t i = 0; i < OA_COUNT(parts); i++) {
        if (parts[i].bytes > 0) {
            json_t *row = new_row(table->rows);
            add(row, parts[i].label);
            add(row, size_in_words(parts[i].bytes).text);
            add(row, share_in_words(parts[i].bytes, residence.whole).text);
        }
    }
    return residence.whole > 0;
}

#define COLUMNS_FROM(first) (~0U << (first))

size_t make_tables(json_t *report, size_t most_rows, bool groups,
                   struct table tables[static TABLE_COUNT])
{
    struct table *table = tables;
    *table = (struct table){
        .title = "Allocators",
        .headings = {"allocator", "space", "peak", "live", "blocks", "freed", "fallbacks"},
        .figures = COLUMNS_FROM(2)};
    table += fill(table, list_of(report, "allocators"), most_rows, fill_allocator);
    *table = (struct table){
        .title = "Call sites",
        .headings = {"site", "served by", "peak", "blocks", "leaked", "heat", "nodes"},
        .figures = COLUMNS_FROM(2) & ~COLUMNS_FROM(6),
        .omitted = count_of(report, "omitted_sites")};
    table += fill_sites(table, report, most_rows, groups);
    *table = (struct table){.title = "Static arrays",
                            .headings = {"array", "in", "size", "resident", "heat", "nodes"},
                            .figures = COLUMNS_FROM(2) & ~COLUMNS_FROM(5)};
    table += fill_arrays(table, report, most_rows);
    *table = (struct table){.title = "Resident memory",
                            .headings = {"at its peak", "size", "share"},
                            .figures = COLUMNS_FROM(1)};
    table += fill_residence(table, report);
    *table = (struct table){.title = "Mapped variables",
                            .headings = {"variable", "declared at", "device", "size", "mapped",
                                         "copied to", "copied back"},
                            .figures = COLUMNS_FROM(2)};
    table += fill(table, list_of(report, "variables"), most_rows, fill_variable);
    *table = (struct table){
        .title = "Processes",
        .headings = {"program", "host", "rank", "process", "time", "peak", "fell back"},
        .figures = COLUMNS_FROM(2)};
    json_t *processes = json_copy(list_of(report, "processes"));
    if (json_array_size(processes) > most_rows)
        sort_down(processes, by_load);
    table += json_array_size(processes) > 1 && fill(table, processes, most_rows, fill_process);
    json_decref(processes);
    return (size_t)(table - tables);
}

/* ---- The heading ---- */

json_t *programs_in_words(json_t *report)
{
    json_t *processes = list_of(report, "processes"), *seen = json_object();
    EACH (process, processes)
        json_object_set(seen, text_of(process, "program"), json_true());
    json_t *words = json_string(text_of(json_array_get(processes, 0), "program"));
    if (json_object_size(seen) > 1)
        append(words, " ", "and %s",
               plural((int64_t)json_object_size(seen) - 1, "other program").text);
    json_decref(seen);
    return words;
}

json_t *processes_in_words(json_t *report)
{
    json_t *processes = list_of(report, "processes"), *first = json_array_get(processes, 0);
    if (json_array_size(processes) > 1)
        return json_string(plural((int64_t)json_array_size(processes), "process").text);
    const char *which = has_count(first, "rank") ? "rank" : "process";
    return json_sprintf("%s %" PRId64, which, count_of(first, which));
}

int64_t duration_of(json_t *report)
{
    int64_t longest = 0;
    EACH (process, list_of(report, "processes"))
        longest = larger(longest, count_of(process, "milliseconds"));
    return longest;
}

const char *why_no_findings(json_t *report)
{
    if (json_array_size(list_of(report, "allocators")) > 0)
        return "None: every request was served as asked, and the program freed all its blocks.";
    return "The program used no allocator. 'ompalloc run --malloc default' counts malloc too.";
}
