/* pool_size counts the bytes requested, for the threads that `access` names. */
#include "support/openmp.h"

CASE(a_pool_grants_its_size_and_no_more)
{
    EACH_SIZE (size) {
        size_t count = size < KIB ? 256 : 3;
        handle pool = make_pool(count * size);
        for (size_t i = 0; i < count; i++)
            CHECK(omp_alloc(size, pool));
        CHECK(!grants(pool, 1));
        omp_destroy_allocator(pool);
    }
}

CASE(freeing_credits_what_was_requested)
{
    handle pool = make_pool(6 * MIB);
    EACH_SIZE (size) {
        void *block = take(size, pool);
        CHECK(has_room_for_exactly(pool, 6 * MIB - size));
        omp_free(block, omp_null_allocator);
        CHECK(has_room_for_exactly(pool, 6 * MIB));
    }
}

CASE(alignment_is_not_charged)
{
    handle pool = MAKE(POOL_SIZE(30), ALIGNMENT(4 * KIB), OR_NULL);
    take(10, pool);
    CHECK(omp_aligned_alloc(MIB, 10, pool) && has_room_for_exactly(pool, 10));
}

CASE(realloc_is_charged_the_difference)
{
    EACH_SIZE (size) {
        handle pool = make_pool(3 * size);
        void *block = omp_realloc(take(2 * size, pool), 3 * size, pool, pool);
        CHECK(is_intact(block, 2 * size, 0) && has_room_for_exactly(pool, 0));
        block = omp_realloc(block, size, pool, pool);
        CHECK(is_intact(block, size, 0) && has_room_for_exactly(pool, 2 * size));
        omp_destroy_allocator(pool);
    }
}

CASE(a_pool_beyond_32_bits)
{
    handle pool = make_pool(4 * GIB + 100);
    for (int i = 0; i < 8; i++)
        CHECK(omp_alloc(GIB / 2, pool));
    CHECK(has_room_for_exactly(pool, 100));
}

CASE(racing_threads_get_every_byte_and_no_more)
{
    for (size_t size = 24; size < 40 * KIB; size *= 5) {
        handle pool = make_pool(1000 * size + size - 1);
        int granted = 0;
#pragma omp parallel num_threads(4) reduction(+ : granted)
        while (opaque_pointer(omp_alloc(size, pool)))
            granted++;
        CHECK(granted == 1000 && has_room_for_exactly(pool, size - 1));
        omp_destroy_allocator(pool);
    }
}

CASE(requests_that_fit_together_never_fail)
{
    handle pool = make_pool(4 * (3 * KIB));
#pragma omp parallel num_threads(4)
    {
        uint64_t random = omp_get_thread_num();
        for (int i = 0; i < 20000; i++) {
            size_t first = 1 + random_below(&random, 3 * KIB - 1);
            void *block = touch(omp_alloc(first, pool), first);
            CHECK(grants(pool, 3 * KIB - first));
            omp_free(block, pool);
        }
    }
    CHECK(has_room_for_exactly(pool, 12 * KIB));
}

CASE(refused_requests_take_nothing_from_others)
{
    handle pool = make_pool(MIB);
    take(MIB / 2, pool);
#pragma omp parallel num_threads(4)
    for (int i = 0; i < 20000; i++) {
        if (omp_get_thread_num() % 2)
            CHECK(!grants(pool, MIB / 2 + 1));
        else
            CHECK(grants(pool, KIB));
    }
}

CASE(idle_threads_keep_no_credit)
{
    handle pool = make_pool(MIB);
#pragma omp parallel num_threads(4)
    for (size_t size = 16; size <= 64 * KIB; size *= 2)
        CHECK(grants(pool, size));
    CHECK(has_room_for_exactly(pool, MIB));
}

CASE(each_thread_has_its_own_pool)
{
    handle pool = MAKE(ACCESS(thread), POOL_SIZE(10000), OR_NULL);
#pragma omp parallel num_threads(4)
    {
        size_t size = 6000 + omp_get_thread_num();
        void *block = take(size, pool);
#pragma omp barrier
        CHECK(omp_get_num_threads() == 4 && has_room_for_exactly(pool, 10000 - size));
        omp_free(block, pool);
    }
}

CASE(a_block_credits_the_pool_of_the_thread_that_took_it)
{
    handle pool = MAKE(ACCESS(thread), POOL_SIZE(1000), OR_NULL);
    void *block = take(700, pool);
#pragma omp parallel num_threads(2)
    {
        if (omp_get_thread_num() == 1)
            omp_free(block, pool);
#pragma omp barrier
        CHECK(has_room_for_exactly(pool, 1000));
    }
}

/* Two teams of two threads each take 400 bytes a thread, and then look at what is left. */
static void expect_room_in_team(handle pool, pthread_barrier_t *everyone, size_t room)
{
#pragma omp parallel num_threads(2)
    {
        CHECK(omp_get_num_threads() == 2);
        void *block = take(400, pool);
        /* The probes hold memory too, so the threads take turns. */
        static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
        pthread_barrier_wait(everyone);
        pthread_mutex_lock(&turn);
        CHECK(has_room_for_exactly(pool, room));
        pthread_mutex_unlock(&turn);
        pthread_barrier_wait(everyone);
        omp_free(block, pool);
    }
}

static void expect_room_in_nested_teams(handle pool, size_t room)
{
    pthread_barrier_t everyone;
    pthread_barrier_init(&everyone, NULL, 4);
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    expect_room_in_team(pool, &everyone, room);
}

CASE(each_team_has_its_own_pool)
{
    expect_room_in_nested_teams(MAKE(ACCESS(pteam), POOL_SIZE(2000), OR_NULL), 1200);
}

CASE(nested_teams_share_their_contention_group_pool)
{
    expect_room_in_nested_teams(MAKE(ACCESS(cgroup), POOL_SIZE(2000), OR_NULL), 400);
}

static handle group_pool;
static void (*introduce_group)(void);
static pthread_barrier_t both_groups;

static void use_the_pool(void)
{
    CHECK(has_room_for_exactly(group_pool, 2000));
}

static void make_another_pool(void)
{
    MAKE(ACCESS(pteam), POOL_SIZE(1));
}

static void expect_room_in_own_group(int self)
{
    (void)self;
    introduce_group();
    wait_for_threads();
    expect_room_in_team(group_pool, &both_groups, 1200);
}

/* A thread that OpenMP did not start begins a contention group. OpenMP gives its teams no way to
 * tell whose they are, so the thread must first have used or made such a pool itself. */
static void expect_separate_groups(handle pool, void (*introduction)(void))
{
    group_pool = pool;
    introduce_group = introduction;
    pthread_barrier_init(&both_groups, NULL, 4);
    run_threads(2, expect_room_in_own_group);
}

CASE(each_contention_group_has_its_own_pool)
{
    expect_separate_groups(MAKE(ACCESS(cgroup), POOL_SIZE(2000), OR_NULL), use_the_pool);
}

CASE(teams_of_two_contention_groups_do_not_share)
{
    expect_separate_groups(MAKE(ACCESS(pteam), POOL_SIZE(2000), OR_NULL), make_another_pool);
}

static void fill_pool_in_a_team_of_one(int self)
{
    (void)self;
#pragma omp parallel num_threads(1)
    take(2000, group_pool);
    wait_for_threads();
}

CASE(a_team_of_one_needs_no_introduction)
{
    group_pool = MAKE(ACCESS(cgroup), POOL_SIZE(2000), OR_NULL);
    run_threads(2, fill_pool_in_a_team_of_one);
}

CASE(an_inner_team_does_not_share_with_the_outer)
{
    handle pool = MAKE(ACCESS(pteam), POOL_SIZE(1000), OR_NULL);
    take(900, pool);
#pragma omp parallel num_threads(2)
#pragma omp single
    CHECK(has_room_for_exactly(pool, 1000));
    CHECK(has_room_for_exactly(pool, 100));
}
