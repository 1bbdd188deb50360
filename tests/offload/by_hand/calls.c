#include "calls.h"

#include <stdio.h>

char add_one_marker, call_back_marker;
long counter;

struct binary *read_binary(void)
{
    static char bytes[MIB];
    static struct entry entries[] = {
        {.version = 1, .kind = 1, .address = &add_one_marker, .name = "add_one"},
        {.version = 1, .kind = 1, .address = &call_back_marker, .name = "call_back"},
        {.version = 1, .kind = 1, .address = &counter, .name = "counter", .size = sizeof counter}};
    static struct image image = {bytes, bytes, entries, entries + COUNT(entries)};
    static struct binary binary = {1, &image, entries, entries + COUNT(entries)};
    FILE *file = fopen("image.so", "rb");
    CHECK(file);
    image.end = bytes + fread(bytes, 1, sizeof bytes, file);
    CHECK(feof(file) && fclose(file) == 0);
    return &binary;
}

void add_item(struct items *items, void *begin, size_t size, int64_t type)
{
    int at = items->count++;
    items->bases[at] = items->begins[at] = begin;
    items->sizes[at] = (int64_t)size;
    items->types[at] = type;
}

struct items *one_item(void *begin, size_t size, int64_t type)
{
    static _Thread_local struct items items;
    items.count = 0;
    add_item(&items, begin, size, type);
    return &items;
}

#define DATA_CALL(name, entry_point)                                                               \
    void entry_point(void *, int64_t, int32_t, void **, void **, int64_t *, int64_t *, void *,     \
                     void *);                                                                      \
    void name(struct items *items)                                                                 \
    {                                                                                              \
        entry_point(NULL, 0, items->count, items->bases, items->begins, items->sizes,              \
                    items->types, NULL, NULL);                                                     \
    }

DATA_CALL(enter_data, __tgt_target_data_begin_mapper)
DATA_CALL(exit_data, __tgt_target_data_end_mapper)
DATA_CALL(update_data, __tgt_target_data_update_mapper)

int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                        void *marker, void *arguments);

int run_region(void *marker, struct items *items, uint32_t version)
{
    struct {
        uint32_t version, count;
        void *arrays[6];
        uint64_t rest[6];
    } arguments = {
        version, items->count, {items->bases, items->begins, items->sizes, items->types}, {0}};
    return __tgt_target_kernel(NULL, 0, 1, 1, marker, &arguments);
}
