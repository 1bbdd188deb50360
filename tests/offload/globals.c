/* `declare target`. */
#include "device.h"

#pragma omp begin declare target
int declared[3] = {10, 11, 12};
int *declared_pointer;
#pragma omp end declare target

int linked[3] = {1, 2, 3};
#pragma omp declare target link(linked)

#pragma omp begin declare target indirect
int side_and_declared(int index)
{
    return omp_is_initial_device() ? -1 : declared[index];
}
#pragma omp end declare target

static int raise_linked(void)
{
    return ++linked[1];
}

CASE(a_variable_starts_from_its_initializer_and_stays)
{
    declared[1] = 99;
#pragma omp target map(tofrom : declared)
    declared[2] = declared[1];
#pragma omp target exit data map(delete : declared)
    CHECK(declared[2] == 12);
#pragma omp target update from(declared[2 : 1])
    CHECK(declared[2] == 11 && declared[1] == 99);
#pragma omp target map(always, tofrom : declared)
    declared[0] = declared[1];
    CHECK(declared[0] == 99);
}

CASE(each_device_has_its_own_copy)
{
    for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target device(device)
        declared[0] += device;
    }
    for (int device = 0; device < omp_get_num_devices(); device++) {
#pragma omp target update from(declared) device(device)
        CHECK(declared[0] == 10 + device);
    }
}

CASE(a_link_variable_is_absent_until_mapped)
{
    for (int round = 0; round < 2; round++) {
        int seen = 0;
        CHECK(!is_present(linked));
#pragma omp target map(to : linked) map(from : seen)
        seen = raise_linked();
        CHECK(seen == 3 + round && linked[1] == 2 + round);
#pragma omp target map(tofrom : linked)
        raise_linked();
    }
}

CASE(a_global_pointer_is_attached)
{
    int values[2] = {0};
    declared_pointer = values;
#pragma omp target data map(declared_pointer[0 : 2])
    {
#pragma omp target
        declared_pointer[1] = 4;
        CHECK(values[1] == 0);
    }
    CHECK(values[1] == 4 && declared_pointer == values);
}

CASE(an_indirect_call_reaches_the_devices_function)
{
    int (*volatile chosen)(int) = side_and_declared, (*function)(int) = chosen, result = 0;
#pragma omp target map(from : result)
    result = function(1);
    CHECK(result == 11 && function(1) == -1);
}
