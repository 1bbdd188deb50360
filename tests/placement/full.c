/* A full tier goes to the fallback trait: no silent spill, and no OOM killer. A process is told
 * so once. A node of HBM has 128 MiB, of which the kernel keeps some. */
#include <sys/mman.h>

#include "placed.h"

CASE(more_than_the_nearest_node_gives_null)
{
    handle fast = strict_hbm();
    move_to_socket(0);
    CHECK(!grants(fast, 300 * MIB) && !grants(fast, 140 * MIB) && !grants(fast, 100 * GIB));
    CHECK(!grants(MAKE_IN(omp_high_bw_mem_space, PINNED, OR_NULL), 140 * MIB));
    EXPECT_MESSAGE("full");
    TAKE_ON(HBM(0), 72 * MIB, fast);
}

CASE(each_fallback_has_its_way)
{
    handle slow =
        MAKE_IN(omp_high_bw_mem_space, ALIGNMENT(8 * MIB), OR_ELSE(omp_large_cap_mem_alloc));
    int status;
    move_to_socket(0);
    occupy(HBM(0), 96 * MIB);
    TAKE_ON(ALL_DRAM, 40 * MIB, MAKE_IN(omp_high_bw_mem_space, PINNED));
    EXPECT_MESSAGE("full");
    CHECK(is_aligned(TAKE_ON(CXL, 40 * MIB, slow), 8 * MIB));
    IN_CHILD (status)
        grants(MAKE_IN(omp_high_bw_mem_space, OR_ABORT), 40 * MIB);
    CHECK(was_aborted(status));
    EXPECT_MESSAGE("abort_fb");
}

CASE(untouched_blocks_count)
{
    handle fast = strict_hbm();
    void *blocks[16];
    size_t count = 0;
    move_to_socket(1);
    while (count < COUNT(blocks) && (blocks[count] = omp_alloc(8 * MIB, fast)))
        count++;
    CHECK(count >= 11 && count < COUNT(blocks));
    EXPECT_MESSAGE("full");
    for (size_t i = 0; i < count; i++)
        EXPECT_ON(HBM(1), blocks[i], 8 * MIB);
}

CASE(memory_that_other_code_took_counts)
{
    handle pool = MAKE_IN(omp_high_bw_mem_space, POOL_SIZE(64 * MIB), OR_NULL);
    move_to_socket(0);
    TAKE_ON(HBM(0), 100, pool);
    void *taken = occupy(HBM(0), 80 * MIB);
    CHECK(!grants(pool, 60 * MIB));
    EXPECT_MESSAGE("full");
    CHECK(munmap(taken, 80 * MIB) == 0);
    TAKE_ON(HBM(0), 60 * MIB, pool);
}

CASE(freed_memory_returns)
{
    move_to_socket(0);
    for (size_t size = 70 * MIB; size < 80 * MIB; size += 3 * MIB) {
        handle fast = strict_hbm();
        omp_free(TAKE_ON(HBM(0), size, fast), fast);
    }
}

enum { SMALL = 8000, MOST_SMALL_BLOCKS = 128 * MIB / SMALL };
static void *small_blocks[MOST_SMALL_BLOCKS];

/* Takes small blocks until the node is full, and returns their number. */
static size_t exhaust(handle allocator, unsigned node)
{
    size_t count = 0;
    while (count < MOST_SMALL_BLOCKS && (small_blocks[count] = omp_alloc(SMALL, allocator)))
        count++;
    CHECK(count < MOST_SMALL_BLOCKS && count * SMALL > 85 * MIB);
    EXPECT_MESSAGE("full");
    /* A spill would show in the last blocks. */
    for (size_t i = count - 2000; i < count; i++)
        EXPECT_ON(node, small_blocks[i], SMALL);
    return count;
}

CASE(small_blocks_fill_a_node_and_stop)
{
    handle fast = strict_hbm();
    move_to_socket(0);
    exhaust(fast, HBM(0));
    move_to_socket(1);
    TAKE_ON(HBM(1), SMALL, fast);
}

CASE(retained_blocks_of_other_allocators_and_threads_are_given_up)
{
    handle first = strict_hbm(), second = strict_hbm();
    move_to_socket(0);
    size_t count = exhaust(first, HBM(0));
    /* Freed in this order, the blocks that stay in caches each hold a different slab. */
    ON_EACH_SOCKET (socket)
        for (size_t start = socket; start < 64; start += 2)
            for (size_t i = start; i < count; i += 64)
                omp_free(small_blocks[i], first);
    TAKE_ON(HBM(0), count * SMALL - 6 * MIB, second);
}

CASE(a_realloc_that_does_not_fit_keeps_its_block)
{
    handle fast = strict_hbm();
    move_to_socket(0);
    void *block = take(4 * MIB, fast);
    CHECK(!omp_realloc(opaque_pointer(block), 140 * MIB, fast, fast));
    EXPECT_MESSAGE("full");
    CHECK(is_intact(EXPECT_ON(HBM(0), block, 4 * MIB), 4 * MIB, 0));
}

CASE(threads_that_race_for_a_node_do_not_spill)
{
    handle fast = strict_hbm();
    size_t total = 0;
#pragma omp parallel num_threads(3) reduction(+ : total)
    {
        move_to_socket(0);
        for (void *block; (block = omp_alloc(6 * MIB, fast)); total += 6 * MIB)
            EXPECT_ON(HBM(0), block, 6 * MIB);
    }
    CHECK(total >= 84 * MIB);
    EXPECT_MESSAGE("full");
}
