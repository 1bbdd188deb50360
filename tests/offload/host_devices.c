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
