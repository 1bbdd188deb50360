/* How many teams and threads a region gets, as the region itself sees it. */
#include "offload/device.h"

struct grid {
    int teams, threads;
};

static struct grid grid_of_loop(int length)
{
    struct grid grid = {0};
    long sum = 0;
#pragma omp target teams distribute parallel for map(grid) reduction(+ : sum)
    for (int i = 0; i < length; i++) {
        if (i == 0)
            grid = (struct grid){omp_get_num_teams(), omp_get_num_threads()};
        sum += i;
    }
    CHECK(sum == (long)length * (length - 1) / 2);
    return grid;
}

static struct grid grid_with_clauses(int teams, int threads)
{
    struct grid grid = {0};
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads) map(grid)
    for (int i = 0; i < 10; i++)
        if (i == 0)
            grid = (struct grid){omp_get_num_teams(), omp_get_num_threads()};
    return grid;
}

CASE(clauses_are_met_up_to_the_limits)
{
    struct grid grid = grid_with_clauses(5, 7);
    CHECK(grid.teams == 5 && grid.threads == 7);
    grid = grid_with_clauses(1, 1000000);
    CHECK(grid.teams == 1 && grid.threads >= 128 && grid.threads <= 1024);
#pragma omp target parallel num_threads(300) map(grid)
#pragma omp masked
    grid = (struct grid){omp_get_num_teams(), omp_get_num_threads()};
    CHECK(grid.teams == 1 && grid.threads == 300);
}

CASE(a_loop_gets_no_team_that_would_be_idle)
{
    static const int lengths[] = {1, 65, 1000, 20000};
    for (size_t i = 0; i < COUNT(lengths); i++) {
        struct grid grid = grid_of_loop(lengths[i]);
        CHECK((grid.teams - 1) * grid.threads < lengths[i] && grid.threads % 32 == 0);
        CHECK((grid.teams > 1) == (lengths[i] > 1));
    }
    grid_of_loop(0);
}

CASE(variables_stand_in_for_clauses, .variable = "OMP_NUM_TEAMS= 3 ",
     .launcher = "env OMP_TEAMS_THREAD_LIMIT=20")
{
    struct grid grid = grid_of_loop(1000);
    CHECK(grid.teams == 3 && grid.threads == 20);
    grid = grid_with_clauses(5, 7);
    CHECK(grid.teams == 5 && grid.threads == 7);
}

CASE(wrong_settings_are_named_and_ignored, .variable = "OMPALLOC_DEVICE_HEAP=lots",
     .launcher = "env LIBOMPTARGET_STACK_SIZE=2G")
{
    CHECK(where_regions_run() == 0);
    const char *text = take_output();
    CHECK(strstr(text, "OMPALLOC_DEVICE_HEAP: ") && strstr(text, "LIBOMPTARGET_STACK_SIZE: '2G'"));
}

/* Each launch has a reduction buffer and counters of its own. */
static void reduce(int self)
{
    for (int round = 0; round < MANY(200); round++)
        grid_of_loop(300 + self);
}

CASE(reductions_run_side_by_side)
{
    run_threads(4, reduce);
}

CASE(a_launch_can_be_watched, .variable = "LIBOMPTARGET_INFO=16")
{
    grid_with_clauses(5, 7);
    CHECK(strstr(take_output(), "gets 5 teams of 7 threads, in SPMD mode"));
}
