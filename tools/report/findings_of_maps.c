/* The findings about map clauses and copies. */
#include <inttypes.h>

#include "findings.h"
#include "values.h"
#include "words.h"

struct wording {
    const char *kind, *what, *advice;
};

static const struct wording mistakes[] = {
    {"stale_on_device", "was changed on the host, and the region read the old value",
     "Send it with 'target update to' before the region, or map it with 'always, to'."},
    {"stale_on_host", "was changed on the device, and the host read the old value",
     "Fetch it with 'target update from' before the host reads it."},
    {"dropped", "was changed on the device, and the result was dropped",
     "Map it with 'tofrom', or with 'from' on 'target exit data'."},
    {"never_written", "was read by the region, but never written on the device",
     "Map it with 'to' or 'tofrom', or send it with 'target update to'."},
    {"overwritten", "was overwritten with device memory that was never written",
     "Map it with 'tofrom', or bring back only the part that the device writes."},
    {"unmapped", "leads to host memory, which the region used",
     "Map what it points to. On a GPU this is a fault."},
    {"too_long", "runs past the end of the host's memory",
     "Shorten the section to what was allocated."},
    {"outside", "was used outside its mapped section", "Map all that the region uses."},
    {0}};

static const struct wording wastes[] = {
    {"sent_again", "was sent while the device had the same bytes",
     "Send it once, outside the loop, or only when the host has changed it."},
    {"mapped_again", "was mapped and sent anew with the same bytes",
     "Keep it on the device, with a 'target data' region around the loop."},
    {"round_trip", "was sent back unchanged after it had been fetched",
     "Keep it on the device, with a 'target data' region around the loop, and fetch it with "
     "'target update from' only where the host reads it."},
    {"fetched_unchanged", "was fetched with the bytes that the host had already",
     "If the device only reads it, map it with 'to'. Otherwise fetch it only when it has changed."},
    {"unused", "was sent, and then replaced or unmapped before any region ran",
     "Remove this copy, or map it with 'alloc'."},
    {0}};

/* A kind of a later version has none. */
static const struct wording *wording_for(json_t *remark, const struct wording *wordings)
{
    while (wordings->kind && !text_is(remark, "kind", wordings->kind))
        wordings++;
    return wordings->kind ? wordings : NULL;
}

static json_t *title_for(json_t *remark, const struct wording *wording)
{
    return json_sprintf(
        "%s: %s %s", has_text(remark, "file") ? place_of(remark).text : "(no line; build with -g)",
        has_text(remark, "name") ? text_of(remark, "name") : "a variable", wording->what);
}

json_t *finding_for_wrong_map(json_t *report, json_t *remark)
{
    (void)report;
    const struct wording *wording = wording_for(remark, mistakes);
    return wording ? finding("wrong_map", "error", title_for(remark, wording),
                             json_sprintf("That was on device %" PRId64 ".",
                                          count_of(remark, "device")),
                             json_string(wording->advice))
                   : NULL;
}

json_t *finding_for_wasted_copy(json_t *report, json_t *remark)
{
    enum { LEAST_WASTE = 1 << 20 };
    (void)report;
    const struct wording *wording = wording_for(remark, wastes);
    if (!wording || count_of(remark, "bytes") < LEAST_WASTE)
        return NULL;
    return finding("copies", "warning", title_for(remark, wording),
                   json_sprintf("That happened %s on device %" PRId64 ", and %s could be saved.",
                                plural(count_of(remark, "count"), "time").text,
                                count_of(remark, "device"),
                                size_in_words(count_of(remark, "bytes")).text),
                   json_string(wording->advice));
}

json_t *finding_for_traffic(json_t *report, json_t *variable)
{
    enum { MANY_COPIES = 8 };
    int64_t to = count_of(variable, "copies_to"), from = count_of(variable, "copies_from");
    int64_t bytes = sum(count_of(variable, "bytes_to"), count_of(variable, "bytes_from"));
    int64_t processes = (int64_t)json_array_size(list_of(report, "processes"));
    /* Copies without new mappings are updates, which the program asked for one by one. */
    if (flag_of(variable, "compared") || !has_text(variable, "name") || bytes < WORTH_A_REMARK ||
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
