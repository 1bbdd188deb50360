#include "findings.h"

#include <inttypes.h>
#include <signal.h>

#include "heads.h"
#include "residence.h"
#include "values.h"
#include "words.h"

enum { MOST_OF_A_KIND = 10, MOST_PROBLEMS = 100 };

json_t *finding(const char *kind, const char *severity, json_t *title, json_t *detail,
                json_t *advice)
{
    return json_pack("{ss ss so so so}", "kind", kind, "severity", severity, "title", title,
                     "detail", detail, "advice", advice);
}

void add_stack(json_t *text, const char *lead, json_t *stack)
{
    json_t *words = stack_in_words(stack, 3);
    append(text, " ", "%s %s.", lead, text_in(words));
    json_decref(words);
}

/* ---- Mistakes ---- */

json_t *finding_for_problem(json_t *problem)
{
    json_t *found_at = list_of(problem, "found_at"),
           *allocated_at = list_of(problem, "allocated_at");
    json_t *title, *advice, *detail = json_string("");
    bool at_exit = json_array_size(found_at) == 0;
    if (has_text(problem, "allocator")) {
        append(detail, " ", "The block of %s came from %s.",
               plural(count_of(problem, "size_bytes"), "byte").text, text_of(problem, "allocator"));
        add_stack(detail, "It was allocated at", allocated_at);
    }
    if (text_is(problem, "kind", "double_free")) {
        title = json_sprintf("%s: double free", place_of(found_at).text);
        add_stack(detail, "It was first freed at", list_of(problem, "freed_at"));
        advice = json_string("Remove one of the two frees. The second was ignored.");
    } else if (text_is(problem, "kind", "wrong_allocator")) {
        title = json_sprintf("%s: free through the wrong allocator", place_of(found_at).text);
        append(detail, " ", "It was given back to %s.",
               has_text(problem, "given") ? text_of(problem, "given") : "another allocator");
        advice = json_string("Pass the allocator that the block came from, or omp_null_allocator. "
                             "ompalloc copes with this, but other runtimes need not.");
    } else if (text_is(problem, "kind", "overrun")) {
        title = json_sprintf("%s: write past the end of the block allocated here",
                             place_of(allocated_at).text);
        advice = json_string("Check the block's size against the indexes that it is used with. "
                             "AddressSanitizer or Valgrind will name the line that writes.");
    } else if (text_is(problem, "kind", "not_a_block")) {
        title =
            json_sprintf("%s: free of a pointer that is no live block", place_of(found_at).text);
        append(detail, " ", "It points into a block, comes from elsewhere, or was freed long ago.");
        advice =
            json_string("Free only what an allocator returned, and once. This one was ignored.");
    } else {
        title = json_sprintf("%s: %s", place_of(found_at).text, text_of(problem, "kind"));
        advice = json_string("A later version of ompalloc can say more about this.");
    }
    if (at_exit)
        append(detail, " ", "This was found at exit.");
    else
        add_stack(detail, "This was found at", found_at);
    if (count_of(problem, "count") > 1)
        append(detail, " ", "It happened %s.", plural(count_of(problem, "count"), "time").text);
    return finding(text_of(problem, "kind"), "error", title, detail, advice);
}

/* ---- The rest ---- */

static json_t *finding_for_space(json_t *report, json_t *space)
{
    (void)report;
    const char *name = text_of(space, "name");
    if (!flag_of(space, "ordinary") || strcmp(name, "high_bw") != 0 ||
        has_count(space, "limit_bytes"))
        return NULL;
    return finding(
        "ordinary", "note", json_sprintf("%s is ordinary memory on this machine", name),
        json_string("No node that the process may use is faster than the others."),
        json_sprintf("To rehearse a machine where it can run out, add --limit %s=SIZE.", name));
}

static json_t *finding_for_untouched(json_t *report, json_t *allocator)
{
    (void)report;
    int64_t untouched = count_of(allocator, "untouched_bytes");
    if (!text_is(allocator, "space", "default") || untouched < WORTH_A_REMARK ||
        untouched <= count_of(allocator, "peak_bytes") / 2)
        return NULL;
    return finding("untouched", "note",
                   json_sprintf("%s of %s had not been written at its peak",
                                size_in_words(untouched).text, text_of(allocator, "name")),
                   json_string("Such pages lie on no node. In placed or pinned memory they would "
                               "take room all the same."),
                   json_string("Check whether the blocks are larger than they need to be."));
}

static void add_findings_of_unserved(json_t *report)
{
    enum { MOST_NAMED = 4 };
    struct residence residence = residence_of(report);
    json_t *findings = list_of(report, "findings"), *arrays = list_of(report, "static_arrays");
    if (residence.static_arrays >= WORTH_A_REMARK &&
        !flag_of(json_array_get(list_of(report, "processes"), 0), "has_plan")) {
        json_t *names = json_string("");
        for (size_t i = 0; i < oa_min(json_array_size(arrays), MOST_NAMED); i++)
            append(names, ", ", "%s (%s)", text_of(json_array_get(arrays, i), "name"),
                   size_in_words(count_of(json_array_get(arrays, i), "size_bytes")).text);
        json_array_append_new(
            findings,
            finding("static", "note",
                    json_sprintf("%s in static arrays was not placed",
                                 size_in_words(residence.static_arrays).text),
                    json_sprintf("No allocator serves static and COMMON arrays. The largest: %s.",
                                 text_in(names)),
                    json_sprintf("'ompalloc tune' places those that are hot. By hand, add --place "
                                 "'static %s=high_bw'.",
                                 text_of(json_array_get(arrays, 0), "name"))));
        json_decref(names);
    }
    if (residence.other >= 4 * WORTH_A_REMARK && residence.other > residence.whole / 2)
        json_array_append_new(
            findings,
            finding("unserved", "note",
                    json_sprintf("%s of the resident %s did not come from ompalloc",
                                 size_in_words(residence.other).text,
                                 size_in_words(residence.whole).text),
                    json_string("It came from mmap, threads' stacks or another malloc, and was "
                                "neither placed nor counted."),
                    json_string("--malloc default brings in malloc, new and allocate. Only numactl "
                                "can place the rest.")));
}

/* Those that the library catches. Their numbers are the same on x86-64, Arm and POWER. */
static const char *signal_name(int64_t number)
{
    static const char *const names[] = {[SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGILL] = "ILL",
                                        [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
                                        [SIGSEGV] = "SEGV", [SIGTERM] = "TERM", [SIGXCPU] = "XCPU"};
    return (size_t)number < OA_COUNT(names) && names[number] ? names[number] : "unknown";
}

static json_t *finding_for_ending(json_t *report, json_t *process)
{
    (void)report;
    int64_t number = count_of(process, "signal");
    bool is_running = text_is(process, "ending", "running");
    if (number == 0 && !is_running && !text_is(process, "ending", "abrupt"))
        return NULL;
    const char *which = has_count(process, "rank") ? "rank" : "process";
    json_t *title = json_sprintf("%s %" PRId64, which, count_of(process, which));
    if (number != 0)
        append(title, " ", "was ended by signal %" PRId64 " (%s)", number, signal_name(number));
    else
        append(title, " ", is_running ? "was still running" : "ended by MPI_Abort or _exit");
    return finding(number != 0 ? "signal" : "unfinished", "note", title,
                   json_string("The figures are those up to that moment."),
                   json_string("Let it run to its end to see its leaks."));
}

static json_t *finding_for_row(json_t *report, json_t *problem)
{
    (void)report;
    return finding_for_problem(problem);
}

/* FIND gives NULL for a row that is in order. Past the MOST, rows are only counted. */
static void collect(json_t *report, json_t *rows, json_t *(*find)(json_t *report, json_t *row),
                    int64_t most)
{
    json_t *findings = list_of(report, "findings");
    int64_t count = 0;
    EACH (row, rows) {
        json_t *found = find(report, row);
        if (found && ++count <= most)
            json_array_append(findings, found);
        json_decref(found);
    }
    if (count > most)
        append(json_object_get(json_array_get(findings, json_array_size(findings) - 1), "detail"),
               " ", "Findings like this one that are not shown: %s.",
               count_in_words(count - most).text);
}

void add_findings(json_t *report)
{
    mark_heads(list_of(report, "sites"));
    json_object_set_new(report, "findings", json_array());
    collect(report, list_of(report, "problems"), finding_for_row, MOST_PROBLEMS);
    collect(report, list_of(report, "remarks"), finding_for_wrong_map, MOST_PROBLEMS);
    add_findings_of_placement(report);
    collect(report, list_of(report, "remarks"), finding_for_wasted_copy, MOST_OF_A_KIND);
    collect(report, list_of(report, "variables"), finding_for_traffic, MOST_OF_A_KIND);
    add_finding_of_leaks(report);
    add_findings_of_unserved(report);
    collect(report, list_of(report, "allocators"), finding_for_untouched, MOST_OF_A_KIND);
    collect(report, list_of(report, "spaces"), finding_for_space, 1);
    collect(report, list_of(report, "processes"), finding_for_ending, 1);
}
