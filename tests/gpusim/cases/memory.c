#include "launch.h"

CASE(each_team_has_shared_memory_that_starts_as_garbage)
{
    EACH_SEED (seed) {
        CHECK(launch("share_within_a_team", 40, 200) == GPUSIM_OK);
        for (uint64_t team = 0; team < 40; team++)
            CHECK(data[2 * team] > UINT32_MAX && data[2 * team + 1] == 1000 + team);
    }
}

CASE(an_unmapped_address_ends_only_its_launch)
{
    data[0] = 0x12340;
    CHECK(launch("read_the_address", 3, 100) == GPUSIM_BAD_ADDRESS);
    CHECK(said("illegal address 0x12340") && said("stopped in read_the_address"));
    data[0] = (uintptr_t)&data[2];
    data[2] = 5;
    CHECK(launch("read_the_address", 3, 100) == GPUSIM_OK && data[1] == 5);
}

CASE(nvidia_refuses_a_misaligned_address)
{
    data[0] = (uintptr_t)&data[2] + 4;
    CHECK(launch("read_the_address", 1, 1) == GPUSIM_BAD_ADDRESS && said("not aligned to 8"));
}

CASE(shared_memory_has_an_end)
{
    CHECK(launch("read_past_shared_memory", 1, 1) == GPUSIM_OK);
    data[0] = 100;
    CHECK(launch("read_past_shared_memory", 1, 1) == GPUSIM_BAD_ADDRESS && said("past the end"));
}

CASE(a_stack_is_private)
{
    CHECK(launch("read_another_stack", 1, 1) == GPUSIM_OK && data[1] == 7);
    CHECK(launch("read_another_stack", 1, 2) == GPUSIM_BAD_ADDRESS && said("another thread"));
}

CASE(nvidia_refuses_an_atomic_on_local_memory)
{
    CHECK(launch("add_on_the_stack", 1, 1) == GPUSIM_BAD_ADDRESS && said("local memory"));
}

CASE(a_stack_has_an_end)
{
    data[0] = 1000;
    CHECK(launch("recurse", 1, 2) == GPUSIM_OK && data[1] == 500500);
    data[0] = 1000000;
    CHECK(launch("recurse", 1, 2) == GPUSIM_BAD_ADDRESS && said("overflowed"));
}
