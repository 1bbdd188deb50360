#include "candidates.h"

#include <stdlib.h>

#include "../report/heads.h"
#include "../report/residence.h"
#include "../report/values.h"

/* ---- Size over time ---- */

/* A site that is in no phase is taken to be live throughout. */
static void add_live(int64_t *live, size_t phase_count, json_t *site)
{
    json_t *phases = list_of(site, "phases");
    for (size_t i = 0; json_array_size(phases) == 0 && i < phase_count; i++)
        live[i] = sum(live[i], size_of_site(site));
    EACH (phase, phases) {
        int64_t *bytes = &live[count_of(phase, "phase") % PHASES];
        *bytes = sum(*bytes, count_of(phase, "bytes"));
    }
}

/* Takes over both lists. */
static void add_candidate(struct candidates *candidates, json_t *members, json_t *frames)
{
    struct candidate *candidate = &candidates->all[candidates->count];
    *candidate = (struct candidate){members, frames, .accesses = total_of(members, "accesses"),
                                    .tier = ORDINARY};
    EACH (member, members)
        add_live(candidate->live, candidates->phase_count, member);
    for (size_t i = 0; i < candidates->phase_count; i++)
        candidate->size = larger(candidate->size, candidate->live[i]);
    if (candidate->size >= (int64_t)OA_LEAST_ARRAY) {
        candidates->count++;
        return;
    }
    json_decref(members);
    json_decref(frames);
}

/* ---- Telling sites apart ---- */

/* The frame that lies DEPTH above a site's head, or NULL. What has started a parallel region is
 * only on the first thread's stack, and so does not count. */
static json_t *frame_above_head(json_t *site, size_t depth)
{
    size_t index = (size_t)count_of(site, "head") + depth,
           in_region = (size_t)count_of(site, "region_frames");
    return in_region > 0 && index >= in_region ? NULL
                                               : json_array_get(list_of(site, "stack"), index);
}

/* SITES have the same frames below DEPTH, and FRAMES are those that it took to tell. A rule names
 * the head, and then only the frames at which stacks part. */
static void divide(struct candidates *candidates, json_t *sites, json_t *frames, size_t depth)
{
    json_t *parts = json_object(), *part;
    EACH (site, sites) {
        json_t *frame = frame_above_head(site, depth);
        struct phrase key = frame ? place_of(frame) : (struct phrase){""};
        if (!list_of(parts, key.text))
            json_object_set_new(parts, key.text, json_array());
        json_array_append(list_of(parts, key.text), site);
    }
    const char *key;
    json_object_foreach(parts, key, part)
    {
        json_t *frame = frame_above_head(json_array_get(part, 0), depth),
               *longer = json_copy(frames);
        if (frame && (depth == 0 || json_object_size(parts) > 1))
            json_array_append(longer, frame);
        if (frame)
            divide(candidates, part, longer, depth + 1);
        else if (depth > 0)
            add_candidate(candidates, json_incref(part), json_incref(longer));
        json_decref(longer);
    }
    json_decref(parts);
}

/* A block that a runtime has allocated for itself has only that library's name. */
static bool can_be_placed(json_t *site)
{
    json_t *head = head_of(site);
    return text_is(site, "asked", "omp_default_mem_alloc") &&
           (count_of(head, "line") > 0 || strstr(text_of(head, "file"), "+0x"));
}

static enum tier tier_of(json_t *report, json_t *site)
{
    json_t *allocator = row_named(list_of(report, "allocators"), text_of(site, "asked"));
    return text_is(allocator, "space", "high_bw")     ? FAST
           : text_is(allocator, "space", "large_cap") ? LARGE
                                                      : ORDINARY;
}

void find_candidates(struct candidates *candidates, json_t *report)
{
    json_t *sites = list_of(report, "sites"), *arrays = list_of(report, "static_arrays");
    *candidates = (struct candidates){
        .all = allocate_or_exit((json_array_size(sites) + json_array_size(arrays)) *
                                sizeof(struct candidate)),
        .phase_count = 1};
    EACH (site, sites)
        EACH (phase, list_of(site, "phases"))
            candidates->phase_count =
                oa_max(candidates->phase_count, (size_t)count_of(phase, "phase") % PHASES + 1);
    struct residence residence = residence_of(report);
    for (size_t i = 0; i < candidates->phase_count; i++)
        candidates->taken[ORDINARY][i] = residence.stack + residence.files + residence.other;
    json_t *placeable = json_array(), *no_frames = json_array();
    EACH (site, sites) {
        if (can_be_placed(site))
            json_array_append(placeable, site);
        else
            add_live(candidates->taken[tier_of(report, site)], candidates->phase_count, site);
    }
    divide(candidates, placeable, no_frames, 0);
    EACH (array, arrays)
        add_candidate(candidates, json_pack("[O]", array), json_incref(no_frames));
    json_decref(no_frames);
    json_decref(placeable);
}

void free_candidates(struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        json_decref(candidates->all[i].members);
        json_decref(candidates->all[i].frames);
    }
    free(candidates->all);
}

bool would_take(const struct candidate *taker, const struct candidate *other)
{
    size_t count = json_array_size(taker->frames);
    EACH (member, other->members) {
        size_t matched = 0;
        EACH (frame, list_of(member, "stack"))
            matched += json_equal(frame, json_array_get(taker->frames, matched));
        if (count > 0 && matched == count)
            return true;
    }
    return false;
}
