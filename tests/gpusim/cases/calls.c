#include "launch.h"

#include <string.h>

CASE(a_trap_names_its_lane)
{
    data[0] = lanes() + 4;
    CHECK(launch("trap", 1, lanes()) == GPUSIM_OK);
    CHECK(launch("trap", 1, 2 * lanes()) == GPUSIM_TRAP && said("warp 1, lanes 0x10"));
}

CASE(a_launch_has_limits)
{
    data[0] = UINT64_MAX;
    CHECK(launch("trap", 1, 1024) == GPUSIM_OK);
    CHECK(launch("trap", 1, 1025) == GPUSIM_BAD_LAUNCH && said("at most 1024 threads"));
    CHECK(launch("trap", 0, 1) == GPUSIM_BAD_LAUNCH && said("at least one team"));
}

CASE(variadic_calls_keep_their_convention)
{
    data[0] = 1;
    CHECK(launch("call_a_variadic_function", 1, 1) == GPUSIM_OK && data[1] == 321);
}

CASE(nvidia_prints_through_the_driver)
{
    CHECK(launch("print", 1, 1) == GPUSIM_OK && data[0] == 5);
    CHECK(said("  -7|te|c|2.50|1099511627776|100%|%n\n"));
}

CASE(nvidia_rounds_as_each_instruction_says)
{
    double numbers[4] = {1, 3};
    memcpy(data, numbers, sizeof numbers);
    CHECK(launch("calculate", 1, 1) == GPUSIM_OK);
    memcpy(numbers, data, sizeof numbers);
    CHECK(numbers[2] == 0x1p-54 && numbers[3] == 0x1.555554p-2);
    CHECK((int64_t)data[4] == -2 && data[5] == UINT32_MAX && (int64_t)data[6] == -1);
    CHECK(data[7] == 0x3ff00000);
}
