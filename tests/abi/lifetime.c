/* Blocks and allocators outlive threads, forks and main. */
#include <stdatomic.h>
#include <stdlib.h>

#include "support/openmp.h"

static handle shared_pool;

CASE(blocks_pass_between_threads)
{
    enum { THREADS = 4, BLOCKS = 400 };
    static void *blocks[THREADS][BLOCKS];
    handle pool = make_pool(MIB);
#pragma omp parallel num_threads(THREADS)
    for (int round = 0; round < 20; round++) {
        size_t self = omp_get_thread_num(), next = (self + 1) % THREADS;
        for (size_t i = 0; i < BLOCKS; i++)
            blocks[self][i] =
                fill(omp_alloc(i + 1, round % 2 ? pool : omp_default_mem_alloc), i + 1, self);
#pragma omp barrier
        for (size_t i = 0; i < BLOCKS; i++) {
            CHECK(is_intact(blocks[next][i], i + 1, next));
            omp_free(blocks[next][i], omp_null_allocator);
        }
#pragma omp barrier
    }
    CHECK(has_room_for_exactly(pool, MIB));
}

static void *leave_a_block(void *result)
{
    CHECK(aligns_to(omp_default_mem_alloc, 10 * KIB, 16));
    omp_free(take(20 * KIB, shared_pool), shared_pool);
    *(void **)result = take(100, shared_pool);
    return NULL;
}

CASE(finished_threads_leave_their_blocks_and_nothing_else)
{
    shared_pool = make_pool(MIB);
    size_t before = resident_bytes();
    for (int i = 0; i < 500; i++) {
        void *block = NULL;
        join_thread(start_thread(leave_a_block, (void *)&block));
        CHECK(is_intact(block, 100, 0));
        omp_free(block, shared_pool);
    }
    EXPECT_GROWTH_WITHIN(before, 4 * MIB);
    CHECK(has_room_for_exactly(shared_pool, MIB));
}

static void use_up_own_pool(int self)
{
    (void)self;
    take(1000, shared_pool);
    CHECK(!grants(shared_pool, 1));
}

CASE(a_new_thread_does_not_inherit_the_pool_of_a_finished_one)
{
    shared_pool = MAKE(ACCESS(thread), POOL_SIZE(1000), OR_NULL);
    for (int i = 0; i < 20; i++)
        run_threads(2, use_up_own_pool);
}

CASE(a_child_has_its_own_copy_of_the_heap)
{
    handle pool = make_pool(1000);
    void *block = take(600, pool);
    int status;
    IN_CHILD (status) {
        CHECK(is_intact(block, 600, 0) && has_room_for_exactly(pool, 400));
        omp_free(fill(block, 600, 1), pool);
        CHECK(has_room_for_exactly(pool, 1000));
        omp_destroy_allocator(pool);
    }
    CHECK(status == 0 && is_intact(block, 600, 0) && has_room_for_exactly(pool, 400));
}

CASE(a_child_keeps_the_default_allocator)
{
    handle allocator = MAKE(ALIGNMENT(2 * KIB));
    int status;
    omp_set_default_allocator(allocator);
    IN_CHILD (status)
        CHECK(omp_get_default_allocator() == allocator &&
              aligns_to(omp_null_allocator, 9, 2 * KIB));
    CHECK(status == 0);
}

static atomic_bool stop;

static void use_everything(void)
{
    handle own = make_pool(GIB);
    for (size_t size = 16; size <= MIB; size *= 4)
        CHECK(grants(shared_pool, size) && grants(omp_default_mem_alloc, size) &&
              grants(own, size));
    omp_destroy_allocator(own);
}

static void *stay_busy(void *unused)
{
    while (!stop)
        use_everything();
    return unused;
}

CASE(fork_while_other_threads_allocate)
{
    shared_pool = make_pool(64 * MIB);
    pthread_t busy[] = {start_thread(stay_busy, NULL), start_thread(stay_busy, NULL)};
    for (int i = 0; i < 40; i++) {
        int status;
        IN_CHILD (status)
            use_everything();
        CHECK(status == 0);
    }
    stop = true;
    join_thread(busy[0]);
    join_thread(busy[1]);
}

static void *last_block;

static void finish_after_main(void)
{
    CHECK(is_intact(last_block, 600, 0));
    omp_free(last_block, shared_pool);
    CHECK(has_room_for_exactly(shared_pool, 1000) && grants(omp_null_allocator, MIB));
    omp_destroy_allocator(shared_pool);
}

/* Registered before the library's first use, the handler runs after any that it registers. */
CASE(calls_from_an_exit_handler)
{
    CHECK(atexit(finish_after_main) == 0);
    shared_pool = make_pool(1000);
    last_block = take(600, shared_pool);
}
