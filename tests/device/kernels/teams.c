/* Parallel regions, barriers, nesting, control variables, reductions and tasks. */
#include "kernels.h"

enum { MOST_THREADS = 256 };

#pragma omp begin declare target
/* Each thread reads what another wrote before a barrier. Gives the team's size. */
static __attribute__((noinline)) void pass_around(volatile int *cells, int *size)
{
    int own = omp_get_thread_num(), threads = omp_get_num_threads();
    for (int round = 1; round <= 2; round++) {
        cells[own] = round * MOST_THREADS + own;
#pragma omp barrier
        assert(cells[threads - 1 - own] == round * MOST_THREADS + threads - 1 - own);
#pragma omp barrier
    }
#pragma omp single
    *size = threads;
#pragma omp masked filter(threads - 1)
    assert(own == *size - 1);
    assert(omp_in_parallel() == (threads > 1) && omp_get_level() == 1);
}
#pragma omp end declare target

CASE(a_barrier_spans_just_the_regions_threads)
{
    static const int sizes[] = {1, 2, 31, 32, 33, 64, 70, 128};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        int wanted = sizes[i], cells[MOST_THREADS], size = 0, serial = 0;
#pragma omp target teams num_teams(1) thread_limit(128) map(alloc : cells) map(from : size)
#pragma omp parallel num_threads(wanted > 1 ? wanted : 9) if (wanted > 1)
        pass_around(cells, &size);
        CHECK(size == wanted);
#pragma omp target teams num_teams(1) thread_limit(192) map(alloc : cells) map(size, serial)
        {
            serial += 1 + omp_get_thread_num() + omp_get_level();
#pragma omp parallel num_threads(wanted)
            pass_around(cells, &size);
            serial += omp_get_num_threads();
#pragma omp parallel num_threads(wanted)
            pass_around(cells, &size);
        }
        CHECK(size == wanted && serial == 2);
    }
}

#pragma omp begin declare target
static __attribute__((noinline)) void nest(int outer, int outer_size, int *count)
{
    int limit = omp_get_max_threads();
#pragma omp parallel
    {
        assert(omp_get_thread_num() == 0 && omp_get_num_threads() == 1 && omp_get_level() == 2);
        assert(omp_get_ancestor_thread_num(1) == outer && omp_get_team_size(1) == outer_size);
        assert(omp_get_team_size(3) == -1 && omp_get_max_threads() == limit);
        omp_set_num_threads(500);
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
#pragma omp parallel for schedule(guided)
            for (int j = 0; j < 3; j++) {
                assert(omp_get_level() == 3 && omp_get_max_threads() == 500);
#pragma omp atomic
                ++*count;
            }
    }
    assert(omp_get_thread_num() == outer && omp_get_max_threads() == limit);
}

/* The optimiser cannot see where this leads. */
void (*volatile nesting)(int, int, int *);
#pragma omp end declare target

CASE(nested_regions_and_control_variables, SMALL_HEAP)
{
    int count = 0;
#pragma omp target teams num_teams(2) thread_limit(128) map(count)
    {
        omp_set_num_threads(37);
        for (int round = 0; round < 2; round++) {
#pragma omp parallel
            {
                int own = omp_get_thread_num();
                assert(omp_get_max_threads() == 37);
                if (own % 2)
                    omp_set_num_threads(own);
                if (own % 3 == round)
                    nest(own, 37, &count);
                assert(omp_get_max_threads() == (own % 2 ? own : 37));
            }
        }
        nesting = nest;
    }
    CHECK(count == 2 * (13 + 12) * 6);
#pragma omp target parallel num_threads(70) map(count)
    nesting(omp_get_thread_num(), 70, &count);
    CHECK(count == (2 * (13 + 12) + 70) * 6);
    CHECK(heap_is_empty());
}

static void reduce(int teams, int threads)
{
    enum { N = 2200 };
    long sum = 5;
    double halves = 0.5;
    unsigned char bits = 0x80;
    int ends[2] = {0};
#pragma omp target teams distribute parallel for num_teams(teams) thread_limit(threads)            \
    reduction(+ : sum, halves, ends) reduction(| : bits)
    for (int i = 0; i < N; i++) {
        sum += (long)i << 24;
        halves += 0.5;
        bits |= i % 1000 == 999 ? 1 << i / 1000 : 0;
        ends[i % 2]++;
    }
    CHECK(sum == 5 + ((long)N * (N - 1) / 2 << 24) && halves == 0.5 * (N + 1) && bits == 0x83);
    CHECK(ends[0] == N / 2 && ends[1] == N / 2);
}

CASE(reductions_are_exact_for_any_grid)
{
    reduce(1, 1);
    reduce(1, 200);
    reduce(3, 33);
    reduce(70, 7);
    /* More teams than the buffer has records. */
    reduce(2100, 1);
}

CASE(reductions_in_kernels_with_serial_code)
{
    for (int threads = 1; threads < 100; threads += 35) {
        int total = 100, league = 0;
#pragma omp target teams num_teams(5) thread_limit(192) reduction(+ : total) reduction(max : league)
        {
            int own = omp_get_team_num();
#pragma omp parallel num_threads(threads) reduction(+ : own)
            own += omp_get_thread_num() + 1;
            total += own;
            league = omp_get_num_teams();
        }
        CHECK(league == 5 && total == 100 + 10 + 5 * threads * (threads + 1) / 2);
    }
}

CASE(tasks_run_at_once, SMALL_HEAP)
{
    int total = 0;
#pragma omp target parallel num_threads(5) reduction(+ : total)
    {
        int steps = 0, last = 0, tasks = 0, seen = 0, limit = omp_get_max_threads();
#pragma omp task untied final(1) shared(steps) depend(out : steps)
        {
            omp_set_num_threads(99);
            steps++;
#pragma omp task shared(steps) if (0)
            steps += 10 * omp_in_final();
#pragma omp taskyield
            steps += 100 * omp_in_explicit_task();
        }
#pragma omp taskwait
        assert(steps == 111 && !omp_in_explicit_task() && omp_get_max_threads() == limit);
#pragma omp taskloop num_tasks(4) firstprivate(seen) lastprivate(last) reduction(+ : total, tasks)
        for (int i = 1; i <= 19; i += 2) {
            tasks += !seen++;
            total += last = i;
        }
        assert(tasks == 4 && last == 19);
    }
    CHECK(total == 5 * 100);
    CHECK(heap_is_empty());
}

#pragma omp begin declare target
long votes;

/* clang has this task update the original. programs/everyday.cpp has one that updates a copy. */
static __attribute__((noinline)) void vote(int weight)
{
#pragma omp task in_reduction(+ : votes)
    votes += weight;
}

#pragma omp end declare target

CASE(tasks_of_a_called_function_join_a_regions_reduction, SMALL_HEAP)
{
#pragma omp target map(always, from : votes)
#pragma omp parallel num_threads(70) reduction(task, + : votes)
    {
#pragma omp taskgroup
        vote(2);
        vote(3);
    }
    CHECK(votes == 70L * 5);
    CHECK(heap_is_empty());
}

CASE(a_kernel_knows_its_device)
{
    int number = -1, count = -1;
    double start = 0, end = 0;
#pragma omp target map(from : number, count, start, end)
    {
        start = omp_get_wtime();
        number = omp_get_device_num();
        count = omp_get_num_devices();
        end = omp_get_wtime() + omp_get_wtick();
    }
    CHECK(number == omp_get_default_device() && count == omp_get_num_devices() && count > 0);
    CHECK(end > start && end < start + 10);
}

CASE(the_clock_keeps_its_ticks_and_goes_on_from_kernel_to_kernel)
{
    double times[2], tick = 0;
    for (size_t i = 0; i < COUNT(times); i++) {
#pragma omp target map(times, tick)
        {
            times[i] = omp_get_wtime();
            tick = omp_get_wtick();
        }
        CHECK(times[i] >= 0 && times[i] + tick / 2 > times[i]);
    }
    CHECK(times[1] > times[0]);
}
