/* Each range that is copied has a record of its latest copy and of what that held. A copy is wasted
 * only if its destination held those bytes already, or would have if the mapping had been kept: an
 * array of zeros that is sent again to undo a region's changes is needed.
 *
 * Hashing everything would cost as much as the copies do. So a few samples are compared first, and
 * once a range's samples have differed several times in a row, it is not hashed until they agree.
 */
#include "offload/observe/waste.h"

#include <pthread.h>
#include <string.h>

#include "offload/base/index.h"
#include "offload/base/notes.h"
#include "offload/base/records.h"
#include "offload/device/device.h"
#include "offload/observe/digest.h"

enum { SMALLEST = 1024, MOST_RECORDS = 65536, PATIENCE = 3, NO_HASH = 0 };

struct record {
    struct oa_range host;
    uint64_t sample, hash;
    unsigned changes;              /* of the samples, in a row */
    enum oa_operation_kind latest; /* a send, a fetch, or none */
    bool is_resident;              /* the device still has the memory of that copy */
    bool is_due;                   /* a repeated send to new memory: its release will tell */
    bool is_wasted;                /* that copy has been counted already */
    bool brought_news;             /* the latest fetch changed the host's bytes */
    uint64_t uses;                 /* the device's count at that copy */
    const char *name;
    const struct oa_location *location;

    /* What was last seen on a GPU, and how often it was asked: see device_still_has. */
    bool was_unchanged;
    unsigned questions;
};

/* Guards all of this. A record is worked on as a copy, under the lock of its mapping only. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct history {
    struct oa_index records;
    uint64_t uses;
    bool has_escaped;
} histories[OA_MAX_DEVICES];

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

void oa_waste_start(void)
{
    (void)pthread_atfork(take_lock, drop_lock, drop_lock);
}

/* ---- Records ---- */

static bool is_of(const struct record *record, struct oa_range range)
{
    return record->host.begin == range.begin && record->host.end == range.end;
}

static void drop_within(struct history *history, struct oa_range range)
{
    struct oa_range found;
    for (void *old; (old = oa_index_next(&history->records, range.begin, &found)) &&
                    found.begin < range.end;) {
        oa_index_remove(&history->records, found);
        oa_free(old);
    }
}

/* The first record that overlaps RANGE, or one whose `latest` is none. *IS_IDLE says that nothing
 * can have used the device's memory since that copy. */
static struct record read_record(const struct oa_device *device, struct oa_range range,
                                 bool *is_idle)
{
    const struct history *history = &histories[device->number];
    struct oa_range found;
    take_lock();
    const struct record *known = oa_index_next(&history->records, range.begin, &found);
    struct record record =
        known && found.begin < range.end ? *known : (struct record){.host = range};
    *is_idle = record.is_resident && record.uses == history->uses && !history->has_escaped;
    record.uses = history->uses;
    drop_lock();
    return record;
}

static void write_record(const struct oa_device *device, const struct record *record)
{
    struct history *history = &histories[device->number];
    struct oa_range found;
    take_lock();
    struct record *kept = oa_index_next(&history->records, record->host.begin, &found);
    if (!kept || !is_of(record, found)) {
        drop_within(history, history->records.count < MOST_RECORDS
                                 ? record->host
                                 : (struct oa_range){0, UINTPTR_MAX});
        kept = oa_records_require(NULL, sizeof *kept);
        oa_index_require(&history->records, record->host, kept);
    }
    *kept = *record;
    drop_lock();
}

void oa_waste_forget(void)
{
    take_lock();
    for (int number = 0; number < OA_MAX_DEVICES; number++)
        drop_within(&histories[number], (struct oa_range){0, UINTPTR_MAX});
    drop_lock();
}

void oa_waste_note_use(const struct oa_device *device)
{
    take_lock();
    histories[device->number].uses++;
    drop_lock();
}

void oa_waste_note_escape(const struct oa_device *device)
{
    take_lock();
    histories[device->number].has_escaped = true;
    drop_lock();
}

static void remark(const struct oa_device *device, struct record *record, const char *kind)
{
    if (!record->is_wasted)
        oa_note_remark(device->number, record->name, record->location, kind,
                       oa_range_size(record->host));
    record->is_wasted = true;
}

/* ---- Contents ---- */

/* Whether the host's bytes are those of the latest copy. The record then describes them. */
static bool is_as_before(struct record *record)
{
    const void *bytes = (const void *)record->host.begin;
    size_t size = oa_range_size(record->host);
    uint64_t sample = oa_digest_of_samples(bytes, size), hash = record->hash;
    record->changes = sample == record->sample ? 0 : record->changes + 1;
    record->sample = sample;
    record->hash = record->changes <= PATIENCE ? oa_digest(bytes, size) : NO_HASH;
    return hash != NO_HASH && hash == record->hash;
}

/* Reading a GPU's memory costs as much as the copy in question. So that is done the first, second,
 * fourth, eighth time and so on, and the answer is taken to hold in between. */
static bool device_still_has(const struct oa_device *device, struct record *record,
                             uintptr_t address)
{
    if (!device->gpu || oa_is_power_of_two(++record->questions))
        record->was_unchanged =
            oa_digest_on_device(device, address, oa_range_size(record->host)) == record->hash;
    return record->was_unchanged;
}

/* ---- Operations ---- */

static void judge_copy(const struct oa_directive *directive, const struct oa_operation *operation)
{
    const struct oa_device *device = operation->device;
    struct oa_range range = oa_range_at(operation->host, operation->size);
    bool is_idle, sends = operation->kind == OA_SEND;
    struct record before = read_record(device, range, &is_idle), record = before;
    if (!is_of(&before, range)) {
        record = (struct record){.host = range, .uses = before.uses};
        is_idle = false;
    }
    bool is_same = is_as_before(&record), was_fetched = record.latest == OA_FETCH;
    record.latest = operation->kind;
    record.is_resident = true;
    record.is_wasted = false;
    record.is_due = sends && is_same && operation->is_new && !was_fetched;
    record.brought_news = sends ? record.brought_news : !is_same;
    record.name = operation->name;
    record.location = directive->location;
    if (is_same && !sends)
        remark(device, &record, "fetched_unchanged");
    else if (is_same && !record.is_due &&
             (operation->is_new || device_still_has(device, &record, operation->address)))
        remark(device, &record, was_fetched ? "round_trip" : "sent_again");
    else if (sends && is_idle && before.latest == OA_SEND)
        remark(device, &before, "unused");
    write_record(device, &record);
}

/* A fetch that undoes the host's changes is needed, though it brings what the latest copy had. The
 * samples are enough where the fetch will probably bring something new anyway. */
static void look_for_host_changes(const struct oa_operation *fetch)
{
    struct oa_range range = oa_range_at(fetch->host, fetch->size);
    const void *bytes = (const void *)fetch->host;
    bool unused;
    struct record record = read_record(fetch->device, range, &unused);
    if (record.hash == NO_HASH || !is_of(&record, range) ||
        (oa_digest_of_samples(bytes, fetch->size) == record.sample &&
         (record.brought_news || oa_digest(bytes, fetch->size) == record.hash)))
        return;
    record.hash = NO_HASH;
    write_record(fetch->device, &record);
}

static void judge_release(const struct oa_operation *operation)
{
    const struct oa_device *device = operation->device;
    struct oa_range rest = oa_range_at(operation->host, operation->size);
    while (rest.begin < rest.end) {
        bool is_idle;
        struct record record = read_record(device, rest, &is_idle);
        if (record.latest == OA_NO_OPERATION)
            return;
        uintptr_t address = operation->address + (record.host.begin - operation->host);
        if (is_idle && record.latest == OA_SEND)
            remark(device, &record, "unused");
        else if (record.is_due && record.host.begin >= operation->host &&
                 record.host.end <= rest.end && device_still_has(device, &record, address))
            remark(device, &record, "mapped_again");
        /* If a region has run since the fetch, sending that back may undo its changes. */
        if (record.is_resident && !is_idle)
            record.latest = OA_SEND;
        record.is_resident = record.is_due = false;
        write_record(device, &record);
        rest.begin = record.host.end;
    }
}

static bool is_judged(const struct oa_directive *directive, const struct oa_operation *operation)
{
    return directive->kind != OA_ROUTINE && operation->size >= SMALLEST;
}

bool oa_waste_needs_result(const struct oa_operation *operation)
{
    return operation->kind == OA_FETCH && operation->size >= SMALLEST;
}

void oa_waste_before(const struct oa_directive *directive, const struct oa_operation *operation)
{
    if (operation->kind == OA_LAUNCH)
        oa_waste_note_use(operation->device);
    else if (operation->kind == OA_SEND && is_judged(directive, operation))
        judge_copy(directive, operation);
    else if (operation->kind == OA_FETCH && is_judged(directive, operation))
        look_for_host_changes(operation);
    else if (operation->kind == OA_RELEASE && is_judged(directive, operation))
        judge_release(operation);
}

void oa_waste_after(const struct oa_directive *directive, const struct oa_operation *operation)
{
    if (operation->kind == OA_FETCH && is_judged(directive, operation))
        judge_copy(directive, operation);
}
