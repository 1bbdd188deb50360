/* A program that requires unified_shared_memory. */
#pragma omp requires unified_shared_memory

#include "offload/device.h"

#pragma omp begin declare target
int global = 1;
#pragma omp end declare target

CASE(regions_use_the_hosts_memory)
{
    int local[2] = {0}, *unlisted = &local[1];
    global = 2;
#pragma omp target map(present, to : local[0 : 1])
    local[0] = *unlisted = global++;
    CHECK(where_regions_run() == 0 && omp_target_is_accessible(local, sizeof local, 0));
    CHECK(local[0] == 2 && local[1] == 2 && global == 3);
}

CASE(the_host_uses_a_devices_memory)
{
    int *cell = omp_target_alloc(sizeof *cell, 0);
    *cell = 1;
#pragma omp target is_device_ptr(cell)
    ++*cell;
    CHECK(*cell == 2);
    omp_target_free(cell, 0);
}

CASE(close_asks_for_a_copy)
{
    int array[2] = {0};
#pragma omp target data map(close, tofrom : array)
    {
#pragma omp target map(array)
        array[1] = 1;
        CHECK(array[1] == 0 && ON_DEVICE(array[1]) == 1);
    }
    CHECK(array[1] == 1 && !is_present(array));
}

CASE(close_loses_nothing_that_is_reached_through_the_host)
{
    int values[2] = {0};
    struct {
        int first, second, *values;
    } record = {0, 0, values};
#pragma omp target map(record.first) map(close, tofrom : record.second)
    record.first = record.second = 1;
#pragma omp target map(close, tofrom : record.values[0 : 2])
    record.values[1] = 1;
    CHECK(record.first == 1 && record.second == 1 && values[1] == 1 && record.values == values);
}
