/* Mutual exclusion. The cases here hold in lockstep too; see programs/stops.c for the others. */
#include "kernels.h"

enum { TEAMS = 2, THREADS = 130, ALL = TEAMS * THREADS, LOCKS = 64 };

#pragma omp begin declare target
/* Loses a count unless it is alone. */
static __attribute__((noinline)) void count_slowly(volatile int *count)
{
    int old = *count;
    *count = -1;
    *count = old + 1;
}

static void count_in_critical(int *count)
{
#pragma omp critical
    count_slowly(count);
}

static omp_lock_t locks[LOCKS];
static omp_nest_lock_t nest_locks[LOCKS];
#pragma omp end declare target

CASE(critical_excludes_all_lanes_divergent_lanes_and_other_teams)
{
    int all = 0, some = 0;
#pragma omp target teams num_teams(TEAMS) thread_limit(THREADS) map(all, some)
#pragma omp parallel
    {
#pragma omp critical
        count_slowly(&all);
        if (omp_get_thread_num() % 10 == 3) {
#pragma omp critical(outer)
            {
                count_slowly(&some);
#pragma omp critical
                count_slowly(&all);
            }
        }
    }
    CHECK(some == ALL / 10 && all == ALL + some);
#pragma omp target teams num_teams(TEAMS) thread_limit(128) map(all)
    {
        count_in_critical(&all);
#pragma omp parallel num_threads(40)
        count_in_critical(&all);
    }
    CHECK(all == ALL + some + TEAMS * 41);
}

/* No two lanes of a warp want one lock at a time, but each warp wants all, in its own order. */
CASE(warps_may_want_each_others_locks)
{
    int counts[LOCKS] = {0}, nested[LOCKS] = {0}, winners = 0;
#pragma omp target parallel num_threads(THREADS) map(counts, nested, winners)
    {
        int own = omp_get_thread_num(), which = (own * (own / LOCKS * 2 + 1)) % LOCKS;
#pragma omp for
        for (int i = 0; i < LOCKS; i++) {
            omp_init_lock(&locks[i]);
            omp_init_nest_lock(&nest_locks[i]);
        }
        omp_set_lock(&locks[which]);
        count_slowly(&counts[which]);
        omp_unset_lock(&locks[which]);

        omp_set_nest_lock(&nest_locks[which]);
        omp_set_nest_lock(&nest_locks[which]);
        assert(omp_test_nest_lock(&nest_locks[which]) == 3);
        omp_unset_nest_lock(&nest_locks[which]);
        omp_unset_nest_lock(&nest_locks[which]);
        count_slowly(&nested[which]);
        omp_unset_nest_lock(&nest_locks[which]);
#pragma omp barrier
        int won = omp_test_lock(&locks[0]) + omp_test_nest_lock(&nest_locks[0]);
#pragma omp atomic
        winners += won;
    }
    for (int i = 0; i < LOCKS; i++)
        CHECK(counts[i] == 2 + (i == 0 || i == 5) && nested[i] == counts[i]);
    CHECK(winners == 2);
}

#pragma omp begin declare target
static __attribute__((noinline)) int depth_seen(omp_nest_lock_t *lock)
{
    int depth = omp_test_nest_lock(lock);
    if (depth > 0)
        omp_unset_nest_lock(lock);
    return depth;
}
#pragma omp end declare target

CASE(a_nestable_lock_belongs_to_one_task_of_one_kernel)
{
    int own = -1, child = -1, region = -1, later_kernel = -1;
    for (int pass = 0; pass < 2; pass++) {
#pragma omp target map(own, child, region, later_kernel)
        if (pass == 0) {
            omp_init_nest_lock(nest_locks);
            omp_set_nest_lock(nest_locks);
#pragma omp task shared(child)
            child = depth_seen(nest_locks);
#pragma omp parallel num_threads(1)
            region = depth_seen(nest_locks);
            own = depth_seen(nest_locks);
        } else {
            later_kernel = depth_seen(nest_locks);
        }
    }
    CHECK(own == 2 && child == 0 && region == 0 && later_kernel == 0);
}

CASE(a_lock_may_lie_on_a_threads_stack)
{
#pragma omp target teams distribute parallel for
    for (int i = 0; i < THREADS; i++) {
        omp_lock_t simple;
        omp_nest_lock_t nestable;
        omp_init_lock(&simple);
        omp_init_nest_lock(&nestable);
        omp_set_lock(&simple);
        omp_set_nest_lock(&nestable);
        assert(depth_seen(&nestable) == 2);
        omp_unset_nest_lock(&nestable);
        omp_unset_lock(&simple);
        assert(depth_seen(&nestable) == 1 && omp_test_lock(&simple));
        omp_unset_lock(&simple);
    }
}

CASE(atomics_on_wide_types)
{
    struct wide {
        long parts[3];
    } wide = {{0, 100, 200}};
#pragma omp target teams distribute parallel for num_teams(2) thread_limit(6) map(wide)
    for (int i = 0; i < 12; i++) {
        struct wide old, next;
#pragma clang diagnostic ignored "-Watomic-alignment"
        __atomic_load(&wide, &old, __ATOMIC_RELAXED);
        do
            next = (struct wide){{old.parts[0] + 1, old.parts[1] + 1, old.parts[2] + 1}};
        while (!__atomic_compare_exchange(&wide, &old, &next, false, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    }
    CHECK(wide.parts[0] == 12 && wide.parts[1] == 112 && wide.parts[2] == 212);
}

#pragma omp begin declare target
static union {
    uint64_t garbage;
    omp_lock_t lock;
} global = {77};
#pragma omp end declare target

/* The optimiser deletes such calls unless the runtime prevents it. */
CASE(a_lock_may_be_a_global_variable)
{
    int is_free = false;
#pragma omp target
    omp_init_lock(&global.lock);
#pragma omp target
    {
        omp_set_lock(&global.lock);
        omp_unset_lock(&global.lock);
    }
#pragma omp target map(is_free)
    is_free = omp_test_lock(&global.lock);
    CHECK(is_free);
}
