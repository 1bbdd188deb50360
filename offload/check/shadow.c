#include "offload/check/shadow.h"

#include <string.h>

#include "offload/base/index.h"
#include "offload/base/peek.h"
#include "offload/base/records.h"
#include "offload/check/margins.h"
#include "offload/check/poison.h"
#include "offload/device/device.h"

enum { WORD = sizeof(uint64_t), PIECE = 64 * 1024, MOST_ENDED = 16 };

#define EACH_BYTE UINT64_C(0x0101010101010101)

struct oa_list oa_shadows = OA_LIST_INITIALIZER(oa_shadows);

/* Those that have not ended, by their blocks, and the others from the oldest on. */
static struct oa_index living;
static struct oa_shadow *ended[MOST_ENDED];
static size_t ended_count;

/* The living ones again, but for private copies, by their device and the host's addresses. */
static struct oa_index by_host[OA_MAX_DEVICES];

static const struct oa_location *latest_region;

static size_t size_of(const struct oa_shadow *shadow)
{
    return oa_range_size(shadow->host);
}

size_t oa_shadow_count(void)
{
    return living.count;
}

struct oa_shadow *oa_shadow_from(uintptr_t address)
{
    struct oa_range unused;
    return oa_index_next(&living, address, &unused);
}

struct oa_shadow *oa_shadow_at(uintptr_t address)
{
    struct oa_shadow *shadow = oa_shadow_from(address);
    return shadow && shadow->block.begin <= address ? shadow : NULL;
}

struct oa_range oa_shadow_slack(const struct oa_shadow *shadow)
{
    return (struct oa_range){
        shadow->data.end, oa_min(shadow->block.end, oa_round_up(shadow->data.end, OA_CHECK_PAGE))};
}

/* ---- Marks ---- */

static uint64_t word_at(const uint8_t *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

uint8_t oa_shadow_marks_in(const struct oa_shadow *shadow, struct oa_range offsets)
{
    uint64_t marks = 0;
    size_t at = offsets.begin, end = oa_min(offsets.end, size_of(shadow));
    for (; at + WORD <= end; at += WORD)
        marks |= word_at(shadow->marks + at);
    for (; at < end; at++)
        marks |= shadow->marks[at];
    marks |= marks >> 32;
    marks |= marks >> 16;
    return (uint8_t)(marks | marks >> 8);
}

void oa_shadow_clear(struct oa_shadow *shadow, struct oa_range offsets, uint8_t marks)
{
    size_t at = offsets.begin, end = oa_min(offsets.end, size_of(shadow));
    if (!(shadow->kinds & marks))
        return;
    if (at == 0 && end == size_of(shadow))
        shadow->kinds &= (uint8_t)~marks;
    for (; at + WORD <= end; at += WORD) {
        uint64_t word = word_at(shadow->marks + at) & ~(marks * EACH_BYTE);
        memcpy(shadow->marks + at, &word, WORD);
    }
    for (; at < end; at++)
        shadow->marks[at] &= (uint8_t)~marks;
}

/* 1 in each byte that is not zero. */
static uint64_t bytes_set(uint64_t word)
{
    const uint64_t low = 0x7f * EACH_BYTE;
    return (((word & low) + low) | word) >> 7 & EACH_BYTE;
}

static bool may_be_address(uint64_t word, unsigned least_bits)
{
    return word >> least_bits != 0 && word >> 48 == 0;
}

/* A region that stores an address of the device's attaches a pointer by hand. The host is right to
 * go on with its own. */
static bool is_device_address(const struct oa_shadow *shadow, uint64_t word)
{
    return may_be_address(word, 40) && oa_owner((const void *)word) == shadow->device->memory;
}

/* The latest addresses that regions have stored, by a hash. */
static uint64_t *stored_address(uint64_t word)
{
    static uint64_t stored[4093];
    return &stored[word % OA_COUNT(stored)];
}

bool oa_region_has_stored(uintptr_t address)
{
    return *stored_address(address) == address;
}

/* NOW is a side's bytes from OFFSET on, padded to whole words. A store changes only some bytes of a
 * number, so a change also ends the other side's claim to the rest of its word. */
static void mark_changes(struct oa_shadow *shadow, enum oa_mark mark, size_t offset,
                         const uint8_t *now, size_t size)
{
    uint8_t *seen = (mark == OA_HOST_IS_NEWER ? shadow->on_host : shadow->on_device) + offset;
    const uint8_t *other =
        (mark == OA_HOST_IS_NEWER ? shadow->on_device : shadow->on_host) + offset;
    uint8_t *marks = shadow->marks + offset;
    for (size_t at = 0; at < size; at += WORD) {
        uint64_t word = word_at(now + at), changed = bytes_set(word ^ word_at(seen + at));
        if (changed == 0)
            continue;
        uint64_t kept = word_at(marks + at) & (EACH_BYTE & ~changed) * mark;
        kept |= (changed & bytes_set(word ^ word_at(other + at))) * mark;
        if (mark == OA_DEVICE_IS_NEWER && may_be_address(word, 22)) {
            *stored_address(word) = word;
            kept = is_device_address(shadow, word) ? 0 : kept;
        }
        memcpy(marks + at, &kept, WORD);
    }
    memcpy(seen, now, size);
    shadow->kinds |= mark;
}

/* ---- Comparing ---- */

static uint8_t piece[PIECE + WORD];

bool oa_shadow_compare_host(struct oa_shadow *shadow)
{
    for (size_t at = 0; shadow->follows_host && at < size_of(shadow); at += PIECE) {
        size_t size = oa_min(PIECE, size_of(shadow) - at);
        shadow->follows_host = oa_peek(piece, shadow->host.begin + at, size);
        if (shadow->follows_host && memcmp(piece, shadow->on_host + at, size) == 0)
            continue;
        /* After its end, any change may mean that the memory is now something else's. */
        if (shadow->has_ended) {
            oa_shadow_destroy(shadow);
            return false;
        }
        memset(piece + size, 0, WORD);
        if (shadow->follows_host)
            mark_changes(shadow, OA_HOST_IS_NEWER, at, piece, size);
        else
            oa_shadow_clear(shadow, (struct oa_range){0, SIZE_MAX}, UINT8_MAX);
    }
    return true;
}

void oa_shadow_compare_device(struct oa_shadow *shadow)
{
    for (size_t at = 0; shadow->follows_host && at < size_of(shadow); at += PIECE) {
        size_t size = oa_min(PIECE, size_of(shadow) - at);
        const void *now = (const void *)(shadow->data.begin + at);
        if (memcmp(now, shadow->on_device + at, size) == 0)
            continue;
        memset(mempcpy(piece, now, size), 0, WORD);
        mark_changes(shadow, OA_DEVICE_IS_NEWER, at, piece, size);
        shadow->changed_at = latest_region;
    }
}

void oa_shadows_compare(const struct oa_device *device)
{
    OA_EACH_SHADOW (shadow)
        if (shadow->device == device && !shadow->has_ended && oa_shadow_compare_host(shadow))
            oa_shadow_compare_device(shadow);
}

void oa_shadows_note_region(const struct oa_location *location)
{
    latest_region = location;
}

/* ---- Coming and going ---- */

static struct oa_shadow *create(struct oa_shadow like)
{
    struct oa_range other;
    /* A forked child may have lost a mapping's end, with the thread that had it. */
    for (struct oa_shadow *old;
         (old = oa_index_next(&living, like.block.begin, &other)) && other.begin < like.block.end;)
        oa_shadow_destroy(old);
    struct oa_index *of_device = &by_host[like.device->number];
    for (struct oa_shadow *old; like.follows_host &&
                                (old = oa_index_next(of_device, like.host.begin, &other)) &&
                                other.begin < like.host.end;)
        oa_shadow_destroy(old);
    size_t size = oa_round_up(size_of(&like), WORD);
    struct oa_shadow *shadow = oa_calloc(1, sizeof *shadow + 3 * size, oa_records);
    if (!shadow)
        return NULL;
    *shadow = like;
    shadow->on_host = (uint8_t *)(shadow + 1);
    shadow->on_device = shadow->on_host + size;
    shadow->marks = shadow->on_device + size;
    oa_index_require(&living, shadow->block, shadow);
    if (shadow->follows_host)
        oa_index_require(of_device, shadow->host, shadow);
    oa_list_append(&oa_shadows, &shadow->link);
    return shadow;
}

/* Takes both sides as they are now. A private copy stands for its own original. */
static void look_at(struct oa_shadow *shadow, size_t offset, size_t size)
{
    memcpy(shadow->on_device + offset, (const void *)(shadow->data.begin + offset), size);
    if (shadow->follows_host)
        shadow->follows_host = oa_peek(shadow->on_host + offset, shadow->host.begin + offset, size);
    else
        memcpy(shadow->on_host + offset, shadow->on_device + offset, size);
}

void oa_shadow_create(const struct oa_operation *allocation)
{
    struct oa_range data = oa_range_at(allocation->address, allocation->size), block = data;
    if (allocation->wants_margins)
        block = (struct oa_range){(data.begin & -(uintptr_t)OA_CHECK_PAGE) - OA_CHECK_PAGE,
                                  oa_round_up(data.end, OA_CHECK_PAGE) +
                                      oa_check_margin_after(allocation->size)};
    struct oa_shadow *shadow =
        create((struct oa_shadow){.device = allocation->device,
                                  .host = oa_range_at(allocation->host, allocation->size),
                                  .data = data,
                                  .block = block,
                                  .name = allocation->name,
                                  .follows_host = !(allocation->type & OA_MAP_PRIVATE),
                                  .may_hold_poison = !(allocation->type & OA_MAP_TO)});
    if (!shadow)
        return;
    oa_poison((struct oa_range){oa_max(block.begin, data.begin - WORD), data.begin});
    oa_poison(oa_shadow_slack(shadow));
    /* Otherwise all of it is about to be sent. */
    if (shadow->may_hold_poison) {
        oa_poison(data);
        look_at(shadow, 0, allocation->size);
    }
}

/* The device's copy starts with the initial value, and the host may have changed its own by now.
 * But an initial value that is an address differs by right. */
void oa_shadow_create_global(const struct oa_device *device, struct oa_range host,
                             uintptr_t address, const char *name)
{
    struct oa_range data = oa_range_at(address, oa_range_size(host));
    struct oa_shadow *shadow = create((struct oa_shadow){.device = device,
                                                         .host = host,
                                                         .data = data,
                                                         .block = data,
                                                         .name = name,
                                                         .is_global = true,
                                                         .follows_host = true});
    if (!shadow)
        return;
    look_at(shadow, 0, size_of(shadow));
    for (size_t at = 0; shadow->follows_host && at < size_of(shadow); at += WORD) {
        uint64_t ours = word_at(shadow->on_host + at), theirs = word_at(shadow->on_device + at);
        if (ours == theirs || may_be_address(ours, 40) ||
            (may_be_address(ours, 22) && may_be_address(theirs, 40)))
            continue;
        uint64_t marks = bytes_set(ours ^ theirs) * OA_HOST_IS_NEWER;
        memcpy(shadow->marks + at, &marks, WORD);
        shadow->kinds |= OA_HOST_IS_NEWER;
    }
}

static void unlist(const struct oa_shadow *shadow)
{
    struct oa_index *of_device = &by_host[shadow->device->number];
    struct oa_range unused;
    oa_index_remove(&living, shadow->block);
    if (oa_index_next(of_device, shadow->host.begin, &unused) == shadow)
        oa_index_remove(of_device, shadow->host);
}

void oa_shadow_destroy(struct oa_shadow *shadow)
{
    if (shadow->has_ended) {
        size_t kept = 0;
        for (size_t i = 0; i < ended_count; i++)
            if (ended[i] != shadow)
                ended[kept++] = ended[i];
        ended_count = kept;
    } else {
        unlist(shadow);
    }
    oa_list_remove(&shadow->link);
    oa_free(shadow);
}

void oa_shadow_end(uintptr_t address, const struct oa_location *location)
{
    struct oa_shadow *shadow = oa_shadow_at(address);
    if (!shadow)
        return;
    oa_shadow_compare_device(shadow);
    if (shadow->kinds & OA_WRONG_ON_HOST)
        oa_shadow_compare_host(shadow);
    if (!(shadow->kinds & OA_WRONG_ON_HOST) ||
        !(oa_shadow_marks_in(shadow, (struct oa_range){0, SIZE_MAX}) & OA_WRONG_ON_HOST)) {
        oa_shadow_destroy(shadow);
        return;
    }
    if (ended_count == MOST_ENDED)
        oa_shadow_destroy(ended[0]);
    unlist(shadow);
    shadow->has_ended = true;
    shadow->ended_at = location;
    ended[ended_count++] = shadow;
}

static void forget_if_in(struct oa_range library, const struct oa_location **location)
{
    if (oa_range_has(library, (uintptr_t)*location))
        *location = NULL;
}

void oa_shadows_forget(struct oa_range library)
{
    forget_if_in(library, &latest_region);
    OA_EACH_SHADOW (shadow) {
        forget_if_in(library, &shadow->changed_at);
        forget_if_in(library, &shadow->poisoned_at);
        forget_if_in(library, &shadow->ended_at);
        forget_if_in(library, &shadow->lost_at);
        bool has_its_name = oa_range_has(library, (uintptr_t)shadow->name);
        if (has_its_name)
            shadow->name = NULL;
        if (has_its_name && shadow->is_global)
            oa_shadow_destroy(shadow);
    }
}

/* ---- Copies ---- */

/* In gigabytes of data, some four bytes will be poison by chance. */
static void mark_poison(struct oa_shadow *shadow, struct oa_range offsets,
                        const struct oa_location *location)
{
    size_t unit = size_of(shadow) <= OA_MIB ? sizeof(uint32_t) : WORD;
    size_t at =
        offsets.begin + oa_gap_to_alignment((void *)(shadow->data.begin + offsets.begin), unit);
    for (; at + unit <= offsets.end; at += unit) {
        if (!oa_is_all_poison(oa_range_at(shadow->data.begin + at, unit)))
            continue;
        memset(shadow->marks + at, OA_WAS_POISONED, unit);
        shadow->poison_hit_data |= memcmp(shadow->on_host + at, &(uint64_t){0}, unit) != 0;
        shadow->kinds |= OA_WAS_POISONED;
        shadow->poisoned_at = location;
    }
}

/* What was wrong on the host when an earlier mapping ended is now wrong on the device. A directive
 * that drops its own result each time is taken to use its input as scratch space. */
static void inherit(struct oa_shadow *shadow, struct oa_range sent, const struct oa_shadow *earlier,
                    const struct oa_location *location)
{
    shadow->may_hold_poison |= earlier->kinds & OA_WAS_POISONED;
    if (earlier->ended_at == location || earlier->changed_at == location)
        return;
    struct oa_range both = {oa_max(sent.begin, earlier->host.begin),
                            oa_min(sent.end, earlier->host.end)};
    size_t ours = both.begin - shadow->host.begin, theirs = both.begin - earlier->host.begin;
    if (memcmp(shadow->on_host + ours, earlier->on_host + theirs, oa_range_size(both)) != 0)
        return;
    for (size_t i = 0; i < oa_range_size(both); i++)
        shadow->marks[ours + i] = earlier->marks[theirs + i] & OA_DEVICE_IS_NEWER ? OA_WAS_LOST : 0;
    shadow->kinds |= OA_WAS_LOST;
    shadow->lost_at = earlier->ended_at;
}

/* One array of the host's often serves several devices in turn. What it has exchanged with one of
 * them therefore does not put the others' copies out of date, nor is it outdated by theirs. */
static void excuse_other_devices(const struct oa_device *device, struct oa_range host)
{
    for (int number = 0; number < OA_MAX_DEVICES; number++) {
        struct oa_range found = {host.begin, host.begin};
        for (struct oa_shadow *other;
             number != device->number && by_host[number].count > 0 &&
             (other = oa_index_next(&by_host[number], found.end, &found)) &&
             found.begin < host.end;) {
            struct oa_range offsets = {oa_max(host.begin, found.begin) - found.begin,
                                       oa_min(host.end, found.end) - found.begin};
            oa_shadow_clear(other, offsets, OA_HOST_IS_NEWER | OA_DEVICE_IS_NEWER);
            look_at(other, offsets.begin, oa_range_size(offsets));
        }
    }
}

void oa_shadow_note_copy(const struct oa_operation *copy, const struct oa_location *location)
{
    struct oa_shadow *shadow = oa_shadow_at(copy->address);
    if (!shadow || !oa_range_covers(shadow->data, oa_range_at(copy->address, copy->size)))
        return;
    struct oa_range offsets = oa_range_at(copy->address - shadow->data.begin, copy->size);
    struct oa_range host = oa_range_at(shadow->host.begin + offsets.begin, copy->size);
    bool sends = copy->kind == OA_SEND;
    oa_shadow_clear(shadow, offsets, UINT8_MAX);
    if (!sends && shadow->may_hold_poison)
        mark_poison(shadow, offsets, location);
    look_at(shadow, offsets.begin, copy->size);
    if (shadow->follows_host)
        excuse_other_devices(shadow->device, host);
    shadow->was_sent |= sends;
    shadow->was_fetched |= !sends;
    for (size_t i = ended_count; shadow->follows_host && i-- > 0;) {
        struct oa_shadow *earlier = ended[i];
        if (earlier->host.begin >= host.end || earlier->host.end <= host.begin)
            continue;
        if (sends)
            inherit(shadow, host, earlier, location);
        oa_shadow_destroy(earlier);
    }
}
