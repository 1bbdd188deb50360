/* How many host devices there are, and what happens without any. */
#include "device.h"

CASE(without_devices_regions_run_on_the_host, .variable = "OMPALLOC_HOST_DEVICES=0")
{
    CHECK(omp_get_num_devices() == 0 && where_regions_run() == -1);
}

CASE(mandatory_needs_a_device, .variable = "OMP_TARGET_OFFLOAD=MANDATORY",
     .launcher = "env OMPALLOC_HOST_DEVICES=0")
{
    EXPECT_REFUSAL(where_regions_run(), "mandatory, but there is no device");
}

CASE(the_default_device_is_the_variables, .variable = "OMP_DEFAULT_DEVICE=15",
     .launcher = "env OMPALLOC_HOST_DEVICES=' 16 '")
{
    CHECK(omp_get_num_devices() == 16 && where_regions_run() == 15);
    omp_set_default_device(omp_get_initial_device());
    CHECK(where_regions_run() == -1);
}

CASE(wrong_settings_are_named_and_ignored, .variable = "OMP_TARGET_OFFLOAD=maybe",
     .launcher = "env OMPALLOC_HOST_DEVICES=17 LIBOMPTARGET_INFO=loud")
{
    const char *text = take_output();
    CHECK(strstr(text, "OMP_TARGET_OFFLOAD: 'maybe'") && strstr(text, "LIBOMPTARGET_INFO: 'loud'"));
    CHECK(strstr(text, "OMPALLOC_HOST_DEVICES: '17'"));
    CHECK(omp_get_num_devices() == 4 && where_regions_run() == 0);
}

CASE(target_data_ends_on_the_device_where_it_began)
{
    int result = 1, input = 2, late = 3;
#pragma omp target data map(tofrom : result)
    {
        SET_ON_DEVICE(result, 10);
        omp_set_default_device(1);
#pragma omp target data map(to : input)
        omp_set_default_device(HOST);
#pragma omp target data map(from : late)
        {
            omp_set_default_device(2);
#pragma omp target enter data map(to : late)
            SET_ON_DEVICE(late, 30);
        }
    }
    CHECK(result == 10 && !omp_target_is_present(&result, 0) && !omp_target_is_present(&input, 1));
    CHECK(late == 3 && omp_target_is_present(&late, 2));
}

/* Each level passes an array of its own. */
static __attribute__((noinline)) void enter_each(int *values, int count)
{
    if (count > 1)
        enter_each(values + 1, count - 1);
#pragma omp target enter data map(to : values[0 : 1])
}

CASE(exit_data_follows_the_default_device_inside_target_data)
{
    int result = 1, values[40] = {0};
#pragma omp target data map(tofrom : result)
    {
        SET_ON_DEVICE(result, 10);
        for (int device = 0; device < 2; device++) {
            omp_set_default_device(device);
            enter_each(values, COUNT(values));
        }
        omp_set_default_device(0);
#pragma omp target exit data map(from : values[0 : 1])
        omp_set_default_device(1);
    }
    CHECK(result == 10 && !omp_target_is_present(values, 0) && omp_target_is_present(values, 1));
}
