#include "launch.h"

CASE(waiting_for_a_neighbour_hangs_only_in_lockstep)
{
    EACH_SEED (seed) {
        enum gpusim_status status = launch("wait_for_a_neighbour", 1, lanes());
        if (is_lockstep())
            CHECK(status == GPUSIM_DEADLOCK && said("lanes 0x1: spinning") &&
                  said("lanes 0xfffffffffffffffe: held up by lockstep"));
        else
            CHECK(status == GPUSIM_OK && data[0] == lanes());
    }
}

CASE(a_lock_among_lanes_hangs_only_in_lockstep)
{
    enum gpusim_status status = launch("count_in_all_lanes_with_a_lock", 2, 2 * lanes());
    if (is_lockstep())
        CHECK(status == GPUSIM_DEADLOCK && said("none will change") && said("held up by lockstep"));
    else
        CHECK(status == GPUSIM_OK && data[0] == 4 * lanes());
}

CASE(a_long_wait_that_ends_is_no_deadlock)
{
    data[1] = 300000;
    CHECK(launch("count_while_waiting", 1, 1) == GPUSIM_OK && data[2] == data[1]);
}

CASE(patience_ends_a_spin_that_counts, .variable = "GPUSIM_PATIENCE=10000")
{
    data[1] = UINT64_MAX;
    CHECK(launch("count_while_waiting", 1, 1) == GPUSIM_DEADLOCK && said("GPUSIM_PATIENCE"));
}

CASE(only_resident_teams_can_wait_for_each_other)
{
    CHECK(launch("wait_for_all_teams", 8, 1) == GPUSIM_OK);
    data[0] = 0;
    CHECK(launch("wait_for_all_teams", 11, 1) == GPUSIM_DEADLOCK && said("3 teams that start"));
}

static void check_that_64_threads_meet(const char *kernel)
{
    EACH_SEED (seed) {
        CHECK(launch(kernel, 1, 256) == GPUSIM_OK);
        for (int thread = 0; thread < 64; thread++)
            CHECK(data[1 + thread] == 64);
    }
}

CASE(a_barrier_waits_for_live_threads_only)
{
    check_that_64_threads_meet("leave_before_the_barrier");
}

CASE(nvidia_has_counted_barriers)
{
    check_that_64_threads_meet("meet_in_two_warps");
}

CASE(nvidia_reports_lanes_that_wait_for_each_other)
{
    CHECK(launch("wait_for_a_lane_at_the_barrier", 1, 32) == GPUSIM_DEADLOCK);
    CHECK(said("lanes 0x1: at a barrier") && said("lanes 0xfffffffe: waiting for the lanes"));
}
