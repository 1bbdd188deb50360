/* Findings about call sites. All sites with one cause make one finding, which is headed by the line
 * with most bytes. */
#include <stdlib.h>

#include "findings.h"
#include "heads.h"
#include "values.h"
#include "words.h"

#define TUNE "'ompalloc tune' tells which those are."

enum { MOST_CAUSES = 20, MOST_LINES = 5, ENOUGH_SAMPLES = 10 };

/* ---- Gathering ---- */

/* The bytes that a site adds to a finding, and zero if it has no part in any. */
typedef int64_t weigher(json_t *report, json_t *site);

struct kind {
    weigher *weigh;
    const char *keys[3]; /* sites that differ in one of these fields have different causes */
    json_t *(*describe)(json_t *report, json_t *cause);
};

static int64_t by_bytes(json_t *row)
{
    return count_of(row, "bytes");
}

static json_t *entry_for(json_t *index, json_t *list, const char *key, json_t *site)
{
    if (!json_object_get(index, key)) {
        json_t *entry = json_pack("{sO s[] s[] s{}}", "site", site, "sites", "lines", "index");
        json_object_set_new(index, key, entry);
        json_array_append(list, entry);
    }
    return json_object_get(index, key);
}

/* A cause has its "bytes", its "sites" and their "lines", and each line its bytes and a "site". */
static void add_kind(json_t *report, json_t *sites, const struct kind *kind)
{
    json_t *index = json_object(), *causes = json_array();
    EACH (site, sites) {
        int64_t bytes = kind->weigh(report, site);
        if (bytes == 0)
            continue;
        json_t *key = json_string("");
        for (size_t i = 0; i < OA_COUNT(kind->keys) && kind->keys[i]; i++)
            append(key, "", "%s\n", text_of(site, kind->keys[i]));
        json_t *cause = entry_for(index, causes, text_in(key), site);
        json_t *line = entry_for(list_of(cause, "index"), list_of(cause, "lines"),
                                 name_of_site(site).text, site);
        json_array_append(list_of(cause, "sites"), site);
        add_count(cause, "bytes", bytes);
        add_count(line, "bytes", bytes);
        json_decref(key);
    }
    sort_down(causes, by_bytes);
    for (size_t i = 0; i < oa_min(json_array_size(causes), MOST_CAUSES); i++) {
        sort_down(list_of(json_array_get(causes, i), "lines"), by_bytes);
        json_array_append_new(list_of(report, "findings"),
                              kind->describe(report, json_array_get(causes, i)));
    }
    json_decref(causes);
    json_decref(index);
}

static int64_t total(json_t *cause, const char *field)
{
    return total_of(list_of(cause, "sites"), field);
}

static json_t *first_site(json_t *cause)
{
    return json_object_get(json_array_get(list_of(cause, "lines"), 0), "site");
}

static bool has_several_lines(json_t *cause)
{
    return json_array_size(list_of(cause, "lines")) > 1;
}

/* "solver.c:41 and 2 other lines:". */
static json_t *heading_of(json_t *cause)
{
    int64_t others = (int64_t)json_array_size(list_of(cause, "lines")) - 1;
    const char *noun = list_of(first_site(cause), "stack") ? "other line" : "other array";
    return json_sprintf("%s%s%s:", name_of_site(first_site(cause)).text, others > 0 ? " and " : "",
                        others > 0 ? plural(others, noun).text : "");
}

static void add_lines(json_t *detail, json_t *cause)
{
    json_t *lines = list_of(cause, "lines"), *stack = list_of(first_site(cause), "stack");
    if (!has_several_lines(cause)) {
        if (json_array_size(stack) > 1)
            add_stack(detail, "The call is at", stack);
        return;
    }
    json_t *words = json_string("");
    size_t shown = oa_min(json_array_size(lines), MOST_LINES);
    for (size_t i = 0; i < shown; i++) {
        json_t *line = json_array_get(lines, i);
        append(words, ", ", "%s at %s", size_in_words(by_bytes(line)).text,
               name_of_site(json_object_get(line, "site")).text);
    }
    append(detail, " ", "The shares are %s%s.", text_in(words),
           shown < json_array_size(lines) ? ", and smaller ones" : "");
    json_decref(words);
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
            : ". Keep only the hottest arrays there, or split this one so that a part fits. " TUNE);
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
        return json_sprintf("To stay within the limit, keep only the hottest arrays in %s. " TUNE,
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

static int64_t failed_bytes(json_t *report, json_t *site)
{
    (void)report;
    return has_text(site, "cause") && count_of(site, "failures") > 0
               ? larger(count_of(site, "failed_bytes"), 1)
               : 0;
}

static int64_t fallen_bytes(json_t *report, json_t *site)
{
    return has_text(site, "cause") && failed_bytes(report, site) == 0 ? count_of(site, "peak_bytes")
                                                                      : 0;
}

static json_t *describe_refusal(json_t *report, json_t *refusal)
{
    json_t *site = first_site(refusal), *title = heading_of(refusal), *detail;
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "asked"));
    json_t *space = row_named(list_of(report, "spaces"), text_of(allocator, "space"));
    const char *cause = text_of(site, "cause"), *asked = text_of(site, "asked");
    int64_t failures = total(refusal, "failures");
    if (failures > 0) {
        append(title, " ", "%s for %s%s got no memory", plural(failures, "request").text,
               size_in_words(total(refusal, "failed_bytes")).text, failures > 1 ? " in all" : "");
        detail = json_sprintf("%s refused because %s, and no fallback served.", asked,
                              cause_in_words(cause));
    } else {
        bool is_pool = strcmp(cause, "pool_full") == 0;
        append(title, " ", "%s missed %s%s", size_in_words(by_bytes(refusal)).text,
               is_pool                            ? "the pool"
               : strcmp(cause, "lock_limit") == 0 ? "pinned"
                                                  : text_of(allocator, "space"),
               is_pool ? "" : " memory");
        detail = json_sprintf("%s to %s went to %s, because %s.",
                              plural(total(refusal, "allocations"), "request").text, asked,
                              text_of(site, "served"), cause_in_words(cause));
    }
    if (count_of(allocator, "peak_bytes") > 0)
        append(detail, " ", "The allocator's peak and all that missed it add up to %s%s.",
               size_in_words(count_of(allocator, "demand_bytes")).text,
               json_array_size(list_of(report, "processes")) > 1 ? " in one process" : "");
    add_lines(detail, refusal);
    return finding(failures > 0 ? "failure" : "fallback", failures > 0 ? "error" : "warning", title,
                   detail, advice_for(cause, allocator, space));
}

static int64_t missed_bytes(json_t *report, json_t *site)
{
    (void)report;
    return count_of(site, "missed_bytes");
}

static json_t *describe_missed_pages(json_t *report, json_t *cause)
{
    const char *served = text_of(first_site(cause), "served");
    json_t *allocator = row_named(list_of(report, "allocators"), served),
           *title = heading_of(cause);
    json_t *space = row_named(list_of(report, "spaces"), text_of(allocator, "space"));
    append(title, " ", "%s missed %s memory", size_in_words(by_bytes(cause)).text,
           text_of(allocator, "space"));
    json_t *detail = json_sprintf(
        "That much of %s from %s went to default memory, because %s. %s held up to %s.",
        plural(total(cause, "missed_blocks"), "block").text, served, cause_in_words("space_full"),
        has_several_lines(cause) ? "These lines" : "This line",
        size_in_words(total(cause, "peak_bytes")).text);
    add_lines(detail, cause);
    if (strncmp(served, "plan:", strlen("plan:")) == 0)
        return finding(
            "fallback", "note", title, detail,
            json_string("The plan's later rules give way to its earlier ones. Move a rule up "
                        "to have it keep its place."));
    return finding("fallback", "warning", title, detail,
                   json_sprintf("%s has %s in all, and pages get it in the order in which they are "
                                "first written. Keep only the hottest arrays there. " TUNE,
                                text_of(allocator, "space"),
                                size_in_words(count_of(space, "size_bytes")).text));
}

/* ---- First touch ---- */

static json_t *main_node_of(json_t *site)
{
    json_t *shares = list_of(site, "nodes");
    EACH (share, shares)
        if (by_bytes(share) >= total_of(shares, "bytes") / 5 * 4)
            return share;
    return NULL;
}

static int64_t remote_bytes(json_t *report, json_t *site)
{
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "served"));
    int64_t bytes = size_of_site(site), remote = count_of(site, "remote_accesses");
    bool is_by_touch =
        !allocator || text_is(json_object_get(allocator, "traits"), "partition", "environment");
    return is_by_touch && bytes >= (int64_t)OA_MIB && count_of(site, "samples") >= ENOUGH_SAMPLES &&
                   remote > count_of(site, "local_accesses") / 3 && main_node_of(site)
               ? bytes
               : 0;
}

static json_t *describe_remote(json_t *report, json_t *cause)
{
    (void)report;
    json_t *title = heading_of(cause);
    int64_t remote = total(cause, "remote_accesses");
    append(title, " ", "%s was first touched far from the threads that use it",
           size_in_words(by_bytes(cause)).text);
    json_t *detail =
        json_sprintf("It lies on the node of the thread that filled it, and %s of its accesses "
                     "came from another socket.",
                     share_in_words(remote, sum(remote, total(cause, "local_accesses"))).text);
    add_lines(detail, cause);
    return finding(
        "remote", "warning", title, detail,
        json_string("Fill it in a parallel loop like those that use it, with the threads "
                    "bound by OMP_PROC_BIND. Or let 'ompalloc tune' spread it."));
}

void add_findings_of_placement(json_t *report)
{
    json_t *sites = list_of(report, "sites"), *all = sites_and_arrays(report);
    add_kind(report, sites, &(struct kind){failed_bytes, {"asked", "cause"}, describe_refusal});
    add_kind(report, sites,
             &(struct kind){fallen_bytes, {"asked", "cause", "served"}, describe_refusal});
    add_kind(report, sites, &(struct kind){missed_bytes, {"served"}, describe_missed_pages});
    add_kind(report, all, &(struct kind){remote_bytes, {NULL}, describe_remote});
    json_decref(all);
}

/* ---- Leaks ---- */

static int64_t leaked_bytes(json_t *report, json_t *site)
{
    (void)report;
    return count_of(site, "leaked_bytes");
}

static json_t *describe_leak(json_t *report, json_t *cause)
{
    (void)report;
    json_t *title = heading_of(cause);
    append(title, " ", "%s in %s never freed", size_in_words(by_bytes(cause)).text,
           plural(total(cause, "leaked_blocks"), "block").text);
    struct figure blocks = plural(total(cause, "allocations"), "block");
    json_t *detail = has_several_lines(cause)
                         ? json_sprintf("In all, these lines got %s.", blocks.text)
                         : json_sprintf("In all, this line got %s from %s.", blocks.text,
                                        text_of(first_site(cause), "served"));
    add_lines(detail, cause);
    return finding("leak", "warning", title, detail,
                   json_string("Free each block after its last use, or destroy its allocator."));
}

void add_finding_of_leaks(json_t *report)
{
    add_kind(report, list_of(report, "sites"), &(struct kind){leaked_bytes, {NULL}, describe_leak});
}
