#include "allocator/counters.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "allocator/lifecycle.h"
#include "allocator/predefined.h"
#include "allocator/spaces.h"
#include "observe/survey.h"
#include "observe/tally.h"

_Static_assert(OA_NAME_SIZE == OA_MAX_NAME + 1, "the ledger holds any name");

struct oa_watch *oa_entry_open_watch(struct oa_entry *entry)
{
    /* Acquire, twice: an account that was made for a watch comes after that watch. */
    if (atomic_load_explicit(&entry->accounts, memory_order_acquire))
        return atomic_load_explicit(&entry->watch, memory_order_acquire);
    return oa_watch_open(&(struct oa_subject){
        .traits = &entry->descriptor,
        .space = entry->backing ? entry->backing : oa_space_name(entry->descriptor.space),
        .name = &entry->name,
        .creator = entry->creator,
        .accounts = &entry->accounts,
        .watch = &entry->watch});
}

void oa_entry_close(struct oa_entry *entry, const void *caller)
{
    /* Relaxed, twice: no other thread is using the allocator. */
    struct oa_watch *watch = atomic_load_explicit(&entry->watch, memory_order_relaxed);
    if (watch)
        oa_watch_close(watch, entry->descriptor.handle, &entry->accounts, caller);
    atomic_store_explicit(&entry->watch, NULL, memory_order_relaxed);
    if (entry->name)
        oa_metadata_free(entry->name);
    entry->name = NULL;
    entry->creator = entry->backing = NULL;
}

static struct oa_entry *entry_for(uint64_t handle, const char *action)
{
    return oa_allocator_entry(handle != OA_NULL_HANDLE ? handle : oa_allocator_get_default(),
                              action);
}

/* ---- Names ---- */

bool oa_entry_set_name(struct oa_entry *entry, const char *name)
{
    oa_lock(&oa_ledger_lock);
    if (!entry->name)
        entry->name = oa_metadata_alloc(0, OA_NAME_SIZE);
    /* Relaxed: it is stored under the lock. */
    struct oa_watch *watch = atomic_load_explicit(&entry->watch, memory_order_relaxed);
    bool named = entry->name != NULL;
    if (named)
        (void)snprintf(entry->name, OA_NAME_SIZE, "%s", name);
    if (named && watch && oa_watch_index(watch) != 0)
        memcpy(watch->name, entry->name, OA_NAME_SIZE);
    oa_unlock(&oa_ledger_lock);
    return named;
}

oa_status oa_allocator_set_name(uint64_t handle, const char *name)
{
    struct oa_entry *entry = entry_for(handle, "cannot set a name");
    if (!entry)
        return OA_BAD_ALLOCATOR;
    if (!name || strnlen(name, OA_NAME_SIZE) > OA_MAX_NAME)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot set a name: it must be text of at most %d bytes",
                         OA_MAX_NAME);
    return oa_entry_set_name(entry, name) ? OA_OK : oa_fail(OA_OUT_OF_MEMORY);
}

oa_status oa_allocator_get_name(uint64_t handle, char *name, size_t size)
{
    struct oa_entry *entry = entry_for(handle, "cannot get a name");
    if (!entry)
        return OA_BAD_ALLOCATOR;
    if (!name || size == 0)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot get a name: no place for the result");
    const char *stem = oa_predefined_stem(entry->descriptor.handle);
    oa_lock(&oa_ledger_lock);
    int length = entry->name && entry->name[0] != '\0'
                     ? snprintf(name, size, "%s", entry->name)
                     : snprintf(name, size, "%s%s", stem ? stem : "", stem ? "_alloc" : "");
    oa_unlock(&oa_ledger_lock);
    if ((size_t)length < size)
        return OA_OK;
    return oa_refuse(OA_BAD_ARGUMENT, "cannot get a name: it needs %d bytes, not %zu", length + 1,
                     size);
}

/* ---- Counters ---- */

static oa_status find_watch(uint64_t handle, const void *result, struct oa_watch **watch)
{
    const char *action = "cannot read a counter";
    struct oa_entry *entry = entry_for(handle, action);
    if (!entry)
        return OA_BAD_ALLOCATOR;
    if (!result)
        return oa_refuse(OA_BAD_ARGUMENT, "%s: no place for the result", action);
    *watch = oa_entry_watch(entry);
    if (!*watch)
        return oa_refuse(OA_UNAVAILABLE,
                         "%s: allocator %#" PRIx64 " is not counted; call oa_start_counting before "
                         "its first use, or set OMPALLOC_COUNT=1",
                         action, entry->descriptor.handle);
    if (oa_watch_index(*watch) == 0)
        return oa_refuse(OA_TOO_MANY, "%s: only %d allocators can be counted apart", action,
                         OA_LEDGER_WATCHES - 1);
    return OA_OK;
}

static int64_t read_counter(const struct oa_watch *watch, int counter)
{
    switch (counter) {
    case OA_COUNTER_LIVE_BYTES:
        return oa_watch_level(watch).live;
    case OA_COUNTER_PEAK_BYTES:
        return oa_watch_level(watch).peak;
    case OA_COUNTER_ALLOCATIONS:
        return oa_watch_counts(watch).allocations - watch->earlier.allocations;
    case OA_COUNTER_FREES:
        return oa_watch_counts(watch).frees - watch->earlier.frees;
    case OA_COUNTER_FALLBACKS:
        return oa_watch_refusals(watch).count - watch->earlier_refusals.count;
    default:
        return oa_watch_refusals(watch).bytes - watch->earlier_refusals.bytes;
    }
}

oa_status oa_allocator_counter(uint64_t handle, int counter, uint64_t *value)
{
    struct oa_watch *watch = NULL;
    oa_status status = find_watch(handle, value, &watch);
    if (status != OA_OK || !watch || !value)
        return status;
    if (counter < OA_COUNTER_LIVE_BYTES || counter > OA_COUNTER_FALLBACK_BYTES)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot read a counter: %d is none", counter);
    oa_lock(&oa_ledger_lock);
    *value = (uint64_t)read_counter(watch, counter);
    oa_unlock(&oa_ledger_lock);
    return OA_OK;
}

oa_status oa_allocator_peak_nodes(uint64_t handle, size_t count, size_t *bytes)
{
    struct oa_watch *watch = NULL;
    oa_status status = find_watch(handle, bytes, &watch);
    if (status != OA_OK || !watch || !bytes)
        return status;
    memset(bytes, 0, count * sizeof *bytes);
    int beyond = -1;
    oa_lock(&oa_ledger_lock);
    oa_survey_if_at_peak(watch, oa_watch_level(watch).live);
    for (uint32_t i = 0; i < oa_ledger->node_count; i++) {
        int node = oa_ledger->node_numbers[i];
        if ((size_t)node < count)
            bytes[node] = (size_t)watch->spread.nodes[i];
        else if (watch->spread.nodes[i] > 0)
            beyond = node;
    }
    oa_unlock(&oa_ledger_lock);
    if (beyond < 0)
        return OA_OK;
    return oa_refuse(OA_BAD_ARGUMENT, "cannot read a counter: node %d is past the %zu asked for",
                     beyond, count);
}
