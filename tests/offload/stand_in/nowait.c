/* `nowait` regions whose kernels the stand-in holds back for as long as nobody waits for them. */
#include <sched.h>

#include "driver.h"

#define HELD_BACK "STAND_IN_POLLS=1G"

enum { REGIONS = 64 };

static int cells[REGIONS];

static void start_region(int index, int addend)
{
#pragma omp target nowait depend(inout : cells[index]) map(cells[index : 1])
    cells[index] += addend;
}

/* A runtime that waited for a kernel would make it run, so that many would never be queued. */
static void let_run_when_queued(long count)
{
    while (driver()->live("work") < count)
        sched_yield();
    driver()->finish();
}

CASE(more_regions_are_in_flight_than_there_are_threads, .variable = HELD_BACK)
{
    where_regions_run();
#pragma omp target enter data map(to : cells)
    for (int i = 0; i < REGIONS; i++)
        start_region(i, i + 1);
    let_run_when_queued(REGIONS);
#pragma omp taskwait
#pragma omp target exit data map(from : cells)
    for (int i = 0; i < REGIONS; i++)
        CHECK(cells[i] == i + 1);
}

CASE(a_dependent_task_waits_for_a_region_in_flight)
{
    int seen[4] = {0};
    for (int round = 0; round < 3; round++)
        for (int i = 0; i < 4; i++)
            start_region(i, i + 1);
    for (int i = 0; i < 4; i++) {
#pragma omp task depend(in : cells[i]) shared(seen)
        seen[i] = cells[i];
    }
#pragma omp taskwait
    for (int i = 0; i < 4; i++)
        CHECK(seen[i] == 3 * (i + 1) && !is_present(&cells[i]));
}

CASE(regions_end_without_helper_threads, .variable = "LIBOMP_USE_HIDDEN_HELPER_TASK=0")
{
    start_region(0, 1);
#pragma omp taskwait
#pragma omp parallel num_threads(2)
    start_region(omp_get_thread_num(), 2);
#pragma omp parallel num_threads(1)
    start_region(0, 4);
    CHECK(cells[0] == 7 && (cells[1] == 2 || omp_get_thread_limit() == 1));
}

CASE(a_region_with_a_private_array_gets_its_values)
{
    int addends[3] = {1, 2, 3};
#pragma omp target nowait firstprivate(addends) map(cells[0 : 1])
    cells[0] = addends[0] + addends[2];
#pragma omp taskwait
    CHECK(cells[0] == 4);
}
