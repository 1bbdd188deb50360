/* What blocks cost in resident memory, and what is left once they are freed. */
#include "support/openmp.h"

/* Freed memory that ompalloc may keep, as documented. */
#define RETAINED(threads) (64 * MIB + (threads) * (4 * MIB))

CASE(a_small_block_has_no_header)
{
    const size_t count = 1000000;
    take(32, omp_default_mem_alloc);
    size_t before = resident_bytes();
    for (size_t i = 0; i < count; i++)
        touch(omp_alloc(32, omp_default_mem_alloc), 32);
    EXPECT_GROWTH_WITHIN(before, 34 * count);
}

CASE(placed_small_blocks_share_pages)
{
    const handle allocators[] = {MAKE(PARTITION(nearest)), MAKE(PARTITION(blocked)),
                                 MAKE(PARTITION(interleaved)), omp_high_bw_mem_alloc};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        take(64, allocators[i]);
        size_t before = resident_bytes();
        for (int blocks = 0; blocks < 20000; blocks++)
            take(64, allocators[i]);
        EXPECT_GROWTH_WITHIN(before, 2 * MIB);
    }
}

CASE(a_few_small_blocks_do_not_swell_to_a_huge_page)
{
    size_t before = resident_bytes();
    for (size_t size = 16; size <= 4 * KIB; size *= 2)
        take(size, omp_default_mem_alloc);
    EXPECT_GROWTH_WITHIN(before, MIB);
}

CASE(a_large_calloc_stays_untouched)
{
    size_t before = resident_bytes();
    char *block = omp_calloc(256, MIB, omp_default_mem_alloc);
    CHECK(block && is_zeroed(block + 100 * MIB, 4 * KIB));
    EXPECT_GROWTH_WITHIN(before, 8 * MIB);
}

CASE(destroying_releases_live_blocks)
{
    handle allocator = make_pool(GIB);
    size_t before = resident_bytes();
    for (int i = 0; i < 24; i++)
        touch(omp_alloc(4 * MIB, allocator), 4 * MIB);
    omp_destroy_allocator(allocator);
    EXPECT_GROWTH_WITHIN(before, 32 * MIB);
}

CASE(idle_threads_hold_no_more_than_the_bound)
{
    enum { THREADS = 3, BLOCKS = 2000 };
    size_t before = resident_bytes();
#pragma omp parallel num_threads(THREADS)
    {
        void *blocks[BLOCKS];
        uint64_t random = omp_get_thread_num();
        /* About 50 MiB a thread, in blocks of up to 256 KiB. */
        for (size_t i = 0; i < BLOCKS; i++) {
            size_t size = 1 + random_below(&random, 512 << i % 10);
            blocks[i] = touch(omp_alloc(size, omp_default_mem_alloc), size);
        }
#pragma omp barrier
        for (size_t i = 0; i < BLOCKS; i++)
            omp_free(blocks[i], omp_default_mem_alloc);
    }
    EXPECT_GROWTH_WITHIN(before, RETAINED(THREADS));
}

CASE(the_bound_is_over_all_allocators_together)
{
    size_t before = resident_bytes();
    for (int i = 0; i < 600; i++) {
        handle allocator = MAKE(ALIGNMENT(32));
        for (size_t size = KIB; size <= 128 * KIB; size *= 2)
            omp_free(touch(omp_alloc(size, allocator), size), allocator);
    }
    EXPECT_GROWTH_WITHIN(before, RETAINED(1));
}

CASE(a_block_above_the_bound_is_not_kept)
{
    size_t before = resident_bytes();
    omp_free(touch(omp_alloc(100 * MIB, omp_default_mem_alloc), 100 * MIB), omp_default_mem_alloc);
    EXPECT_GROWTH_WITHIN(before, RETAINED(1));
}
