#include "offload/check/host.h"

#include <ompalloc.h>
#include <stdlib.h>
#include <string.h>

#include "offload/base/object.h"
#include "offload/check/margins.h"
#include "offload/check/mistakes.h"
#include "offload/check/rehearsal.h"
#include "offload/check/traps.h"

enum { MOST_WATCHED = 512 };

#define ALL ((struct oa_range){0, SIZE_MAX})

/* What the rehearsal has seen of one shadow. All are offsets. */
struct sighting {
    uint8_t mark; /* of the first wrong byte that was read, or zero */
    size_t read;
    struct oa_range written;
};

_Static_assert(MOST_WATCHED * sizeof(struct sighting) <= sizeof((struct oa_rehearsal *)0)->notes,
               "each shadow has its note");

static struct oa_shadow *watched[MOST_WATCHED];
static size_t watched_count;

/* In the rehearsal. */
static struct sighting *sightings;
static uintptr_t first_frame;
static struct oa_range allocators[2];

/* ---- In the rehearsal ---- */

static void note_write(size_t index, struct oa_range offsets)
{
    struct oa_range *written = &sightings[index].written;
    oa_shadow_clear(watched[index], offsets, OA_WRONG_ON_HOST);
    *written = written->end == 0 ? offsets
                                 : (struct oa_range){oa_min(written->begin, offsets.begin),
                                                     oa_max(written->end, offsets.end)};
}

/* Padding is poison too, and is read along with the members beside it. */
static void note_read(size_t index, struct oa_range offsets)
{
    const struct oa_shadow *shadow = watched[index];
    uint8_t marks = oa_shadow_marks_in(shadow, offsets), common = OA_WAS_POISONED;
    for (size_t at = offsets.begin; at < offsets.end; at++)
        common &= shadow->marks[at];
    uint8_t mark = marks & OA_DEVICE_IS_NEWER ? OA_DEVICE_IS_NEWER : common;
    if (mark && !sightings[index].mark) {
        sightings[index].mark = mark;
        sightings[index].read = offsets.begin;
    }
}

/* `free` looks at a block's first two words, to catch a double free. */
static bool is_a_free(const struct oa_access *access, struct oa_range offsets)
{
    return offsets.end <= 2 * sizeof(void *) && oa_range_size(offsets) <= sizeof(void *) &&
           (oa_range_has(allocators[0], access->code) || oa_range_has(allocators[1], access->code));
}

/* The function whose local variable it was has returned. */
static bool is_out_of_scope(const struct oa_shadow *shadow, uintptr_t stack)
{
    enum { RED_ZONE = 128 };
    return shadow->host.begin >= first_frame && shadow->host.begin + RED_ZONE < stack;
}

static struct oa_range offsets_of(const struct oa_shadow *shadow, struct oa_range bytes)
{
    return (struct oa_range){oa_max(bytes.begin, shadow->host.begin) - shadow->host.begin,
                             oa_min(bytes.end, shadow->host.end) - shadow->host.begin};
}

static bool overlaps(const struct oa_shadow *shadow, struct oa_range bytes)
{
    return bytes.begin < shadow->host.end && bytes.end > shadow->host.begin;
}

static void judge_access(const struct oa_access *access)
{
    for (size_t i = 0; i < watched_count; i++) {
        const struct oa_shadow *shadow = watched[i];
        struct oa_range offsets = offsets_of(shadow, access->bytes);
        if (is_out_of_scope(shadow, access->stack))
            note_write(i, ALL);
        if (!oa_range_has(shadow->host, access->bytes.begin))
            continue;
        if (access->reads && !is_a_free(access, offsets) &&
            memcmp((void *)access->bytes.begin, shadow->on_host + offsets.begin,
                   oa_range_size(offsets)) == 0)
            note_read(i, offsets);
        if (access->writes)
            note_write(i, offsets);
    }
}

/* If it was being written, the rest of the page probably will be too. */
static void let_go(struct oa_range pages)
{
    for (size_t i = 0; i < watched_count; i++)
        if (overlaps(watched[i], pages) && sightings[i].written.end > 0)
            note_write(i, offsets_of(watched[i], pages));
}

static void judge_output(struct oa_range bytes)
{
    for (size_t i = 0; i < watched_count; i++) {
        if (!overlaps(watched[i], bytes))
            continue;
        struct oa_range offsets = offsets_of(watched[i], bytes);
        for (size_t at = offsets.begin; at < offsets.end && !sightings[i].mark;
             at += sizeof(uint64_t))
            note_read(i, (struct oa_range){at, oa_min(at + sizeof(uint64_t), offsets.end)});
    }
}

static void run_ahead(struct oa_rehearsal *rehearsal, size_t steps)
{
    static const struct oa_judge judge = {judge_access, let_go};
    sightings = (struct sighting *)rehearsal->notes;
    first_frame = (uintptr_t)__builtin_frame_address(0);
    for (size_t i = 0; i < watched_count; i++) {
        struct oa_range host = watched[i]->host;
        for (uintptr_t at = host.begin; at < host.end; at = oa_round_up(at + 1, OA_CHECK_PAGE)) {
            struct oa_range page = {at, oa_round_up(at + 1, OA_CHECK_PAGE)};
            if (oa_shadow_marks_in(watched[i], offsets_of(watched[i], page)) & OA_WRONG_ON_HOST)
                oa_traps_add(page);
        }
    }
    oa_traps_arm(&judge, steps);
}

/* ---- In the program ---- */

static void choose_shadows(void)
{
    watched_count = 0;
    OA_EACH_SHADOW (shadow) {
        if (!(shadow->kinds & OA_WRONG_ON_HOST) || watched_count == MOST_WATCHED ||
            !oa_shadow_compare_host(shadow))
            continue;
        shadow->kinds = oa_shadow_marks_in(shadow, ALL);
        if (shadow->kinds & OA_WRONG_ON_HOST)
            watched[watched_count++] = shadow;
        else if (shadow->has_ended)
            oa_shadow_destroy(shadow);
    }
}

static void tell_read(struct oa_shadow *shadow, const struct sighting *sighting)
{
    ptrdiff_t offset = (ptrdiff_t)sighting->read;
    if (sighting->mark == OA_WAS_POISONED)
        oa_tell_mistake(OA_OVERWRITTEN_AND_READ, shadow, offset, shadow->poisoned_at);
    else if (shadow->has_ended)
        oa_tell_mistake(OA_DROPPED_AND_READ, shadow, offset, shadow->ended_at);
    else
        oa_tell_mistake(OA_STALE_ON_HOST, shadow, offset, shadow->changed_at);
    oa_shadow_clear(shadow, ALL, sighting->mark);
}

static ptrdiff_t first_with(const struct oa_shadow *shadow, uint8_t mark)
{
    const uint8_t *found = memchr(shadow->marks, mark, oa_range_size(shadow->host));
    return found ? found - shadow->marks : -1;
}

/* Where nobody can say what the host will read, poison over bytes that were not zero is told all
 * the same. Changes to data that was sent and never fetched are often meant, as in work arrays, so
 * those are told only if the check can see no reads at all. */
static void judge_unseen(struct oa_shadow *shadow, bool can_trap)
{
    bool is_input = !can_trap && shadow->has_ended && shadow->was_sent && !shadow->was_fetched;
    ptrdiff_t changed = is_input ? first_with(shadow, OA_DEVICE_IS_NEWER) : -1;
    ptrdiff_t poisoned = shadow->poison_hit_data ? first_with(shadow, OA_WAS_POISONED) : -1;
    if (changed >= 0)
        oa_tell_mistake(OA_DROPPED, shadow, changed, shadow->ended_at);
    if (poisoned >= 0)
        oa_tell_mistake(OA_OVERWRITTEN, shadow, poisoned, shadow->poisoned_at);
}

void oa_host_check(bool can_trap, int64_t time, size_t steps)
{
    choose_shadows();
    if (watched_count == 0)
        return;
    if (allocators[0].end == 0) {
        allocators[0] = oa_object_around((uintptr_t)free).extent;
        allocators[1] = oa_object_around((uintptr_t)oa_free).extent;
    }
    struct oa_rehearsal *rehearsal = can_trap && time > 0 ? oa_rehearse(time, judge_output) : NULL;
    if (rehearsal && oa_is_rehearsal()) {
        run_ahead(rehearsal, steps);
        return;
    }
    for (size_t i = 0; i < watched_count; i++) {
        struct oa_shadow *shadow = watched[i];
        const struct sighting *sighting =
            rehearsal ? (const struct sighting *)rehearsal->notes + i : NULL;
        if (sighting && sighting->mark)
            tell_read(shadow, sighting);
        if (sighting)
            oa_shadow_clear(shadow, sighting->written, OA_WRONG_ON_HOST);
        if (!rehearsal || !rehearsal->has_ended)
            judge_unseen(shadow, can_trap);
        /* Once a rehearsal has seen past a directive, later ones are not held against it. */
        shadow->poison_hit_data = false;
        shadow->was_sent &= !shadow->has_ended;
    }
}
