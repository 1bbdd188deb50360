/* Worksharing loops. */
#include "kernels.h"

#include <limits.h>

enum { THREADS = 70, MOST = 300 };

struct visits {
    int count[MOST], thread[MOST], order[MOST], next, last;
};

#pragma omp begin declare target
static __attribute__((noinline)) void visit(struct visits *visits, long i)
{
#pragma omp atomic
    visits->count[i]++;
    visits->thread[i] = omp_get_thread_num();
}
#pragma omp end declare target

enum loop { RUNTIME, ORDERED, BLOCKS, CHUNKS, TOP_OF_THE_TYPE, DOACROSS };

static struct visits run(enum loop loop, int count, omp_sched_t schedule, int chunk)
{
    struct visits visits = {.last = -1};
    int last = -1;
#pragma omp target parallel num_threads(THREADS) map(tofrom : visits, last)
    {
        omp_set_schedule(schedule, chunk);
        if (loop == RUNTIME) {
            /* The first loop's stragglers must not disturb the second. */
#pragma omp for schedule(dynamic, 3) nowait
            for (unsigned i = 0; i < 100; i++)
#pragma omp atomic
                visits.next++;
#pragma omp for schedule(runtime) lastprivate(last)
            for (long i = 0; i < count; i++)
                visit(&visits, last = i);
        } else if (loop == ORDERED) {
#pragma omp for schedule(runtime) ordered lastprivate(last)
            for (int i = 0; i < count; i++) {
                visit(&visits, last = i);
#pragma omp ordered
                visits.order[i] = visits.next++;
            }
        } else if (loop == BLOCKS) {
#pragma omp for schedule(static) lastprivate(last)
            for (int i = count - 1; i >= 0; i--)
                visit(&visits, last = count - 1 - i);
        } else if (loop == CHUNKS) {
#pragma omp for schedule(static, chunk) lastprivate(last)
            for (int i = 0; i < count; i++)
                visit(&visits, last = i);
        } else if (loop == TOP_OF_THE_TYPE) {
#pragma omp for lastprivate(last)
            for (unsigned long i = ULONG_MAX - count; i < ULONG_MAX; i++)
                visit(&visits, last = i - (ULONG_MAX - count));
        } else {
#pragma omp for ordered(1) lastprivate(last)
            for (int i = 0; i < count; i++) {
#pragma omp ordered depend(sink : i - 1)
                visit(&visits, last = i);
                visits.order[i] = visits.next++;
#pragma omp ordered depend(source)
            }
        }
    }
    for (int i = 0; i < MOST; i++) {
        CHECK(visits.count[i] == (i < count));
        CHECK(i >= count || (loop != ORDERED && loop != DOACROSS) || visits.order[i] == i);
    }
    CHECK(last == count - 1 && (loop != RUNTIME || visits.next == 100));
    return visits;
}

static const int counts[] = {0, 1, THREADS - 1, MOST};

static void check_mapping(const struct visits *visits, int count, int chunk)
{
    for (int i = 0; i < count; i++)
        CHECK(chunk > 0 ? visits->thread[i] == i / chunk % THREADS
                        : i == 0 || (unsigned)(visits->thread[i] - visits->thread[i - 1]) <= 1);
    CHECK(chunk > 0 || count < THREADS || visits->thread[count - 1] == THREADS - 1);
}

CASE(static_schedules_give_each_iteration_to_its_thread)
{
    static const struct {
        enum loop loop;
        int chunk;
    } ways[] = {{BLOCKS, 0},  {CHUNKS, 2},  {CHUNKS, INT_MAX}, {TOP_OF_THE_TYPE, 1},
                {RUNTIME, 0}, {RUNTIME, 3}, {ORDERED, 0},      {ORDERED, 20}};
    for (size_t i = 0; i < COUNT(ways); i++)
        for (size_t j = 0; j < COUNT(counts); j++) {
            struct visits visits = run(ways[i].loop, counts[j], omp_sched_static, ways[i].chunk);
            check_mapping(&visits, counts[j], ways[i].chunk);
        }
}

CASE(other_schedules_give_out_each_iteration_once)
{
    for (size_t i = 0; i < COUNT(counts); i++) {
        for (omp_sched_t kind = omp_sched_dynamic; kind <= omp_sched_auto; kind++)
            run(RUNTIME, counts[i], kind, i % 2 ? 0 : 7);
        run(ORDERED, counts[i], omp_sched_dynamic, 2);
        run(DOACROSS, counts[i], omp_sched_static, 0);
    }
}

CASE(distribute_divides_a_loop_among_teams)
{
    for (size_t i = 0; i < COUNT(counts); i++) {
        int count = counts[i];
        struct visits visits = {0};
#pragma omp target teams distribute num_teams(4) thread_limit(1) dist_schedule(static, 7)          \
    map(visits)
        for (int j = 0; j < count; j++)
            visits.order[j] += 1 + omp_get_team_num();
#pragma omp target teams distribute parallel for num_teams(3) thread_limit(40) map(visits)         \
    schedule(dynamic, 2)
        for (long j = 0; j < count; j++)
            visit(&visits, j);
        for (int j = 0; j < MOST; j++)
            CHECK(visits.count[j] == (j < count) &&
                  visits.order[j] == (j < count ? 1 + j / 7 % 4 : 0));
    }
}

#define COMBINED(clauses)                                                                          \
    _Pragma(#clauses) for (int i = 0; i < count; i++)                                              \
    {                                                                                              \
        visit(&visits, i);                                                                         \
        last = 1000L * i + omp_get_team_num();                                                     \
    }

/* Checks the value, and gives who ran each iteration. */
static struct visits run_combined(enum loop loop, int count, omp_sched_t schedule, int chunk)
{
    struct visits visits = {0};
    long last = -1;
    if (loop == BLOCKS) {
        COMBINED(omp target teams distribute parallel for lastprivate(last) map(visits, last)
                 num_teams(2) thread_limit(THREADS) dist_schedule(static) schedule(static))
    } else if (loop == CHUNKS) {
        COMBINED(omp target teams distribute parallel for lastprivate(last) map(visits, last)
                 num_teams(1) thread_limit(THREADS) dist_schedule(static) schedule(static, chunk))
    } else if (schedule == omp_sched_dynamic) {
        COMBINED(omp target teams distribute parallel for lastprivate(last) map(visits, last)
                 num_teams(2) thread_limit(THREADS) schedule(dynamic, chunk))
    } else {
        COMBINED(omp target teams distribute parallel for lastprivate(last) map(visits, last)
                 num_teams(2) thread_limit(THREADS) schedule(runtime))
    }
    for (int i = 0; i < MOST; i++)
        CHECK(visits.count[i] == (i < count));
    CHECK(count == 0 ? last == -1 : last / 1000 == count - 1 && last % 1000 < 2);
    return visits;
}

CASE(lastprivate_of_a_combined_loop_has_the_last_iterations_value)
{
    for (size_t i = 0; i < COUNT(counts); i++) {
        run_combined(BLOCKS, counts[i], omp_sched_static, 0);
        run_combined(RUNTIME, counts[i], omp_sched_static, 0);
        for (int chunk = 1; chunk <= 3; chunk += 2) {
            run_combined(RUNTIME, counts[i], omp_sched_dynamic, chunk);
            struct visits visits = run_combined(CHUNKS, counts[i], omp_sched_static, chunk);
            check_mapping(&visits, counts[i], chunk);
        }
    }
}

/* No barrier parts the chunks, so fast warps reach the final one, where numbers are traded, while
 * slow ones are in earlier ones. */
CASE(no_two_threads_of_a_combined_loop_have_one_number)
{
    enum { TEAM = 128, LENGTH = 12 * TEAM - 7 };
    int scratch[2][TEAM], last = 0, sums[LENGTH] = {0};
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(TEAM) map(scratch, sums)
    for (int i = 0; i < LENGTH; i++) {
        volatile int *own = &scratch[omp_get_team_num()][omp_get_thread_num()];
        *own = i;
        for (int look = 0; look < 1 + i % TEAM / 64 * 40; look++)
            sums[i] += *own != i;
        sums[i] += 1 + (omp_get_num_threads() != TEAM);
    }
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(TEAM) map(sums, last)   \
    schedule(dynamic) lastprivate(last)
    for (int i = 0; i < LENGTH; i++)
        sums[last = i]++;
    for (int i = 0; i < LENGTH; i++)
        CHECK(sums[i] == 2);
    CHECK(last == LENGTH - 1);
}

/* The last warp enters the first loop only when thread 0 has left the last. */
CASE(no_loop_waits_for_a_late_thread)
{
    enum { ALL = 128, LATE = 64, LOOPS = 300, LENGTH = 5 };
    for (omp_sched_t kind = omp_sched_static; kind <= omp_sched_auto; kind++) {
        int passed = 0, runs = 0, next = 0, loops = kind == omp_sched_dynamic ? LOOPS : 2;
#pragma omp target parallel num_threads(ALL) map(passed, runs, next)
        {
            omp_set_schedule(kind, 1);
            for (int seen = omp_get_thread_num() < LATE; !seen;) {
#pragma omp atomic read
                seen = passed;
            }
            for (int loop = 0; loop < loops; loop++) {
#pragma omp for schedule(runtime) nowait
                for (int i = 0; i < (loop == 0 ? ALL : LENGTH); i++)
#pragma omp atomic
                    runs++;
            }
#pragma omp for schedule(runtime) ordered nowait
            for (int i = 0; i < LENGTH; i++)
#pragma omp ordered
                next = 2 * next + (i == 0);
            if (omp_get_thread_num() == 0)
#pragma omp atomic write
                passed = 1;
        }
        CHECK(runs == ALL + (loops - 1) * LENGTH && next == 1 << (LENGTH - 1));
    }
}
