#include "allocator/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "allocator/lifecycle.h"
#include "allocator/observed.h"
#include "allocator/predefined.h"
#include "observe/misses.h"
#include "observe/survey.h"
#include "observe/thread_stats.h"

static struct oa_allocator *allocator_for(uint64_t handle, const char *action)
{
    return oa_allocator_require(handle != OA_NULL_HANDLE ? handle : oa_allocator_get_default(),
                                action);
}

/* ---- Names ---- */

oa_status oa_allocator_set_name(uint64_t handle, const char *name)
{
    struct oa_allocator *allocator = allocator_for(handle, "cannot set a name");
    if (!allocator)
        return OA_BAD_ALLOCATOR;
    if (!name || strnlen(name, OA_NAME_SIZE) > OA_MAX_NAME)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot set a name: it must be text of at most %d bytes",
                         OA_MAX_NAME);
    return oa_allocator_rename(allocator, name) ? OA_OK : oa_fail(OA_OUT_OF_MEMORY);
}

oa_status oa_allocator_get_name(uint64_t handle, char *name, size_t size)
{
    struct oa_allocator *allocator = allocator_for(handle, "cannot get a name");
    if (!allocator)
        return OA_BAD_ALLOCATOR;
    if (!name || size == 0)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot get a name: no place for the result");
    const char *stem = oa_predefined_stem(allocator->descriptor.handle);
    oa_lock(&oa_snapshot_lock);
    int length = allocator->name && allocator->name[0] != '\0'
                     ? snprintf(name, size, "%s", allocator->name)
                     : snprintf(name, size, "%s%s", stem ? stem : "", stem ? "_alloc" : "");
    oa_unlock(&oa_snapshot_lock);
    if ((size_t)length < size)
        return OA_OK;
    return oa_refuse(OA_BAD_ARGUMENT, "cannot get a name: it needs %d bytes, not %zu", length + 1,
                     size);
}

/* ---- Counters ---- */

static oa_status find_stats(uint64_t handle, const void *result, struct oa_stats **stats)
{
    const char *action = "cannot read a counter";
    struct oa_allocator *allocator = allocator_for(handle, action);
    if (!allocator)
        return OA_BAD_ALLOCATOR;
    if (!result)
        return oa_refuse(OA_BAD_ARGUMENT, "%s: no place for the result", action);
    *stats = oa_allocator_stats(allocator);
    if (!*stats)
        return oa_refuse(OA_UNAVAILABLE,
                         "%s: allocator %#" PRIx64 " is not counted; call oa_start_counting before "
                         "its first use, or set OMPALLOC_COUNT=1",
                         action, allocator->descriptor.handle);
    if (oa_stats_index(*stats) == 0)
        return oa_refuse(OA_TOO_MANY, "%s: only %d allocators can be counted apart", action,
                         OA_SNAPSHOT_ALLOCATORS - 1);
    return OA_OK;
}

static int64_t read_counter(const struct oa_stats *stats, int counter)
{
    switch (counter) {
    case OA_COUNTER_LIVE_BYTES:
        return oa_stats_level(stats).live;
    case OA_COUNTER_PEAK_BYTES:
        return oa_stats_level(stats).peak;
    case OA_COUNTER_ALLOCATIONS:
        return oa_stats_counts(stats).allocations - stats->earlier.allocations;
    case OA_COUNTER_FREES:
        return oa_stats_counts(stats).frees - stats->earlier.frees;
    case OA_COUNTER_FALLBACKS:
        return oa_stats_refusals(stats).count - stats->earlier_refusals.count;
    default:
        return oa_stats_refusals(stats).bytes - stats->earlier_refusals.bytes;
    }
}

oa_status oa_allocator_counter(uint64_t handle, int counter, uint64_t *value)
{
    struct oa_stats *stats = NULL;
    oa_status status = find_stats(handle, value, &stats);
    if (status != OA_OK || !stats || !value)
        return status;
    if (counter < OA_COUNTER_LIVE_BYTES || counter > OA_COUNTER_FALLBACK_BYTES)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot read a counter: %d is none", counter);
    oa_lock(&oa_snapshot_lock);
    if (counter >= OA_COUNTER_FALLBACKS)
        oa_misses_count_live(stats, false);
    *value = (uint64_t)read_counter(stats, counter);
    oa_unlock(&oa_snapshot_lock);
    return OA_OK;
}

oa_status oa_allocator_peak_nodes(uint64_t handle, size_t count, size_t *bytes)
{
    struct oa_stats *stats = NULL;
    oa_status status = find_stats(handle, bytes, &stats);
    if (status != OA_OK || !stats || !bytes)
        return status;
    memset(bytes, 0, count * sizeof *bytes);
    int beyond = -1;
    oa_lock(&oa_snapshot_lock);
    oa_survey_if_at_peak(stats, oa_stats_level(stats).live);
    for (uint32_t i = 0; i < oa_snapshot->node_count; i++) {
        int node = oa_snapshot->node_numbers[i];
        if ((size_t)node < count)
            bytes[node] = (size_t)stats->spread.nodes[i];
        else if (stats->spread.nodes[i] > 0)
            beyond = node;
    }
    oa_unlock(&oa_snapshot_lock);
    if (beyond < 0)
        return OA_OK;
    return oa_refuse(OA_BAD_ARGUMENT, "cannot read a counter: node %d is past the %zu asked for",
                     beyond, count);
}
