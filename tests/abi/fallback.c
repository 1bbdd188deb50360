/* What a request gets when its allocator cannot meet it. */
#include "support/openmp.h"

CASE(default_memory_is_the_default_fallback)
{
    handle small = MAKE(POOL_SIZE(16));
    /* It is default memory that serves, and not the default allocator. */
    omp_set_default_allocator(make_pool(1));
    EACH_SIZE (size)
        CHECK(grants(small, size + 16));
}

CASE(a_chain_is_followed_in_order)
{
    handle third = make_pool(3000), second = MAKE(POOL_SIZE(2000), OR_ELSE(third));
    handle first = MAKE(POOL_SIZE(1000), OR_ELSE(second));
    take(1000, first);
    take(2000, first);
    CHECK(has_room_for_exactly(third, 3000));
    take(2500, first);
    CHECK(has_room_for_exactly(third, 500) && has_room_for_exactly(first, 500));
}

CASE(any_handle_of_the_chain_frees_the_block)
{
    handle last = make_pool(5000), middle = MAKE(POOL_SIZE(10), OR_ELSE(last));
    handle first = MAKE(POOL_SIZE(10), OR_ELSE(middle));
    const handle handles[] = {first, middle, last, omp_null_allocator};
    for (size_t i = 0; i < COUNT(handles); i++) {
        omp_free(take(5000, first), handles[i]);
        CHECK(has_room_for_exactly(last, 5000));
    }
}

CASE(a_long_chain)
{
    handle allocator = make_pool(100);
    for (int i = 0; i < 1000; i++)
        allocator = MAKE(POOL_SIZE(1), OR_ELSE(allocator));
    CHECK(has_room_for_exactly(allocator, 100));
}

CASE(alignment_holds_through_every_fallback)
{
    handle wide = MAKE(POOL_SIZE(1), ALIGNMENT(32 * KIB), OR_ELSE(omp_large_cap_mem_alloc));
    handle narrow = MAKE(POOL_SIZE(1), ALIGNMENT(64), OR_ELSE(wide));
    handle usual = MAKE(POOL_SIZE(1), ALIGNMENT(4 * KIB));
    EACH_SIZE (size) {
        CHECK(aligns_to(usual, size, 4 * KIB));
        CHECK(aligns_to(wide, size, 32 * KIB));
        CHECK(aligns_to(narrow, size + 1, 32 * KIB));
        CHECK(is_aligned(omp_aligned_alloc(MIB, size + 1, narrow), MIB));
    }
}

CASE(calloc_and_realloc_fall_back_too)
{
    handle second = make_pool(10000);
    handle first = MAKE(POOL_SIZE(100), ALIGNMENT(2 * KIB), OR_ELSE(second));
    omp_free(take(3000, first), first);
    CHECK(is_zeroed(omp_calloc(30, 100, first), 3000));
    void *block = omp_realloc(take(100, first), 5000, first, first);
    CHECK(is_intact(block, 100, 0) && is_aligned(block, 2 * KIB));
    take(100, first);
    CHECK(has_room_for_exactly(second, 2000));
}

CASE(a_fallback_block_outlives_the_allocator_that_was_asked)
{
    handle second = make_pool(5000), first = MAKE(POOL_SIZE(10), OR_ELSE(second));
    void *block = take(4000, first);
    omp_destroy_allocator(first);
    CHECK(has_room_for_exactly(second, 1000) && is_intact(block, 4000, 0));
    omp_free(block, second);
    CHECK(has_room_for_exactly(second, 5000));
}

CASE(a_destroyed_fallback_gives_null)
{
    handle second = make_pool(5000), first = MAKE(POOL_SIZE(10), OR_ELSE(second));
    omp_destroy_allocator(second);
    make_pool(5000);
    CHECK(grants(first, 10) && !grants(first, 11));
    EXPECT_MESSAGE("allocator");
}

CASE(abort_fallback_aborts_and_says_why)
{
    handle strict = MAKE(POOL_SIZE(4000), OR_ABORT), first = MAKE(POOL_SIZE(1), OR_ELSE(strict));
    const handle handles[] = {strict, first};
    for (size_t i = 0; i < COUNT(handles); i++) {
        int status;
        CHECK(grants(handles[i], 4000));
        IN_CHILD (status)
            grants(handles[i], 4001);
        CHECK(was_aborted(status));
        EXPECT_MESSAGE("4001");
    }
}
