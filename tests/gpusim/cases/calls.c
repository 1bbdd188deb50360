#include "launch.h"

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
