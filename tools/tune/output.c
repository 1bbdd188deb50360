#include "output.h"

#include <inttypes.h>
#include <stdlib.h>

#include "../plan/rules.h"
#include "../report/heads.h"
#include "../report/residence.h"
#include "../report/text.h"
#include "../report/values.h"
#include "../symbols/symbols.h"
#include "choice.h"

enum { LONGEST_NAME = 200, FEW_SAMPLES = 200 };

static const char *const tier_names[TIER_COUNT] = {
    [FAST] = "high_bw", [ORDINARY] = "default", [LARGE] = "large_cap"};

/* ---- Places ---- */

static bool is_plain(const char *name)
{
    size_t length = strlen(name);
    return length > 0 && length <= LONGEST_NAME &&
           strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:.$") ==
               length;
}

/* Whatever could end a rule, or steer a terminal, becomes the '?' that stands for any byte. */
static struct name safe_name(const char *text)
{
    struct name name;
    (void)snprintf(name.text, LONGEST_NAME, "%s", text);
    for (char *at = name.text; *at != '\0'; at++)
        if ((unsigned char)*at <= ' ' || (unsigned char)*at >= 0x7f || strchr("#=;'\"", *at))
            *at = '?';
    return name;
}

struct function_search {
    uint64_t address, offset;
    struct name name;
};

static void consider_function(const struct symbol *symbol, void *context)
{
    struct function_search *search = context;
    if (!symbol->is_function || search->address - symbol->address >= symbol->size)
        return;
    search->offset = search->address - symbol->address;
    search->name = source_name(symbol->raw_name);
    if (!is_plain(search->name.text) || strchr(symbol->raw_name, '.'))
        (void)snprintf(search->name.text, sizeof search->name.text, "%s", symbol->raw_name);
}

/* Without a line, an offset in the function outlasts more rebuilds than one in the file. */
static void add_address(json_t *text, json_t *frame)
{
    char path[MOST_TEXT_BYTES + 1];
    (void)snprintf(path, sizeof path, "%s", text_of(frame, "file"));
    char *plus = strrchr(path, '+');
    struct function_search search = {.address = plus ? strtoull(plus + 1, NULL, 16) : 0};
    if (plus)
        *plus = '\0';
    visit_symbols(path, consider_function, &search);
    bool has_function = is_plain(search.name.text);
    append(text, " from ", "%s+0x%" PRIx64,
           has_function ? search.name.text : safe_name(basename(path)).text,
           has_function ? search.offset : search.address);
}

static json_t *places_of(const struct candidate *candidate, bool with_functions)
{
    json_t *text = json_string("");
    if (json_array_size(candidate->frames) == 0)
        append(text, "", "static %s",
               safe_name(text_of(json_array_get(candidate->members, 0), "name")).text);
    EACH (frame, candidate->frames) {
        if (count_of(frame, "line") == 0) {
            add_address(text, frame);
            continue;
        }
        append(text, " from ", "%s:%" PRId64, safe_name(basename(text_of(frame, "file"))).text,
               count_of(frame, "line"));
        struct name function = identifier_of(text_of(frame, "function"));
        if (with_functions && count_of(frame, "function_line") > 0 && function.text[0] != '\0' &&
            strlen(function.text) + strlen(basename(text_of(frame, "file"))) < LONGEST_NAME)
            append(text, " ", "in %s@%" PRId64, function.text, count_of(frame, "function_line"));
    }
    return text;
}

/* ---- The plan ---- */

static struct figure memory_of(const struct candidate *candidate)
{
    struct figure words;
    (void)snprintf(words.text, sizeof words.text, "%s%s%s", tier_names[candidate->tier],
                   candidate->partition ? ", " : "",
                   candidate->partition ? candidate->partition : "");
    return words;
}

/* With room for an input whose blocks are smaller. Blocks below this keep the fast path. */
static int64_t min_size_of(const struct candidates *candidates)
{
    int64_t least = OA_LEAST_ARRAY;
    for (const struct candidate *each = candidates->all; each < candidates->all + candidates->count;
         each++) {
        EACH (member, each->members) {
            int64_t size = count_of(member, "largest_bytes");
            if (is_lasting(each))
                size = smaller(size,
                               size_of_site(member) / larger(count_of(member, "allocations"), 1));
            if (each->has_rule && list_of(member, "stack") &&
                size_of_site(member) > each->size / 16)
                least = smaller(least, size / 4);
        }
    }
    return least > 0 ? INT64_C(1) << oa_log2((size_t)least) : 0;
}

static void write_rules(FILE *out, const struct candidates *candidates, int64_t accesses,
                        enum tier tier, const char *heading)
{
    for (const struct candidate *each = candidates->all; each < candidates->all + candidates->count;
         each++) {
        if (!each->has_rule || each->tier != tier)
            continue;
        if (heading)
            (void)fprintf(out, "\n# %s\n", heading);
        heading = NULL;
        json_t *rule = places_of(each, true);
        append(rule, " = ", "%s%s%s", tier_names[tier], each->partition ? ":partition=" : "",
               each->partition ? each->partition : "");
        (void)fprintf(out, "%-63s # %s, %s\n", text_in(rule), size_in_words(each->size).text,
                      share_in_words(each->accesses, accesses).text);
        json_decref(rule);
    }
}

void write_plan(FILE *out, json_t *report, const struct candidates *candidates,
                const struct target *target)
{
    int64_t accesses = accesses_of(report), min_size = min_size_of(candidates);
    (void)fprintf(
        out,
        PLAN_FORMAT
        " %d\n# Made by 'ompalloc tune' for %s of high_bw. Each rule is followed by its size,\n"
        "# and its share of the accesses. 'f@30' says that function f began at line 30.\n"
        "min-size %" PRId64 "%s\n",
        PLAN_VERSION, size_in_words(target->room[FAST]).text,
        min_size >= 1024 ? min_size / 1024 : min_size, min_size >= 1024 ? "K" : "");
    write_rules(out, candidates, accesses, FAST,
                "Hot. Where high_bw runs out, the earlier rules keep it.");
    write_rules(out, candidates, accesses, ORDINARY,
                "In ordinary memory, as is all that no rule names.");
    write_rules(out, candidates, accesses, LARGE, "Cold, and there is too little ordinary memory.");
}

void mark_planned(const struct candidates *candidates)
{
    for (const struct candidate *each = candidates->all; each < candidates->all + candidates->count;
         each++)
        EACH (member, each->members)
            if (each->tier != ORDINARY || each->partition)
                json_object_set_new(member, "planned", json_string(memory_of(each).text));
}

/* ---- The summary ---- */

static int by_heat(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    return a->accesses != b->accesses ? (a->accesses < b->accesses) - (a->accesses > b->accesses)
                                      : (a->size < b->size) - (a->size > b->size);
}

static void write_sites(FILE *out, const struct candidates *candidates, int64_t accesses,
                        size_t most_rows)
{
    size_t bytes = candidates->count * sizeof *candidates->all,
           count = oa_min(candidates->count, most_rows);
    struct candidate *sorted = memcpy(allocate_or_exit(bytes), candidates->all, bytes);
    qsort(sorted, candidates->count, sizeof *sorted, by_heat);
    struct table table = {"Sites by heat",
                          {"heat", "size", "goes to", "site"},
                          3,
                          json_array(),
                          (int64_t)(candidates->count - count)};
    for (const struct candidate *each = sorted; each < sorted + count; each++) {
        json_t *memory = json_string(memory_of(each).text);
        if (each->tier != ORDINARY && each->share < 0.995)
            append(memory, " ", "(%.0f%% of it)", 100 * each->share);
        json_array_append_new(
            table.rows, json_pack("[ssoo]", share_in_words(each->accesses, accesses).text,
                                  size_in_words(each->size).text, memory, places_of(each, false)));
    }
    if (count > 0)
        write_table(out, &table);
    json_decref(table.rows);
    free(sorted);
}

void write_summary(FILE *out, json_t *report, const struct candidates *candidates,
                   const struct target *target, size_t most_rows)
{
    json_t *processes = list_of(report, "processes");
    int64_t accesses = accesses_of(report), samples = total_of(processes, "samples");
    write_heading(out, "ompalloc tune: ", report);
    write_sites(out, candidates, accesses, most_rows);
    if (target->room[FAST] == 0)
        (void)fprintf(out, "\nThe machine has no fast memory. To plan for one that has, add --fit "
                           "high_bw=SIZE.\n");
    else
        (void)fprintf(out, "\nWith %s of high_bw, fast memory will serve %s of the accesses.\n",
                      size_in_words(target->room[FAST]).text,
                      share_in_words(accesses_served_fast(candidates), accesses).text);
    struct residence residence = residence_of(report);
    if (residence.other > larger(residence.whole / 4, 64 << 20))
        (void)fprintf(
            out,
            "Another %s comes from mmap or threads' stacks, and is neither counted nor placed.\n",
            size_in_words(residence.other).text);
    if (samples < FEW_SAMPLES)
        (void)fprintf(out, "The run gave only %s. A longer one gives a better plan.\n",
                      plural(samples, "sample").text);
}
