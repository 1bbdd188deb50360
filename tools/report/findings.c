#include "findings.h"

#include <inttypes.h>
#include <signal.h>

#include "values.h"
#include "words.h"

enum {
    MOST_OF_A_KIND = 10,
    MOST_PROBLEMS = 100,
    MOST_LEAKS = 5,
    MANY_COPIES = 8,
    WORTH_A_REMARK = 16 << 20 /* bytes */
};

/* Takes over the three strings. */
static json_t *finding(const char *kind, const char *severity, json_t *title, json_t *detail,
                       json_t *advice)
{
    return json_pack("{ss ss so so so}", "kind", kind, "severity", severity, "title", title,
                     "detail", detail, "advice", advice);
}

static void add_stack(json_t *text, const char *lead, json_t *stack)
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

/* ---- Fallbacks ---- */

static json_t *advice_for_full_space(json_t *allocator, json_t *space)
{
    json_t *traits = json_object_get(allocator, "traits");
    int64_t size = count_of(space, "size_bytes");
    if (size == 0)
        return json_string("Free blocks sooner, or give the allocator more memory.");
    bool has_several = strpbrk(text_of(space, "nodes"), ",-") != NULL;
    bool is_spread =
        text_is(traits, "partition", "interleaved") || text_is(traits, "partition", "blocked");
    return json_sprintf(
        "%s has %s on node%s %s%s", text_of(space, "name"), size_in_words(size).text,
        has_several ? "s" : "", text_of(space, "nodes"),
        has_several && !is_spread && count_of(allocator, "demand_bytes") < size
            ? ", but a block takes only those nearest its thread. Spread it with the trait "
              "partition=interleaved or blocked, or let each thread allocate its part."
            : ". Keep only the hottest arrays there and allocate those first, or split this one "
              "so that a part fits.");
}

static json_t *advice_for(const char *cause, json_t *allocator, json_t *space)
{
    if (strcmp(cause, "space_full") == 0)
        return advice_for_full_space(allocator, space);
    if (strcmp(cause, "pool_full") == 0)
        return json_sprintf(
            "Raise pool_size, which is %s, or free blocks sooner.",
            size_in_words(count_of(json_object_get(allocator, "traits"), "pool_size")).text);
    if (strcmp(cause, "limit") == 0)
        return json_sprintf("To stay within the limit, keep only the hottest arrays in %s and "
                            "allocate those first.",
                            text_of(allocator, "space"));
    if (strcmp(cause, "lock_limit") == 0)
        return json_string("Raise 'ulimit -l', or pin less.");
    if (strcmp(cause, "out_of_memory") == 0)
        return json_string("Check the size, and the job's limits on memory and address space.");
    if (strcmp(cause, "binding_refused") == 0)
        return json_string("Let the process call mbind; a container may need CAP_SYS_NICE.");
    if (strcmp(cause, "unavailable") == 0)
        return json_string("'ompalloc info' shows what this machine has. 'ompalloc run --map' "
                           "redirects a predefined allocator.");
    return json_string("See what ompalloc printed on stderr during the run.");
}

static json_t *finding_for_miss(json_t *report, json_t *site)
{
    if (!has_text(site, "cause"))
        return NULL;
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "asked"));
    json_t *space = row_named(list_of(report, "spaces"), text_of(allocator, "space"));
    json_t *stack = list_of(site, "stack"), *title, *detail;
    const char *cause = text_of(site, "cause"), *asked = text_of(site, "asked");
    int64_t failures = count_of(site, "failures");
    if (failures > 0) {
        title = json_sprintf(
            "%s: %s for %s%s got no memory", place_of(stack).text, plural(failures, "request").text,
            size_in_words(count_of(site, "failed_bytes")).text, failures > 1 ? " in all" : "");
        detail = json_sprintf("%s refused because %s, and no fallback served.", asked,
                              cause_in_words(cause));
    } else {
        bool is_about_space = strcmp(cause, "pool_full") != 0 && strcmp(cause, "lock_limit") != 0;
        title = json_sprintf("%s: %s missed %s%s", place_of(stack).text,
                             size_in_words(count_of(site, "peak_bytes")).text,
                             is_about_space                    ? text_of(allocator, "space")
                             : strcmp(cause, "pool_full") == 0 ? "the pool"
                                                               : "pinned",
                             strcmp(cause, "pool_full") == 0 ? "" : " memory");
        detail = json_sprintf("%s to %s went to %s, because %s.",
                              plural(count_of(site, "allocations"), "request").text, asked,
                              text_of(site, "served"), cause_in_words(cause));
    }
    if (count_of(allocator, "peak_bytes") > 0)
        append(detail, " ", "The allocator's peak and all that missed it add up to %s%s.",
               size_in_words(count_of(allocator, "demand_bytes")).text,
               json_array_size(list_of(report, "processes")) > 1 ? " in one process" : "");
    if (json_array_size(stack) > 1)
        add_stack(detail, "The call is at", stack);
    return finding(failures > 0 ? "failure" : "fallback", failures > 0 ? "error" : "warning", title,
                   detail, advice_for(cause, allocator, space));
}

static json_t *finding_for_missed_pages(json_t *report, json_t *site)
{
    if (count_of(site, "missed_bytes") == 0)
        return NULL;
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "served"));
    json_t *space = row_named(list_of(report, "spaces"), text_of(allocator, "space"));
    json_t *stack = list_of(site, "stack");
    json_t *detail = json_sprintf(
        "That much of %s from %s went to default memory, because %s. This line held up to %s.",
        plural(count_of(site, "missed_blocks"), "block").text, text_of(site, "served"),
        cause_in_words("space_full"), size_in_words(count_of(site, "peak_bytes")).text);
    if (json_array_size(stack) > 1)
        add_stack(detail, "The call is at", stack);
    return finding("fallback", "warning",
                   json_sprintf("%s: %s missed %s memory", place_of(stack).text,
                                size_in_words(count_of(site, "missed_bytes")).text,
                                text_of(allocator, "space")),
                   detail,
                   json_sprintf("%s has %s in all, and pages get it in the order in which they are "
                                "first written. Keep only the hottest arrays there, or fill those "
                                "first.",
                                text_of(allocator, "space"),
                                size_in_words(count_of(space, "size_bytes")).text));
}

/* ---- The rest ---- */

static json_t *finding_for_leak(json_t *report, json_t *site)
{
    (void)report;
    if (count_of(site, "leaked_bytes") == 0)
        return NULL;
    json_t *stack = list_of(site, "stack");
    json_t *detail =
        json_sprintf("In all, this line got %s from %s.",
                     plural(count_of(site, "allocations"), "block").text, text_of(site, "served"));
    if (json_array_size(stack) > 1)
        add_stack(detail, "The call is at", stack);
    return finding("leak", "warning",
                   json_sprintf("%s: %s in %s never freed", place_of(stack).text,
                                size_in_words(count_of(site, "leaked_bytes")).text,
                                plural(count_of(site, "leaked_blocks"), "block").text),
                   detail,
                   json_string("Free each block after its last use, or destroy its allocator."));
}

static json_t *finding_for_copies(json_t *report, json_t *variable)
{
    int64_t to = count_of(variable, "copies_to"), from = count_of(variable, "copies_from");
    int64_t bytes = sum(count_of(variable, "bytes_to"), count_of(variable, "bytes_from"));
    int64_t processes = (int64_t)json_array_size(list_of(report, "processes"));
    /* Copies without new mappings are updates, which the program asked for one by one. */
    if (!has_text(variable, "name") || bytes < WORTH_A_REMARK ||
        smaller(count_of(variable, "mappings"), larger(to, from)) < MANY_COPIES * processes)
        return NULL;
    return finding(
        "copies", "warning",
        json_sprintf("%s: %s was mapped %s, which copied %s", place_of(variable).text,
                     text_of(variable, "name"), plural(count_of(variable, "mappings"), "time").text,
                     size_in_words(bytes).text),
        json_sprintf("It went to device %" PRId64 " %s, and came back %s.",
                     count_of(variable, "device"), plural(to, "time").text,
                     plural(from, "time").text),
        json_string("If the host does not need it in between, keep it on the device with a 'target "
                    "data' region around the loop."));
}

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

/* Those that the library catches. Their numbers are the same on x86-64, Arm and POWER. */
static const char *signal_name(int64_t number)
{
    static const char *const names[] = {[SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGILL] = "ILL",
                                        [SIGABRT] = "ABRT", [SIGBUS] = "BUS",   [SIGFPE] = "FPE",
                                        [SIGSEGV] = "SEGV", [SIGTERM] = "TERM", [SIGXCPU] = "XCPU"};
    return (size_t)number < OA_COUNT(names) && names[number] ? names[number] : "unknown";
}

static json_t *finding_for_signal(json_t *report, json_t *process)
{
    (void)report;
    int64_t number = count_of(process, "signal");
    if (number == 0)
        return NULL;
    bool is_rank = has_count(process, "rank");
    return finding("signal", "note",
                   json_sprintf("%s %" PRId64 " was ended by signal %" PRId64 " (%s)",
                                is_rank ? "rank" : "process",
                                count_of(process, is_rank ? "rank" : "process"), number,
                                signal_name(number)),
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

static int64_t by_leak(json_t *site)
{
    return count_of(site, "leaked_bytes");
}

void add_findings(json_t *report)
{
    json_t *by_leaks = json_copy(list_of(report, "sites"));
    sort_down(by_leaks, by_leak);
    json_object_set_new(report, "findings", json_array());
    collect(report, list_of(report, "problems"), finding_for_row, MOST_PROBLEMS);
    collect(report, list_of(report, "sites"), finding_for_miss, MOST_OF_A_KIND);
    collect(report, list_of(report, "sites"), finding_for_missed_pages, MOST_OF_A_KIND);
    collect(report, list_of(report, "variables"), finding_for_copies, MOST_OF_A_KIND);
    collect(report, by_leaks, finding_for_leak, MOST_LEAKS);
    collect(report, list_of(report, "allocators"), finding_for_untouched, MOST_OF_A_KIND);
    collect(report, list_of(report, "spaces"), finding_for_space, 1);
    collect(report, list_of(report, "processes"), finding_for_signal, 1);
    json_decref(by_leaks);
}
