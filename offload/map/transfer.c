/* Copies go around attached pointers rather than over them. Mending a pointer afterwards would show
 * a running region, or another host thread, the other side's address for a moment. */
#include "offload/map/transfer.h"

#include <inttypes.h>
#include <string.h>

#include "offload/base/notes.h"
#include "offload/map/strided.h"
#include "offload/observe/observe.h"

/* ---- Data ---- */

static inline void copy_bytes(struct oa_queue *queue, uintptr_t shift, struct oa_range range,
                              bool to_device)
{
    if (range.begin >= range.end)
        return;
    if (to_device)
        oa_queue_copy(queue, range.begin + shift, range.begin, oa_range_size(range), OA_TO_DEVICE);
    else
        oa_queue_copy(queue, range.begin, range.begin + shift, oa_range_size(range),
                      OA_FROM_DEVICE);
}

static inline void copy_around_pointers(struct oa_queue *queue, const struct oa_mapping *mapping,
                                        struct oa_range range, bool to_device)
{
    uintptr_t shift = oa_mapping_shift(mapping);
    for (uintptr_t pointer; mapping->attachments &&
                            (pointer = oa_attachments_next(mapping->attachments, range)) != 0;) {
        copy_bytes(queue, shift, (struct oa_range){range.begin, pointer}, to_device);
        range.begin = pointer + sizeof(void *);
    }
    copy_bytes(queue, shift, range, to_device);
}

/* ITEM is the first of those in the range. */
static void copy_range(struct oa_queue *queue, const struct oa_use *use, const struct oa_item *item,
                       struct oa_range range, bool to_device)
{
    OA_OBSERVED(queue, copy_around_pointers(queue, use->mapping, range, to_device),
                to_device ? OA_SEND : OA_FETCH, queue->device, .host = range.begin,
                .address = range.begin + item->shift, .size = oa_range_size(range),
                .name = item->name, .is_new = use->is_new);
}

static __attribute__((noinline)) void copy_strided(struct oa_queue *queue, const struct oa_use *use,
                                                   const struct oa_item *item, bool to_device)
{
    struct oa_runs runs = oa_runs_of(item);
    for (struct oa_range run; oa_runs_next(&runs, &run);)
        copy_range(queue, use, item, run, to_device);
}

/* Bytes below DONE, the end of the items before it, are copied once and count for those. */
static __attribute__((cold)) void tell_copy(const struct oa_construct *construct,
                                            const struct oa_item *item, uintptr_t done,
                                            bool to_device)
{
    if (oa_tells(OA_TELL_COPIES))
        oa_construct_tell(construct, "copies", item, " %s 0x%" PRIxPTR, to_device ? "to" : "from",
                          item->begin + item->shift);
    size_t bytes = item->size - oa_min(item->size, done - oa_min(done, item->begin));
    if (item->type & OA_MAP_STRIDED) {
        bytes = 0;
        struct oa_runs runs = oa_runs_of(item);
        for (struct oa_range run; oa_runs_next(&runs, &run);)
            bytes += oa_range_size(run);
    }
    if (bytes > 0 && oa_tells(OA_TELL_REPORT))
        oa_note_traffic(construct->target->device.number, item->name,
                        to_device ? OA_VARIABLE_COPIED_TO : OA_VARIABLE_COPIED_FROM, bytes);
}

void oa_transfer_items(struct oa_construct *construct, const struct oa_use *use, uint64_t wanted)
{
    /* Items that touch, such as the elements that a mapper lists, make one copy. */
    struct oa_range pending = {0, 0};
    const struct oa_item *first = NULL;
    bool to_device = wanted & OA_MAP_TO;
    for (uint32_t place = use->first; place < use->end; place++) {
        const struct oa_item *item = construct->sorted[place];
        if ((item->type & wanted) != wanted || item->size == 0 || !item->is_mapped)
            continue;
        if (oa_tells(OA_TELL_COPIES | OA_TELL_REPORT))
            tell_copy(construct, item, pending.end, to_device);
        if (OA_UNLIKELY(item->type & OA_MAP_STRIDED)) {
            copy_strided(&construct->queue, use, item, to_device);
        } else if (item->begin <= pending.end) {
            pending.end = oa_max(pending.end, item->begin + item->size);
        } else {
            if (first)
                copy_range(&construct->queue, use, first, pending, to_device);
            pending = oa_item_range(item);
            first = item;
        }
    }
    if (first)
        copy_range(&construct->queue, use, first, pending, to_device);
}

/* ---- Pointers ---- */

void oa_transfer_pointer(struct oa_construct *construct, struct oa_item *pointer, uintptr_t shift)
{
    const struct oa_item *pointee = oa_item_at(construct, pointer->partner);
    memcpy(&pointer->device_value, (void *)pointer->begin, sizeof(void *));
    pointer->device_value += pointee->shift;
    if (oa_tells(OA_TELL_CHANGES))
        oa_construct_tell(construct, "attaches the pointer to", pointee,
                          ", which lies at 0x%" PRIxPTR, pointer->begin);
    uintptr_t to = pointer->begin + shift, from = (uintptr_t)&pointer->device_value;
    OA_OBSERVED(&construct->queue,
                oa_queue_copy(&construct->queue, to, from, sizeof(void *), OA_TO_DEVICE), OA_SEND,
                &construct->target->device, .host = from, .address = to, .size = sizeof(void *),
                .name = pointer->name);
}

void oa_transfer_pointers(struct oa_construct *construct, const struct oa_use *use)
{
    for (uint32_t place = use->first; place < use->end; place++) {
        struct oa_item *item = construct->sorted[place];
        if (item->role != OA_POINTER || use->mapping->host.end - item->begin < sizeof(void *))
            continue;
        const struct oa_item *pointee = oa_item_at(construct, item->partner);
        if (pointee->is_mapped &&
            (use->is_new || pointee->is_new || (item->type & OA_MAP_ALWAYS))) {
            oa_attachments_add(&use->mapping->attachments, use->mapping->host, item->begin);
            oa_transfer_pointer(construct, item, item->shift);
        }
    }
}
