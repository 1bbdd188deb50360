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
