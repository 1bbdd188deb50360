/* A suspect is an argument, or a word that was sent to the device, whose value is an address of the
 * host's. A rehearsal runs the region with one bit flipped in each. They then lead nowhere, but
 * still compare and subtract as before, so it crashes only if the region follows one. */
#include "offload/check/reach.h"

#include <string.h>

#include "offload/base/object.h"
#include "offload/base/records.h"
#include "offload/check/areas.h"
#include "offload/check/mistakes.h"
#include "offload/check/rehearsal.h"
#include "offload/device/device.h"

#define FLIP ((uintptr_t)1 << 45)

enum { MOST_SUSPECTS = 65536, MOST_REHEARSALS = 4, FIRST_TARGET_HANDLE = 100 };

struct suspect {
    uintptr_t *word;
    struct oa_range area; /* that it points into */
    const char *name;
    ptrdiff_t offset; /* within the variable; negative for an argument */
};

struct search {
    struct oa_range image, *areas;
    size_t area_count;
    struct suspect *suspects;
    size_t count;
};

/* Makes room for one more, where the capacity is always the next power of two. */
static void *grown(void *array, size_t count, size_t size)
{
    return count == 0 || oa_is_power_of_two(count)
               ? oa_records_require(array, (2 * count + 1) * size)
               : array;
}

/* An address of code is no suspect: a GPU looks it up if its function is `indirect`. */
static void add_area(const struct oa_area *area, void *context)
{
    struct search *search = context;
    if (!area->is_readable || area->is_code)
        return;
    struct oa_range *last = search->area_count > 0 ? &search->areas[search->area_count - 1] : NULL;
    if (last && last->end == area->range.begin) {
        last->end = area->range.end;
        return;
    }
    search->areas = grown(search->areas, search->area_count, sizeof *search->areas);
    search->areas[search->area_count++] = area->range;
}

static const struct oa_range *area_with(const struct search *search, uintptr_t address)
{
    size_t low = 0, high = search->area_count;
    if (high == 0 || address < search->areas[0].begin || address >= search->areas[high - 1].end)
        return NULL;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (search->areas[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return search->areas[low].begin <= address ? &search->areas[low] : NULL;
}

/* Only the predefined allocators of the host are sure to give memory that a GPU cannot reach. */
static bool is_within_reach(const struct search *search, uintptr_t address)
{
    return oa_shadow_at(address) || oa_region_has_stored(address) ||
           oa_range_has(search->image, address) ||
           oa_owner((const void *)address) >= FIRST_TARGET_HANDLE;
}

static void consider(struct search *search, uintptr_t *word, const char *name, ptrdiff_t offset)
{
    const struct oa_range *area = area_with(search, *word);
    if (!area || search->count == MOST_SUSPECTS || is_within_reach(search, *word))
        return;
    search->suspects = grown(search->suspects, search->count, sizeof *search->suspects);
    search->suspects[search->count++] = (struct suspect){word, *area, name, offset};
}

/* What a region has stored itself may be from its own `malloc`. */
static void search_shadow(struct search *search, const struct oa_shadow *shadow)
{
    for (uintptr_t at = oa_round_up(shadow->data.begin, sizeof at);
         at + sizeof at <= shadow->data.end; at += sizeof at) {
        size_t offset = at - shadow->data.begin;
        if (area_with(search, *(uintptr_t *)at) &&
            memcmp((void *)at, shadow->on_host + offset, sizeof at) == 0)
            consider(search, (uintptr_t *)at, shadow->name, (ptrdiff_t)offset);
    }
}

/* An argument that was translated may lie outside its mapping, if that is a section. */
static void search_arguments(struct search *search, const struct oa_launch *launch)
{
    const struct oa_region_arguments *region = launch->region;
    uintptr_t *argument = (uintptr_t *)launch->arguments;
    for (uint32_t i = 0; i < region->count; i++) {
        if (!(region->types[i] & OA_MAP_ARGUMENT))
            continue;
        if (*argument == (uintptr_t)region->bases[i])
            consider(search, argument, region->names ? region->names[i] : NULL, -1);
        argument++;
    }
}

/* The nearest at or below the address, or else above it. */
static const struct suspect *culprit_for(const struct search *search, uintptr_t address)
{
    const struct suspect *culprit = NULL;
    for (const struct suspect *suspect = search->suspects;
         suspect < search->suspects + search->count; suspect++)
        if (oa_range_has(suspect->area, address) &&
            (!culprit || address - *suspect->word < address - *culprit->word))
            culprit = suspect;
    return culprit;
}

static _Noreturn void run_region(const struct search *search, const struct oa_directive *region,
                                 const struct oa_launch *launch)
{
    struct oa_queue queue;
    for (size_t i = 0; i < search->count; i++)
        *search->suspects[i].word ^= FLIP;
    oa_queue_start(&queue, region->device);
    region->device->operations->launch(&queue, launch);
    oa_rehearsal_end();
}

/* Tells of the culprit, and clears it and its like of suspicion so that others can show. */
static void convict(struct search *search, const struct oa_directive *region,
                    struct suspect culprit)
{
    size_t kept = 0;
    oa_tell_unmapped(region, culprit.name, culprit.offset);
    for (size_t i = 0; i < search->count; i++) {
        const struct suspect *suspect = &search->suspects[i];
        if (*suspect->word != *culprit.word && (suspect->name != culprit.name || !culprit.name))
            search->suspects[kept++] = *suspect;
    }
    search->count = kept;
}

void oa_reach_check(const struct oa_directive *region, const struct oa_launch *launch, int64_t time)
{
    struct search search = {.image = oa_object_around((uintptr_t)launch->kernel).extent};
    oa_areas_visit(add_area, &search);
    search_arguments(&search, launch);
    OA_EACH_SHADOW (shadow)
        if (shadow->device == region->device && !shadow->has_ended)
            search_shadow(&search, shadow);
    for (int round = 0; round < MOST_REHEARSALS && search.count > 0; round++) {
        const struct oa_rehearsal *rehearsal = oa_rehearse(time, NULL);
        if (rehearsal && oa_is_rehearsal())
            run_region(&search, region, launch);
        const struct suspect *culprit =
            rehearsal && rehearsal->fault ? culprit_for(&search, rehearsal->fault ^ FLIP) : NULL;
        if (!culprit)
            break;
        convict(&search, region, *culprit);
    }
    oa_free(search.areas);
    oa_free(search.suspects);
}
