#include "offload/map/construct.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "offload/base/peek.h"
#include "offload/base/records.h"
#include "offload/map/strided.h"
#include "offload/table/survey.h"

/* ---- Messages ---- */

void oa_construct_tell(const struct oa_construct *construct, const char *before,
                       const struct oa_item *item, const char *after, ...)
{
    char rest[320];
    va_list arguments;
    va_start(arguments, after);
    (void)vsnprintf(rest, sizeof rest, after, arguments);
    va_end(arguments);
    oa_warn("%s: device %d: %s %s%s", oa_show_location(construct->location).text,
            construct->target->device.number, before,
            oa_show_data(item->name, oa_item_range(item)).text, rest);
}

void oa_construct_fail(const struct oa_construct *construct)
{
    if (oa_tells(OA_TELL_TABLE))
        oa_table_dump(construct->target->table, construct->target->device.number);
    oa_terminate();
}

void oa_construct_finish(struct oa_construct *construct)
{
    if (OA_LIKELY(oa_queue_finish(&construct->queue) == OA_OK))
        return;
    oa_warn("%s: device %d: %s", oa_show_location(construct->location).text,
            construct->target->device.number, construct->queue.complaint.text);
    oa_construct_fail(construct);
}

/* ---- Items ---- */

static __attribute__((noinline)) void make_room(struct oa_construct *construct, size_t count)
{
    if (count > UINT32_MAX / 2)
        OA_FATAL("%s: the directive has more than %" PRIu32 " items",
                 oa_show_location(construct->location).text, UINT32_MAX / 2);
    bool has_few = construct->items == construct->few_items;
    construct->capacity = 2 * count;
    construct->items = oa_records_require(has_few ? NULL : construct->items,
                                          construct->capacity * sizeof *construct->items);
    if (has_few)
        memcpy(construct->items, construct->few_items,
               construct->item_count * sizeof *construct->items);
}

/* This moves the items, so they are named by index until all are there. */
static inline uint32_t add_items(struct oa_construct *construct, uint32_t count)
{
    size_t total = (size_t)construct->item_count + count;
    if (OA_UNLIKELY(total > construct->capacity))
        make_room(construct, total);
    construct->item_count = total;
    return total - count;
}

static inline void make_pointer(struct oa_item *item, uintptr_t address, uint32_t pointee)
{
    item->role = OA_POINTER;
    item->begin = address;
    item->size = 0;
    item->partner = pointee;
}

/* The item is the pointer, and names its pointee's first byte. That is usually the item before. */
static void describe_attachment(struct oa_construct *construct, uint32_t index)
{
    struct oa_item item = construct->items[index];
    uint32_t pointee = index - 1;
    if (index == 0 || construct->items[pointee].role != OA_DATA ||
        construct->items[pointee].begin != item.begin) {
        pointee = add_items(construct, 1);
        construct->items[pointee] =
            (struct oa_item){item.begin, .base = item.begin, .name = item.name, .role = OA_PROBE};
    }
    make_pointer(&construct->items[index], item.base, pointee);
    /* In shared memory a region may read the host's pointer, which could not lead to a copy. */
    if (construct->is_region && !(construct->items[pointee].type & OA_MAP_ARGUMENT))
        construct->items[pointee].type &= ~(uint64_t)OA_MAP_CLOSE;
}

/* The item is the pointee. */
static void describe_pointee(struct oa_construct *construct, uint32_t index)
{
    uint32_t added = add_items(construct, 1);
    struct oa_item *item = &construct->items[index], *pointer = &construct->items[added];
    *pointer =
        (struct oa_item){.type = OA_MAP_ALWAYS | (item->type & OA_MAP_LITERAL), .name = item->name};
    make_pointer(pointer, item->base, index);
    memcpy(&item->base, (void *)pointer->begin, sizeof item->base);
    /* As in describe_attachment. */
    item->type &= ~(uint64_t)OA_MAP_CLOSE;
}

/* The item is what a lambda has captured, and its base is the lambda's member for that. It is only
 * looked up, as the specification says.
 *
 * For `this` the compiler names the member twice, in place of the object. It does the same for a
 * copy of `*this`, whose first word is therefore taken for a pointer: that changes nothing unless
 * the word leads into mapped data. */
static __attribute__((noinline)) void describe_capture(struct oa_construct *construct,
                                                       uint32_t index)
{
    struct oa_item *item = &construct->items[index];
    uint64_t parent = item->type >> OA_MAP_PARENT_SHIFT;
    bool is_this = item->begin == item->base, may_be_pointer = item->size == sizeof(void *);
    if (is_this && parent > 0 && parent <= index &&
        !oa_range_covers(oa_item_range(&construct->items[parent - 1]),
                         oa_range_at(item->base, sizeof(void *)))) {
        item->role = OA_ASIDE;
        return;
    }
    describe_pointee(construct, index);
    item = &construct->items[index];
    item->begin = item->base;
    item->size = 0;
    item->role = OA_PROBE;
    uintptr_t value;
    if (is_this || !may_be_pointer || !oa_peek(&value, item->begin, sizeof value))
        return;
    /* If this is a reference to a pointer, the device needs a pointer of its own: see private.c. */
    uint32_t added = add_items(construct, 1);
    item = &construct->items[index];
    item->partner = added;
    construct->items[added] = (struct oa_item){value, .name = item->name, .role = OA_PROBE};
}

static __attribute__((noinline)) _Noreturn void refuse_item(const struct oa_construct *construct,
                                                            const struct oa_item *item)
{
    if (item->size > INT64_MAX)
        OA_REFUSE_ITEM(construct, "cannot map", item, ": its length is negative");
    if (item->begin + item->size < item->begin)
        OA_REFUSE_ITEM(construct, "cannot map", item, ": it runs past the last address");
    OA_REFUSE_ITEM(construct, "cannot map", item,
                   ": its map type %#" PRIx64 " is not one of clang 22's", item->type);
}

/* Gives an item, which is as the compiler passed it, its role. */
static inline void describe(struct oa_construct *construct, uint32_t index)
{
    const uint64_t known = OA_MAP_FLAGS | UINT64_MAX << OA_MAP_PARENT_SHIFT;
    struct oa_item *item = &construct->items[index];
    uint64_t type = item->type;
    bool entering = construct->phase == OA_ENTER;
    construct->types |= type;
    if ((type & OA_MAP_LITERAL) && !(entering && (type & OA_MAP_POINTEE))) {
        item->role = OA_ASIDE;
        return;
    }
    if (OA_UNLIKELY((type & ~known) || ((type & OA_MAP_PRIVATE) && (type & OA_MAP_ATTACH)) ||
                    item->size > INT64_MAX || item->begin + item->size < item->begin))
        refuse_item(construct, item);

    bool only_looks = (type & OA_MAP_RETURN) && item->size == 0;
    if ((type & OA_MAP_PRIVATE) || (!entering && (only_looks || (type & OA_MAP_ATTACH))) ||
        (construct->phase == OA_UPDATE && !(type & (OA_MAP_TO | OA_MAP_FROM)))) {
        item->role = OA_ASIDE;
        return;
    }
    item->role = only_looks ? OA_PROBE : OA_DATA;
    if (type & OA_MAP_ATTACH)
        describe_attachment(construct, index);
    else if (OA_UNLIKELY(type & OA_MAP_LITERAL))
        describe_capture(construct, index);
    else if (entering && (type & OA_MAP_POINTEE))
        describe_pointee(construct, index);
}

/* ---- Mappers ---- */

struct expansion {
    struct oa_construct *construct;
    uint32_t index; /* of the item that has the mapper */
};

void oa_construct_push(void *handle, void *base, void *begin, int64_t size, uint64_t type,
                       const char *name)
{
    const struct expansion *expansion = handle;
    struct oa_construct *construct = expansion->construct;
    uint32_t index = add_items(construct, 1);
    struct oa_item *whole = &construct->items[expansion->index];
    bool is_inside = oa_range_has(oa_item_range(whole), (uintptr_t)begin);

    /* The generated code drops the item's modifiers, and calls every whole array implicit. */
    uint64_t inherited = OA_MAP_ALWAYS | OA_MAP_DELETE | OA_MAP_HOLD;
    inherited |= size > 0 ? OA_MAP_PRESENT : 0;
    inherited |= is_inside ? OA_MAP_IMPLICIT | OA_MAP_CLOSE : 0;
    type &= OA_MAP_FLAGS & ~(OA_MAP_IMPLICIT | OA_MAP_ARGUMENT | OA_MAP_RETURN);
    construct->items[index] = (struct oa_item){(uintptr_t)begin,
                                               (size_t)size,
                                               .base = (uintptr_t)base,
                                               .type = type | (whole->type & inherited),
                                               .name = name ? name : whole->name,
                                               .is_frame = !(type & (OA_MAP_TO | OA_MAP_FROM))};
    if (is_inside && whole->partner == expansion->index)
        whole->partner = index;
    describe(construct, index);
}

int64_t oa_construct_pushed(const void *handle)
{
    return ((const struct expansion *)handle)->construct->item_count;
}

static void expand(struct oa_construct *construct, uint32_t index, oa_mapper *mapper)
{
    struct expansion expansion = {construct, index};
    struct oa_item item = construct->items[index];
    construct->items[index].role = OA_MAPPER;
    construct->items[index].partner = index;
    if (!(item.type & OA_MAP_STRIDED)) {
        mapper(&expansion, (void *)item.base, (void *)item.begin, (int64_t)item.size,
               item.type & OA_MAP_FLAGS & ~OA_MAP_POINTEE, item.name);
        return;
    }
    struct oa_runs runs = oa_runs_of(&item);
    for (struct oa_range run; oa_runs_next(&runs, &run);)
        mapper(&expansion, (void *)run.begin, (void *)run.begin, (int64_t)oa_range_size(run),
               item.type & OA_MAP_FLAGS, item.name);
}

/* ---- Reading the clauses ---- */

/* For a member that is a C++ reference, the compiler gives the address of the object in place of
 * that of the reference. The reference is the word in the parent that holds the item's address. */
static void find_reference(struct oa_item *item, const struct oa_item *parent)
{
    size_t offset = oa_gap_to_alignment((void *)parent->begin, sizeof(void *));
    if (memcmp((void *)item->base, &item->begin, sizeof(void *)) == 0)
        return;
    for (; offset + sizeof(void *) <= parent->size; offset += sizeof(void *)) {
        if (memcmp((void *)(parent->begin + offset), &item->begin, sizeof(void *)) == 0) {
            item->base = parent->begin + offset;
            return;
        }
    }
}

static void read_clause(struct oa_construct *construct, const struct oa_clauses *clauses,
                        uint32_t index)
{
    struct oa_item *item = &construct->items[index];
    *item =
        (struct oa_item){(uintptr_t)clauses->begins[index], (size_t)clauses->sizes[index],
                         .base = (uintptr_t)clauses->bases[index], .type = clauses->types[index],
                         .name = clauses->names ? clauses->names[index] : NULL};
    uint64_t parent = item->type >> OA_MAP_PARENT_SHIFT;
    if (OA_UNLIKELY((item->type & (OA_MAP_POINTEE | OA_MAP_LITERAL)) == OA_MAP_POINTEE) &&
        parent > 0 && parent <= index && construct->phase == OA_ENTER &&
        item->base == (uintptr_t)clauses->bases[parent - 1])
        find_reference(item, &construct->items[parent - 1]);
    const char *obstacle = NULL;
    if (OA_UNLIKELY(item->type & OA_MAP_STRIDED) && construct->phase == OA_UPDATE) {
        obstacle = oa_strided_decode(item, clauses, index);
    } else {
        item->is_frame = index + 1 < clauses->count &&
                         clauses->types[index + 1] >> OA_MAP_PARENT_SHIFT == index + 1;
        describe(construct, index);
    }
    item = &construct->items[index];
    if (construct->phase == OA_UPDATE && item->role == OA_DATA && item->name &&
        !(item->type & OA_MAP_STRIDED))
        obstacle = oa_strided_check_plain(item);
    if (OA_UNLIKELY(obstacle))
        OA_REFUSE_ITEM(construct, "cannot update", item, ": %s", obstacle);
    if (clauses->mappers && clauses->mappers[index] && item->role == OA_DATA && item->size > 0)
        expand(construct, index, clauses->mappers[index]);
}

/* ---- Sorting ---- */

static inline bool precedes(const struct oa_item *first, const struct oa_item *second)
{
    return first->begin != second->begin ? first->begin < second->begin
                                         : first->size > second->size;
}

static int compare(const void *left, const void *right)
{
    const struct oa_item *const *first = left, *const *second = right;
    return precedes(*second, *first) - precedes(*first, *second);
}

static void sort(struct oa_construct *construct)
{
    bool has_few = construct->items == construct->few_items;
    size_t count = 0, most = construct->item_count;
    struct oa_item **sorted =
        has_few ? construct->few_sorted : oa_records_require(NULL, most * sizeof(void *));
    construct->uses =
        has_few ? construct->few_uses : oa_records_require(NULL, most * sizeof *construct->uses);
    for (struct oa_item *item = construct->items; item < construct->items + most; item++) {
        if (item->role == OA_ASIDE || item->role == OA_MAPPER)
            continue;
        size_t place = count++;
        /* A call of qsort would cost more than the rest of a small directive. */
        for (; has_few && place > 0 && precedes(item, sorted[place - 1]); place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = item;
    }
    if (!has_few)
        qsort(sorted, count, sizeof(void *), compare);
    construct->sorted = sorted;
    construct->sorted_count = count;
}

void oa_construct_sort_again(struct oa_construct *construct, uint32_t place)
{
    struct oa_item **sorted = construct->sorted, *item = sorted[place];
    for (; place + 1 < construct->sorted_count && precedes(sorted[place + 1], item); place++)
        sorted[place] = sorted[place + 1];
    sorted[place] = item;
}

/* ---- Opening and closing ---- */

void oa_construct_open(struct oa_construct *construct, struct oa_target *target,
                       const struct oa_location *location, enum oa_phase phase, bool is_region,
                       const struct oa_clauses *clauses)
{
    construct->target = target;
    construct->location = location;
    construct->phase = phase;
    construct->is_region = is_region;
    construct->types = 0;
    construct->items = construct->few_items;
    construct->capacity = OA_FEW_ITEMS;
    construct->item_count = construct->use_count = 0;
    oa_queue_start(&construct->queue, &target->device);
    add_items(construct, clauses->count);
    for (uint32_t index = 0; index < clauses->count; index++)
        read_clause(construct, clauses, index);
    sort(construct);
}

void oa_construct_close(struct oa_construct *construct)
{
    if (construct->items == construct->few_items)
        return;
    oa_free(construct->items);
    oa_free(construct->sorted);
    oa_free(construct->uses);
}
