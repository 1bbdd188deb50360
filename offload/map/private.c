/* A lambda is usually private, and so is a scalar that it has captured by reference. So this is
 * also where a lambda's captures are pointed at what the region has. */
#include "offload/map/private.h"

#include <string.h>

#include "offload/base/notes.h"
#include "offload/map/placement.h"
#include "offload/map/transfer.h"
#include "offload/observe/observe.h"

#define EACH_ITEM(item, construct)                                                                 \
    for (struct oa_item * (item) = (construct)->items;                                             \
         (item) < (construct)->items + (construct)->item_count; (item)++)

/* The copy gets the bytes at SOURCE, unless that is zero. */
static void make_copy(struct oa_construct *construct, struct oa_item *item, uintptr_t source)
{
    uintptr_t device = oa_place_item(construct, item, 0, &item->padding);
    item->shift = device - item->begin;
    item->is_mapped = item->has_private_copy = true;
    if (source == 0)
        return;
    OA_OBSERVED(&construct->queue,
                oa_queue_copy(&construct->queue, device, source, item->size, OA_TO_DEVICE), OA_SEND,
                &construct->target->device, .host = source, .address = device, .size = item->size,
                .name = item->name, .is_new = true);
    if (oa_tells(OA_TELL_REPORT))
        oa_note_traffic(construct->target->device.number, item->name, OA_VARIABLE_COPIED_TO,
                        item->size);
}

static const struct oa_item *private_copy_of(const struct oa_construct *construct,
                                             uintptr_t address)
{
    EACH_ITEM (item, construct)
        if (item->has_private_copy && oa_range_has(oa_item_range(item), address))
            return item;
    return NULL;
}

/* A pointer that is captured by reference must lead to the mapped data, though it is not mapped
 * itself. It gets a private copy, which holds the device's address. */
static void redirect(struct oa_construct *construct, struct oa_item *captured)
{
    const struct oa_item *variable = private_copy_of(construct, captured->begin);
    if (variable) {
        captured->shift = variable->shift;
        captured->is_mapped = true;
    } else if (!captured->is_mapped && captured->partner != 0) {
        struct oa_item *pointee = &construct->items[captured->partner];
        if (!pointee->is_mapped)
            return;
        pointee->device_value = pointee->begin + pointee->shift;
        captured->size = sizeof(void *);
        captured->type = OA_MAP_PRIVATE;
        make_copy(construct, captured, (uintptr_t)&pointee->device_value);
    }
}

/* The compiler says nothing of a lambda that another has captured by copy. But if the region has
 * the original too, the copy is known by its bytes. */
static void bind_in_copies(struct oa_construct *construct, struct oa_item *pointer,
                           const struct oa_item *lambda)
{
    EACH_ITEM (outer, construct) {
        if (!outer->has_private_copy || !(outer->type & OA_MAP_TO) || outer == lambda)
            continue;
        for (size_t at = 0; at + lambda->size <= outer->size; at += sizeof(void *))
            if (memcmp((void *)(outer->begin + at), (void *)lambda->begin, lambda->size) == 0)
                oa_transfer_pointer(construct, pointer,
                                    outer->begin + at + outer->shift - lambda->begin);
    }
}

static void bind_capture(struct oa_construct *construct, struct oa_item *pointer)
{
    const struct oa_item *lambda = private_copy_of(construct, pointer->begin);
    struct oa_item *captured = &construct->items[pointer->partner];
    /* A lambda that was mapped earlier outlives this region's private copies. */
    if (lambda || pointer->is_new)
        redirect(construct, captured);
    if (!lambda || !captured->is_mapped)
        return;
    oa_transfer_pointer(construct, pointer, lambda->shift);
    bind_in_copies(construct, pointer, lambda);
}

void oa_private_copies_make(struct oa_construct *construct)
{
    EACH_ITEM (item, construct)
        if ((item->type & (OA_MAP_PRIVATE | OA_MAP_LITERAL)) == OA_MAP_PRIVATE && item->size > 0)
            make_copy(construct, item, item->type & OA_MAP_TO ? item->begin : 0);
    EACH_ITEM (item, construct)
        if (item->role == OA_POINTER && (item->type & OA_MAP_LITERAL))
            bind_capture(construct, item);
}

void oa_private_copies_free(struct oa_construct *construct)
{
    EACH_ITEM (item, construct)
        if (item->has_private_copy)
            OA_OBSERVED(NULL, oa_free((void *)(item->begin + item->shift - item->padding)),
                        OA_RELEASE, &construct->target->device, .host = item->begin,
                        .address = item->begin + item->shift, .size = item->size,
                        .name = item->name);
}
