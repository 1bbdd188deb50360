#include "offload/table/survey.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "offload/base/records.h"

struct list {
    bool (*wanted)(const struct oa_mapping *mapping);
    struct oa_mapping **mappings;
    size_t count, capacity;
};

static void append(struct oa_mapping *mapping, void *context)
{
    struct list *list = context;
    if (!list->wanted(mapping))
        return;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 16;
        list->mappings = oa_records_require(list->mappings, list->capacity * sizeof(void *));
    }
    list->mappings[list->count++] = mapping;
}

/* ---- Dumping ---- */

static bool is_settled(const struct oa_mapping *mapping)
{
    return !oa_mapping_is_in_transit(mapping);
}

static int by_address(const void *left, const void *right)
{
    const struct oa_mapping *const *first = left, *const *second = right;
    return ((*first)->host.begin > (*second)->host.begin) -
           ((*first)->host.begin < (*second)->host.begin);
}

static void print_mapping(const struct oa_mapping *mapping)
{
    char counts[48];
    (void)snprintf(counts, sizeof counts, "count %" PRIu32 ", hold count %" PRIu32,
                   oa_mapping_count(mapping, OA_DYNAMIC_COUNT),
                   oa_mapping_count(mapping, OA_HOLD_COUNT));
    oa_warn("  %s is at 0x%" PRIxPTR ": %s", oa_mapping_show(mapping).text, mapping->device,
            mapping->kind == OA_MAPPED     ? counts
            : mapping->kind == OA_DECLARED ? "declare target"
                                           : "associated");
}

static void dump(const struct oa_table_reader *reader, void *context)
{
    struct list list = {.wanted = is_settled};
    oa_table_each(reader, append, &list);
    oa_warn("device %d has %zu mapping%s", *(int *)context, list.count, list.count == 1 ? "" : "s");
    if (list.count > 0)
        qsort(list.mappings, list.count, sizeof(void *), by_address);
    for (size_t i = 0; i < list.count; i++)
        print_mapping(list.mappings[i]);
    oa_free(list.mappings);
}

void oa_table_dump(struct oa_table *table, int device_number)
{
    oa_table_read(table, OA_ALL_ADDRESSES, dump, &device_number);
}

/* ---- Names ---- */

static void forget_name(struct oa_mapping *mapping, void *context)
{
    uintptr_t name = (uintptr_t)atomic_load_explicit(&mapping->name, memory_order_relaxed);
    if (oa_range_has(*(struct oa_range *)context, name))
        atomic_store_explicit(&mapping->name, NULL, memory_order_relaxed);
}

/* As a writer, so that no reader is still printing one. */
static void forget_names(struct oa_table_writer *writer, void *context)
{
    oa_table_each(oa_table_as_reader(writer), forget_name, context);
}

void oa_table_forget_names(struct oa_table *table, struct oa_range text)
{
    oa_table_write(table, OA_ALL_ADDRESSES, forget_names, &text);
}

/* ---- Forking ---- */

static bool is_locked(const struct oa_mapping *mapping)
{
    /* Relaxed: the child has only this thread. */
    return atomic_load_explicit(&mapping->state, memory_order_relaxed) != OA_UNLOCKED;
}

static void list_all(const struct oa_table_reader *reader, void *context)
{
    oa_table_each(reader, append, context);
}

void oa_table_recover(struct oa_table *table)
{
    struct list list = {.wanted = is_locked};
    oa_table_read(table, OA_ALL_ADDRESSES, list_all, &list);
    for (size_t i = 0; i < list.count; i++) {
        struct oa_mapping *mapping = list.mappings[i];
        bool stays = is_settled(mapping) && oa_mapping_is_counted(mapping);
        /* Its owner may have been anywhere, so nothing of it is safe to free. */
        mapping->holders = 1;
        if (stays)
            oa_mapping_unlock(mapping);
        else
            oa_mapping_remove(table, mapping);
    }
    oa_free(list.mappings);
}
