#include "config.h"

#include "import.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allocator/predefined.h"
#include "format.h"
#include "stacks.h"
#include "values.h"
#include "words.h"

const struct oa_snapshot *open_snapshot(int file)
{
    struct stat facts;
    const struct oa_snapshot *snapshot = MAP_FAILED;
    if (fstat(file, &facts) == 0 && facts.st_size == sizeof *snapshot)
        snapshot = mmap(NULL, sizeof *snapshot, PROT_READ, MAP_PRIVATE, file, 0);
    return snapshot != MAP_FAILED && snapshot->size == sizeof *snapshot &&
                   strncmp(snapshot->version, PACKAGE_VERSION, sizeof snapshot->version) == 0
               ? snapshot
               : NULL;
}

static const char *cause_word(unsigned cause)
{
    static const char *const words[OA_SNAPSHOT_CAUSES] = {[OA_OK] = "",
                                                          [OA_OUT_OF_MEMORY] = "out_of_memory",
                                                          [OA_POOL_FULL] = "pool_full",
                                                          [OA_LOCK_LIMIT] = "lock_limit",
                                                          [OA_SPACE_FULL] = "space_full",
                                                          [OA_BINDING_REFUSED] = "binding_refused",
                                                          [OA_UNAVAILABLE] = "unavailable",
                                                          [OA_DRIVER_ERROR] = "driver_error",
                                                          [OA_CAUSE_LIMIT] = "limit"};
    return cause < OA_COUNT(words) && words[cause] ? words[cause] : "other";
}

/* ---- Allocators ---- */

static json_t *traits_of(const struct oa_descriptor *traits)
{
    const char *access = traits->access == OA_ACCESS_ALL ? "all" : oa_trait_word(traits->access);
    return json_pack("{sI sI ss ss ss sb ss sI}", "alignment", (json_int_t)traits->alignment,
                     "pool_size", (json_int_t)oa_min(traits->pool_size, INT64_MAX), "access",
                     access, "fallback", oa_trait_word(traits->fallback), "fb_data", "", "pinned",
                     traits->pinned, "partition", oa_trait_word(traits->partition), "part_size",
                     (json_int_t)oa_min(traits->part_size, INT64_MAX));
}

static json_t *plain_name(const struct oa_snapshot *snapshot, const struct oa_stats *stats)
{
    const char *stem = oa_predefined_stem(stats->traits.handle);
    if (stats->name[0] != '\0')
        return text_from(stats->name);
    if (stem)
        return json_sprintf("%s_alloc", stem);
    const char *kind = stats->traits.pool_size != 0 ? "pool" : "allocator";
    json_t *frames = frames_of(snapshot, &stats->creator);
    json_t *name = json_array_size(frames) > 0 ? json_sprintf("%s@%s", kind, place_of(frames).text)
                                               : json_sprintf("%s@%s", kind, stats->space);
    json_decref(frames);
    return name;
}

/* A name for each stats. Allocators that are alike in name, space and traits share it, and will be
 * one row; others that would have the same get a number. */
static json_t *name_watches(const struct oa_snapshot *snapshot)
{
    json_t *names = json_array(), *given = json_object(), *uses = json_object();
    for (const struct oa_stats *stats = snapshot->allocators;
         stats < snapshot->allocators + snapshot->allocator_count; stats++) {
        json_t *plain = plain_name(snapshot, stats);
        json_t *identity = json_pack("[oso]", plain, stats->space, traits_of(&stats->traits));
        char *key = json_dumps(identity, JSON_COMPACT);
        if (!json_object_get(given, key)) {
            add_count(uses, text_in(plain), 1);
            int use = (int)count_of(uses, text_in(plain));
            json_object_set_new(given, key,
                                use == 1 ? json_incref(plain)
                                         : json_sprintf("%s #%d", text_in(plain), use));
        }
        json_array_append_new(names, text_from(text_of(given, key)));
        free(key);
        json_decref(identity);
    }
    json_decref(given);
    json_decref(uses);
    return names;
}

/* An allocator that was never used has no stats. */
static json_t *name_of_handle(const struct oa_snapshot *snapshot, json_t *names, uint64_t handle)
{
    for (uint32_t i = 1; i < snapshot->allocator_count; i++)
        if (snapshot->allocators[i].traits.handle == handle)
            return json_incref(json_array_get(names, i));
    const char *stem = oa_predefined_stem(handle);
    return stem ? json_sprintf("%s_alloc", stem) : json_string("");
}

static json_t *fallbacks_of(const struct oa_stats *stats)
{
    json_t *list = json_array();
    for (unsigned cause = 0; cause < OA_SNAPSHOT_CAUSES; cause++)
        if (stats->refusals[cause].count > 0)
            json_array_append_new(list, json_pack("{ss sI sI}", "cause", cause_word(cause), "count",
                                                  (json_int_t)stats->refusals[cause].count, "bytes",
                                                  (json_int_t)stats->refusals[cause].bytes));
    return list;
}

static json_t *shares_of(const struct oa_snapshot *snapshot, const struct oa_spread *spread)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < snapshot->node_count; i++)
        if (spread->nodes[i] > 0)
            json_array_append_new(list, json_pack("{si sI}", "node", snapshot->node_numbers[i],
                                                  "bytes", (json_int_t)spread->nodes[i]));
    return list;
}

/* Its sites add the rest of the counts. */
static json_t *allocator_of(const struct oa_snapshot *snapshot, json_t *names, uint32_t index)
{
    static const char *const from_sites[] = {"live_bytes", "allocations", "frees", "leaked_bytes",
                                             "leaked_blocks"};
    const struct oa_stats *stats = &snapshot->allocators[index];
    json_t *traits = traits_of(&stats->traits);
    if (stats->traits.fallback == OA_FALLBACK_ALLOCATOR)
        json_object_set_new(traits, "fb_data",
                            name_of_handle(snapshot, names, stats->traits.fallback_allocator));
    json_t *row = json_pack("{sO ss so so so}", "name", json_array_get(names, index), "space",
                            stats->space, "traits", traits, "fallbacks", fallbacks_of(stats),
                            "nodes", shares_of(snapshot, &stats->widest));
    set_count(row, "instances", stats->instances);
    set_count(row, "peak_bytes", stats->highest_peak);
    set_count(row, "demand_bytes", stats->highest_peak);
    set_count(row, "untouched_bytes", stats->widest.untouched);
    set_count(row, "device_bytes", stats->widest.on_device);
    for (size_t i = 0; i < OA_COUNT(from_sites); i++)
        set_count(row, from_sites[i], 0);
    return row;
}

/* ---- Sites ---- */

static json_t *site_of(const struct oa_snapshot *snapshot, json_t *names,
                       const struct oa_site *site)
{
    const struct oa_counts *counts = &site->settled;
    bool was_served = counts->peak > 0;
    json_t *row = json_pack("{so sO ss ss}", "stack", frames_of(snapshot, &site->stack), "asked",
                            json_array_get(names, site->asked), "served",
                            was_served ? text_in(json_array_get(names, site->served)) : "", "cause",
                            cause_word(site->cause));
    /* A run that is cut off has not had the chance to free, nor need a child free its parent's. */
    int64_t blocks = counts->allocations - counts->frees;
    int64_t bytes = counts->live - site->inherited_bytes;
    bool leaks = snapshot->ending == OA_ENDED_BY_EXIT && blocks > 0 && bytes > 0 &&
                 is_programs_own(snapshot, &site->stack);
    set_count(row, "peak_bytes", counts->peak);
    set_count(row, "allocations", counts->allocations);
    set_count(row, "leaked_bytes", leaks ? bytes : 0);
    set_count(row, "leaked_blocks", leaks ? blocks : 0);
    set_count(row, "failures", site->failed.count);
    set_count(row, "failed_bytes", site->failed.bytes);
    set_count(row, "missed_blocks", site->missed.count);
    set_count(row, "missed_bytes", site->missed.bytes);
    return row;
}

static void add_for_tuning(json_t *row, const struct oa_snapshot *snapshot,
                           const struct oa_site *site)
{
    json_t *phases = json_array();
    for (uint32_t i = 0; site->column != 0 && i < snapshot->phase_count; i++)
        json_array_append_new(phases, json_pack("{si sI}", "phase", i, "bytes",
                                                (json_int_t)snapshot->phases[i][site->column - 1]));
    /* A site without a column may be live in any. */
    for (uint32_t i = 0; site->column == 0 && site->settled.peak >= (int64_t)OA_LEAST_ARRAY &&
                         i < snapshot->phase_count;
         i++)
        json_array_append_new(
            phases, json_pack("{si sI}", "phase", i, "bytes", (json_int_t)site->settled.peak));
    json_object_set_new(row, "phases", phases);
    set_count(row, "largest_bytes", site->largest);
    set_count(row, "region_frames", (int64_t)region_frames_of(snapshot, &site->stack));
}

static void add_site(json_t *report, const struct oa_snapshot *snapshot, json_t *names,
                     const struct heat *heat, uint32_t index)
{
    const struct oa_site *site = &snapshot->sites[index];
    json_t *allocators = list_of(report, "allocators");
    json_t *served = json_array_get(allocators, site->served);
    add_count(served, "live_bytes", site->settled.live);
    add_count(served, "allocations", site->settled.allocations);
    add_count(served, "frees", site->settled.frees);
    /* A tuning run has a site for each path through a library such as MPI's, and no use for them.
     */
    if (snapshot->is_tuning && site->settled.peak < 4 * (int64_t)OA_KIB && site->cause == OA_OK) {
        add_count(report, "omitted_sites", 1);
        return;
    }
    json_t *row = site_of(snapshot, names, site);
    add_count(served, "leaked_bytes", count_of(row, "leaked_bytes"));
    add_count(served, "leaked_blocks", count_of(row, "leaked_blocks"));
    if (site->cause != OA_OK)
        add_count(json_array_get(allocators, site->asked), "demand_bytes",
                  sum(site->settled.peak, site->failed.bytes / larger(site->failed.count, 1)));
    json_object_set_new(row, "nodes", shares_of(snapshot, &snapshot->site_spreads[index]));
    add_heat_of_site(row, heat, index);
    if (snapshot->is_tuning)
        add_for_tuning(row, snapshot, site);
    json_array_append_new(list_of(report, "sites"), row);
}

/* Where sites have become one, their peaks were added, though they need not have come together. */
static void cap_peaks(json_t *report)
{
    EACH (site, list_of(report, "sites")) {
        json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "served"));
        set_count(site, "peak_bytes",
                  smaller(count_of(site, "peak_bytes"), count_of(allocator, "peak_bytes")));
    }
}

/* ---- The rest ---- */

static json_t *problem_of(const struct oa_snapshot *snapshot, json_t *names,
                          const struct oa_problem *problem)
{
    static const char *const kinds[] = {[OA_DOUBLE_FREE] = "double_free",
                                        [OA_WRONG_ALLOCATOR] = "wrong_allocator",
                                        [OA_OVERRUN] = "overrun",
                                        [OA_NOT_A_BLOCK] = "not_a_block"};
    const struct oa_site *site = &snapshot->sites[problem->site];
    return json_pack("{ss ss so so so so sI sI}", "kind", kinds[problem->kind], "allocator",
                     problem->site != 0 ? text_in(json_array_get(names, site->asked)) : "", "given",
                     problem->given != 0 ? name_of_handle(snapshot, names, problem->given)
                                         : json_string(""),
                     "allocated_at", frames_of(snapshot, &site->stack), "freed_at",
                     frames_of(snapshot, &problem->freed_at), "found_at",
                     frames_of(snapshot, &problem->found_at), "size_bytes",
                     (json_int_t)problem->size, "count", (json_int_t)problem->count);
}

json_t *import_problem(const struct oa_snapshot *snapshot)
{
    json_t *names = name_watches(snapshot);
    json_t *problem = problem_of(snapshot, names, &snapshot->problems[snapshot->only_problem]);
    json_decref(names);
    return problem;
}

static json_t *process_of(const struct oa_snapshot *snapshot)
{
    char host[HOST_NAME_MAX + 1] = "";
    (void)gethostname(host, sizeof host - 1);
    json_t *row =
        json_pack("{ss so so so sb}", "run", snapshot->run, "host", text_from(host), "rank",
                  snapshot->rank >= 0 ? json_integer(snapshot->rank) : json_null(), "program",
                  text_from(snapshot->program), "checked", snapshot->checked);
    static const char *const endings[] = {[OA_ENDED_BY_EXIT] = "exit",
                                          [OA_ENDED_BY_SIGNAL] = "signal",
                                          [OA_ENDED_ABRUPTLY] = "abrupt",
                                          [OA_STILL_RUNNING] = "running"};
    json_object_set_new(row, "ending", json_string(endings[snapshot->ending]));
    json_object_set_new(row, "has_plan", json_boolean(snapshot->has_plan));
    set_count(row, "samples", (int64_t)oa_samples_kept(snapshot));
    set_count(row, "process", snapshot->process);
    set_count(row, "milliseconds", snapshot->elapsed / 1000000);
    set_count(row, "signal", snapshot->signal);
    set_count(row, "peak_bytes", snapshot->peak);
    set_count(row, "fallback_bytes", 0);
    for (uint32_t i = 0; i < snapshot->allocator_count; i++)
        add_count(row, "fallback_bytes", oa_stats_refusals(&snapshot->allocators[i]).bytes);
    return row;
}

static void drop_unused(json_t *allocators)
{
    for (size_t i = json_array_size(allocators); i-- > 0;) {
        json_t *row = json_array_get(allocators, i);
        bool is_used =
            count_of(row, "allocations") + count_of(row, "frees") + count_of(row, "live_bytes") > 0;
        if (!is_used && json_array_size(list_of(row, "fallbacks")) == 0)
            json_array_remove(allocators, i);
    }
}

json_t *import_report(const struct oa_snapshot *snapshot, struct oa_complaint *complaint)
{
    json_t *names = name_watches(snapshot);
    json_t *raw = json_pack("{s[o] s[] s[] s[] si s[]}", "processes", process_of(snapshot),
                            "problems", "allocators", "sites", "omitted_sites", 0, "variables");
    for (uint32_t i = 0; i < snapshot->allocator_count; i++)
        json_array_append_new(list_of(raw, "allocators"), allocator_of(snapshot, names, i));
    struct heat *heat = heat_open(snapshot, import_machine(raw, snapshot));
    for (uint32_t i = 1; i < snapshot->site_count; i++) {
        const struct oa_site *site = &snapshot->sites[i];
        if ((site->settled.peak > 0 || site->failed.count > 0) &&
            !is_ompallocs_own(snapshot, &site->stack))
            add_site(raw, snapshot, names, heat, i);
    }
    import_unserved(raw, snapshot, heat);
    free(heat);
    drop_unused(list_of(raw, "allocators"));
    import_variables(raw, snapshot);
    for (uint32_t i = 0; i < snapshot->problem_count; i++)
        json_array_append_new(list_of(raw, "problems"),
                              problem_of(snapshot, names, &snapshot->problems[i]));
    json_t *report = report_normalised(raw, complaint);
    cap_peaks(report);
    json_object_set_new(report, "run", json_string(snapshot->run));
    json_object_set_new(report, "job", json_string(snapshot->job));
    set_count(report, "running", snapshot->ending == OA_STILL_RUNNING ? snapshot->process : 0);
    json_decref(raw);
    json_decref(names);
    return report;
}
