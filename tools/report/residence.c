#include "residence.h"

#include "values.h"

static int64_t take(int64_t *left, int64_t wanted)
{
    int64_t taken = smaller(*left, wanted);
    *left -= taken;
    return taken;
}

struct residence residence_of(json_t *report)
{
    json_t *processes = list_of(report, "processes");
    int64_t touched = 0, left = total_of(processes, "resident_bytes");
    EACH (allocator, list_of(report, "allocators"))
        touched = sum(touched, larger(count_of(allocator, "peak_bytes") -
                                          sum(count_of(allocator, "untouched_bytes"),
                                              count_of(allocator, "device_bytes")),
                                      0));
    struct residence residence = {.whole = left};
    residence.static_arrays =
        take(&left, total_of(list_of(report, "static_arrays"), "resident_bytes"));
    residence.served = take(&left, smaller(touched, total_of(processes, "peak_bytes")));
    residence.stack = take(&left, total_of(processes, "stack_bytes"));
    residence.files = take(&left, total_of(processes, "file_bytes"));
    residence.other = left;
    return residence;
}
