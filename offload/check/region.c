#include "offload/check/region.h"

#include <string.h>

#include "offload/base/object.h"
#include "offload/check/margins.h"
#include "offload/check/mistakes.h"
#include "offload/check/poison.h"
#include "offload/check/traps.h"

/* Of the region that the traps are armed for. */
static const struct oa_location *location;
static struct oa_range image;
static bool has_overrun;

static void judge_read(const struct oa_shadow *shadow, struct oa_range bytes)
{
    struct oa_range offsets = oa_range_at(bytes.begin - shadow->data.begin, oa_range_size(bytes));
    uint8_t marks = oa_shadow_marks_in(shadow, offsets) & OA_WRONG_ON_DEVICE;
    if (shadow->may_hold_poison && oa_is_all_poison(bytes)) {
        oa_tell_mistake(OA_NEVER_WRITTEN, shadow, (ptrdiff_t)offsets.begin, location);
        return;
    }
    /* Another thread may have written there, unseen, while the page was open. */
    if (!marks ||
        memcmp((void *)bytes.begin, shadow->on_device + offsets.begin, oa_range_size(bytes)) != 0)
        return;
    if (marks & OA_HOST_IS_NEWER)
        oa_tell_mistake(OA_STALE_ON_DEVICE, shadow, (ptrdiff_t)offsets.begin, location);
    else
        oa_tell_mistake(OA_LOST_ON_DEVICE, shadow, (ptrdiff_t)offsets.begin, shadow->lost_at);
}

static void judge_access(const struct oa_access *access)
{
    struct oa_shadow *shadow = oa_shadow_at(access->bytes.begin);
    if (!shadow)
        return;
    struct oa_range bytes = {access->bytes.begin, oa_min(access->bytes.end, shadow->data.end)};
    size_t offset = bytes.begin - shadow->data.begin;
    if (!oa_range_has(shadow->data, bytes.begin)) {
        /* The C library's string functions read past both ends by design. */
        if (!access->writes && !oa_range_has(image, access->code))
            return;
        /* An overrun that has crossed its own margin goes on into those of other variables. */
        if (!has_overrun || bytes.begin >= shadow->data.end)
            oa_tell_mistake(OA_OUTSIDE, shadow, (ptrdiff_t)offset, location);
        has_overrun = true;
        return;
    }
    if (access->reads)
        judge_read(shadow, bytes);
    if (access->writes)
        oa_shadow_clear(shadow, oa_range_at(offset, oa_range_size(bytes)), OA_WRONG_ON_DEVICE);
}

/* A store of the value that is there already would now leave no trace. */
static void let_go(struct oa_range pages)
{
    for (uintptr_t at = pages.begin; at < pages.end;) {
        struct oa_shadow *shadow = oa_shadow_from(at);
        if (!shadow || shadow->block.begin >= pages.end)
            return;
        if (pages.end > shadow->data.begin)
            oa_shadow_clear(shadow,
                            (struct oa_range){oa_max(at, shadow->data.begin) - shadow->data.begin,
                                              pages.end - shadow->data.begin},
                            OA_WRONG_ON_DEVICE);
        at = shadow->block.end;
    }
}

static void add_traps(struct oa_shadow *shadow)
{
    bool has_margins = shadow->block.begin < shadow->data.begin, has_poison = false;
    if (has_margins)
        oa_traps_add(oa_range_at(shadow->block.begin, OA_CHECK_PAGE));
    for (uintptr_t at = shadow->data.begin;
         (shadow->may_hold_poison || (shadow->kinds & OA_WRONG_ON_DEVICE)) &&
         at < shadow->data.end;) {
        struct oa_range page = {at, oa_min(oa_round_up(at + 1, OA_CHECK_PAGE), shadow->data.end)};
        struct oa_range offsets = oa_range_at(at - shadow->data.begin, oa_range_size(page));
        bool is_poisoned = shadow->may_hold_poison && oa_has_poison(page);
        if (is_poisoned || (oa_shadow_marks_in(shadow, offsets) & OA_WRONG_ON_DEVICE))
            oa_traps_add(page);
        has_poison |= is_poisoned;
        at = page.end;
    }
    shadow->may_hold_poison = has_poison;
    if (has_margins)
        oa_traps_add((struct oa_range){shadow->data.end, shadow->block.end});
}

void oa_region_check_begin(const struct oa_directive *region, const void *kernel, size_t steps)
{
    static const struct oa_judge judge = {judge_access, let_go};
    location = region->location;
    has_overrun = false;
    image = oa_object_around((uintptr_t)kernel).extent;
    OA_EACH_SHADOW (shadow)
        if (shadow->device == region->device && !shadow->has_ended)
            add_traps(shadow);
    oa_traps_arm(&judge, steps);
}

/* The page in which the data ends is soon let go if it is busy, but a write still shows. */
static void check_slack(const struct oa_shadow *shadow, const struct oa_directive *region)
{
    struct oa_range slack = oa_shadow_slack(shadow);
    for (uintptr_t at = oa_round_up(slack.begin, sizeof(uint32_t)); at < slack.end;
         at += sizeof(uint32_t)) {
        if (!oa_is_all_poison(oa_range_at(at, 1))) {
            oa_tell_mistake(OA_OUTSIDE, shadow, (ptrdiff_t)(at - shadow->data.begin),
                            region->location);
            oa_poison(slack);
        }
    }
}

void oa_region_check_end(const struct oa_directive *region)
{
    OA_EACH_SHADOW (shadow) {
        if (shadow->device == region->device && !shadow->has_ended) {
            check_slack(shadow, region);
            oa_shadow_compare_device(shadow);
        }
    }
}
