#include "offload/check/mistakes.h"

#include <stdio.h>

#include "offload/base/notes.h"
#include "offload/base/report.h"
#include "offload/device/device.h"

enum { MOST_MISTAKES = 100 };

static bool aborts_at_once;

void oa_mistakes_start(bool aborts)
{
    aborts_at_once = aborts;
}

/* Without -g, directives share one location and variables have no names. */
static bool is_new(const char *kind, const char *name, const struct oa_location *location)
{
    static struct told {
        const char *kind, *name;
        const struct oa_location *location;
    } told[MOST_MISTAKES];
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (told[i].kind == kind && told[i].name == name && told[i].location == location)
            return false;
    if (count == MOST_MISTAKES) {
        OA_WARN_ONCE("that makes %d wrong maps; no more will be told", MOST_MISTAKES);
        return false;
    }
    told[count++] = (struct told){kind, name, location};
    return true;
}

static void tell(const char *kind, const struct oa_device *device, const char *name,
                 const struct oa_location *location, const char *text)
{
    if (!is_new(kind, name, location))
        return;
    oa_warn("%s: device %d: %s", oa_show_location(location).text, device->number, text);
    oa_note_remark(device->number, name, location, kind, 0);
    if (aborts_at_once)
        oa_terminate();
}

static struct oa_words variable_in(const char *name)
{
    struct oa_text variable = oa_source_of_name(name).variable;
    struct oa_words words = {"a variable"};
    if (variable.length > 0)
        (void)snprintf(words.text, sizeof words.text, "%.*s", OA_TEXT_SHOWN(variable));
    return words;
}

void oa_tell_mistake(enum oa_mistake mistake, const struct oa_shadow *shadow, ptrdiff_t offset,
                     const struct oa_location *location)
{
    /* The variable follows WHAT, and stands again within the advice. */
    static const struct {
        const char *kind, *what, *why, *before, *after;
    } wordings[] = {
        [OA_STALE_ON_DEVICE] = {"stale_on_device", "the region reads",
                                "which the host has changed and not sent",
                                "write 'target update to(",
                                ")' before the region, or map it with 'always, to'"},
        [OA_NEVER_WRITTEN] =
            {"never_written", "the region reads", "which was never written on the device",
             "write 'map(to: ",
             ")' or 'tofrom' where it is first mapped, or send it with 'target update to'"},
        [OA_LOST_ON_DEVICE] = {"dropped", "a later region reads",
                               "whose new value this directive has dropped", "write 'map(tofrom: ",
                               ")' or 'from' here, or keep it mapped in between"},
        [OA_OUTSIDE] = {"outside", "the region goes outside", "which is not mapped",
                        "widen the section in 'map(", ")' to all that the region uses"},
        [OA_STALE_ON_HOST] = {"stale_on_host", "the host reads",
                              "which this region has changed and nothing has fetched",
                              "write 'target update from(", ")' before the host reads it"},
        [OA_DROPPED_AND_READ] = {"dropped", "the host reads",
                                 "whose new value on the device this directive has dropped",
                                 "write 'map(tofrom: ", ")', or 'from' on 'target exit data'"},
        [OA_DROPPED] = {"dropped", "the device has changed", "and this directive drops the result",
                        "write 'map(tofrom: ", ")' if the host needs it"},
        [OA_OVERWRITTEN_AND_READ] =
            {"overwritten", "the host reads",
             "which this directive has overwritten with device memory that was never written",
             "write 'map(tofrom: ", ")', or bring back only what the device writes"},
        [OA_OVERWRITTEN] = {
            "overwritten", "this directive overwrites", "with device memory that was never written",
            "write 'map(tofrom: ", ")', or bring back only what the device writes"}};
    char text[512];
    struct oa_words variable = variable_in(shadow->name);
    (void)snprintf(text, sizeof text, "%s %.80s at byte %td of %zu, %s; %s%.80s%s",
                   wordings[mistake].what, variable.text, offset, oa_range_size(shadow->host),
                   wordings[mistake].why, wordings[mistake].before, variable.text,
                   wordings[mistake].after);
    tell(wordings[mistake].kind, shadow->device, shadow->name, location, text);
}

void oa_tell_too_long(const struct oa_directive *directive, const char *name, size_t size)
{
    char text[512];
    (void)snprintf(text, sizeof text,
                   "%.80s has %zu bytes, and runs past the end of the host's memory; shorten the "
                   "section to what was allocated",
                   variable_in(name).text, size);
    tell("too_long", directive->device, name, directive->location, text);
}

void oa_tell_unmapped(const struct oa_directive *region, const char *name, ptrdiff_t offset)
{
    char text[512];
    struct oa_words variable = variable_in(name);
    if (offset < 0)
        (void)snprintf(
            text, sizeof text,
            "the region uses host memory through %.80s, which faults on a GPU; map what it "
            "points to, as in 'map(%.80s[0:n])'",
            variable.text, variable.text);
    else
        (void)snprintf(
            text, sizeof text,
            "the region uses host memory through the pointer at byte %td of %.80s, which "
            "faults on a GPU; map what that member points to as well, or declare a mapper",
            offset, variable.text);
    tell("unmapped", region->device, name, region->location, text);
}
