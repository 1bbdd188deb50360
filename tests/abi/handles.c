/* The values of handles, and many allocators at once. */
#include "support/openmp.h"

enum { MANY = 100000 };

static bool is_user_handle(handle allocator)
{
    return allocator >= 1024 && allocator <= INT32_MAX;
}

CASE(many_live_allocators_are_cheap_and_distinct)
{
    static handle pools[MANY];
    size_t before = resident_bytes();
    for (size_t i = 0; i < MANY; i++) {
        pools[i] = make_pool(i + 1);
        CHECK(is_user_handle(pools[i]));
    }
    EXPECT_GROWTH_WITHIN(before, 200 * MIB);
    for (size_t i = 0; i < MANY; i += 97)
        CHECK(has_room_for_exactly(pools[i], i + 1));
}

CASE(allocators_in_turn_leave_nothing_and_reuse_no_handle)
{
    handle first = make_pool(1);
    omp_destroy_allocator(first);
    size_t before = resident_bytes();
    for (size_t i = 0; i < MANY; i++) {
        handle pool = make_pool(64 + i);
        CHECK(is_user_handle(pool) && pool != first);
        if (i % 4 == 0)
            omp_free(take(64, pool), pool);
        omp_destroy_allocator(pool);
    }
    EXPECT_GROWTH_WITHIN(before, 16 * MIB);
}

CASE(threads_make_and_destroy_allocators_at_once)
{
#pragma omp parallel num_threads(4)
    for (size_t i = 0; i < 1000; i++) {
        size_t size = 100 + 4 * i + omp_get_thread_num();
        handle pool = make_pool(size);
        void *block = take(100, pool);
        CHECK(has_room_for_exactly(pool, size - 100) && is_intact(block, 100, 0));
        omp_destroy_allocator(pool);
    }
}

/* What the workers cached for one allocator must not come back under the next. */
CASE(destroying_takes_back_what_other_threads_cached)
{
    for (size_t round = 0; round < 200; round++) {
        size_t alignment = round % 2 ? 16 : 256;
        handle allocator = MAKE(ALIGNMENT(alignment));
#pragma omp parallel num_threads(3)
        {
            size_t seed = omp_get_thread_num();
            void *block = fill(omp_alloc(48, allocator), 48, seed);
            CHECK(aligns_to(allocator, 48, alignment));
#pragma omp barrier
            CHECK(is_intact(block, 48, seed));
        }
        omp_destroy_allocator(allocator);
    }
}

/* libgomp 16's ompx_gnu_pinned_mem_alloc. */
CASE(the_pinned_allocator_of_gcc)
{
    CHECK(is_locked(take(100, (handle)200), 100));
}
