#include "launch.h"
#include "support/process.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

CASE(lanes_without_a_lock_lose_updates)
{
    CHECK(launch("count_without_a_lock", 1, lanes()) == GPUSIM_OK);
    CHECK(data[0] == 1);
}

static bool some_seed_loses_an_update(uint32_t teams, uint32_t warps)
{
    bool is_lost = false;
    EACH_SEED (seed) {
        CHECK(launch("count_in_one_lane_without_a_lock", teams, warps * lanes()) == GPUSIM_OK);
        is_lost |= data[0] < teams * warps;
    }
    return is_lost;
}

CASE(warps_without_a_lock_lose_updates)
{
    CHECK(some_seed_loses_an_update(1, 16));
}

CASE(teams_without_a_lock_lose_updates)
{
    CHECK(some_seed_loses_an_update(200, 1));
}

CASE(a_lock_keeps_every_update)
{
    EACH_SEED (seed) {
        CHECK(launch("count_in_one_lane_with_a_lock", 20, 4 * lanes()) == GPUSIM_OK);
        CHECK(data[0] == 80);
    }
}

/* A digest of the order in which a fresh process's threads take their tickets. */
static int order_of_tickets(int seed)
{
    int status;
    IN_CHILD (status) {
        uint64_t digest = 0;
        use_seed(seed);
        CHECK(launch("take_tickets", 4, 256) == GPUSIM_OK && data[0] == 1024);
        for (int i = 1; i <= 1024; i++)
            digest = (digest * 31 + data[i]) % 251;
        _exit(2 + digest);
    }
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) >= 2);
    return status;
}

CASE(the_seed_decides_the_order)
{
    int first = order_of_tickets(1);
    CHECK(order_of_tickets(1) == first);
    CHECK(order_of_tickets(2) != first || order_of_tickets(3) != first);
}

CASE(a_seed_must_be_a_number, .variable = "GPUSIM_SEED=-1")
{
    CHECK(launch("take_tickets", 1, 1) == GPUSIM_BAD_LAUNCH && said("GPUSIM_SEED"));
}

CASE(atomics_are_counted, .variable = "GPUSIM_COUNTS=-")
{
    char expected[200];
    snprintf(expected, sizeof expected,
             "global_updates=%u global_loads=%u global_stores=6 "
             "shared_updates=6 shared_loads=0 shared_stores=0\n",
             6 * lanes(), 6 * lanes());
    CHECK(launch("use_atomics", 3, 2 * lanes()) == GPUSIM_OK);
    CHECK(said("kernel=use_atomics teams=3 ") && said(expected));
}
