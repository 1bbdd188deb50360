/* The partition trait, over the space's own nodes and together with the other traits. */
#include "placed.h"

CASE(blocked_in_each_space)
{
    EXPECT_BLOCKED(ALL_DRAM, omp_alloc(24 * MIB, MAKE(PARTITION(blocked))), 24 * MIB);
    handle fast = MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked));
    EXPECT_BLOCKED(ALL_HBM, omp_alloc(21 * MIB + 5, fast), 21 * MIB + 5);
    EXPECT_SERVES_FROM(ALL_HBM, fast);
    EXPECT_SERVES_FROM(CXL, MAKE_IN(omp_large_cap_mem_space, PARTITION(blocked)));
}

CASE(interleaved_in_each_space)
{
    EXPECT_INTERLEAVED(ALL_DRAM, omp_alloc(32 * MIB, MAKE(PARTITION(interleaved))), 32 * MIB);
    handle fast = MAKE_IN(omp_high_bw_mem_space, PARTITION(interleaved));
    EXPECT_INTERLEAVED(ALL_HBM, omp_alloc(32 * MIB, fast), 32 * MIB);
    EXPECT_SERVES_FROM(ALL_HBM, fast);
    EXPECT_SERVES_FROM(CXL, MAKE_IN(omp_large_cap_mem_space, PARTITION(interleaved)));
}

/* A huge page must not put such a block on one node. */
CASE(modest_blocks_are_spread_too)
{
    handle blocked = MAKE(PARTITION(blocked)), interleaved = MAKE(PARTITION(interleaved));
    for (size_t size = 256 * KIB; size <= 4 * MIB; size = 2 * size + size / 2) {
        EXPECT_BLOCKED(ALL_DRAM, omp_alloc(size, blocked), size);
        EXPECT_INTERLEAVED(ALL_DRAM, omp_alloc(size, interleaved), size);
    }
}

CASE(blocked_parts_follow_the_size_after_reuse_and_realloc)
{
    handle blocked = MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked));
    omp_free(touch(omp_alloc(24 * MIB, blocked), 24 * MIB), blocked);
    void *block = omp_alloc(12 * MIB, blocked);
    EXPECT_BLOCKED(ALL_HBM, block, 12 * MIB);
    block = omp_realloc(fill(block, KIB, 0), 24 * MIB, blocked, blocked);
    EXPECT_BLOCKED(ALL_HBM, block, 24 * MIB);
    block = omp_realloc(block, 14 * MIB, blocked, blocked);
    EXPECT_BLOCKED(ALL_HBM, block, 14 * MIB);
    CHECK(is_intact(block, KIB, 0));
}

/* A block that fills a pinned, aligned pool of HBM. */
static void *take_with_every_trait(omp_uintptr_t partition, size_t size)
{
    handle pool = MAKE_IN(omp_high_bw_mem_space, {omp_atk_partition, partition}, PINNED,
                          ALIGNMENT(8 * MIB), POOL_SIZE(size + 100), OR_NULL);
    void *block = omp_alloc(size, pool);
    CHECK(is_aligned(block, 8 * MIB) && is_locked(block, size));
    CHECK(has_room_for_exactly(pool, 100));
    return block;
}

CASE(each_with_pinned_alignment_and_pool_size)
{
    move_to_socket(1);
    EXPECT_ON(HBM(1), take_with_every_trait(omp_atv_nearest, 5 * MIB), 5 * MIB);
    EXPECT_BLOCKED(ALL_HBM, take_with_every_trait(omp_atv_blocked, 12 * MIB), 12 * MIB);
    EXPECT_INTERLEAVED(ALL_HBM, take_with_every_trait(omp_atv_interleaved, 32 * MIB), 32 * MIB);
}

CASE(a_spread_block_may_exceed_one_node)
{
    handle blocked = MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked), OR_NULL);
    handle interleaved = MAKE_IN(omp_high_bw_mem_space, PARTITION(interleaved), OR_NULL);
    void *block = omp_alloc(144 * MIB, blocked);
    EXPECT_BLOCKED(ALL_HBM, block, 144 * MIB);
    omp_free(block, blocked);
    EXPECT_INTERLEAVED(ALL_HBM, omp_alloc(144 * MIB, interleaved), 144 * MIB);
}

CASE(one_full_node_refuses_a_spread_block)
{
    occupy(HBM(1), 90 * MIB);
    CHECK(!grants(MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked), OR_NULL), 100 * MIB));
    CHECK(!grants(MAKE_IN(omp_high_bw_mem_space, PARTITION(interleaved), OR_NULL), 100 * MIB));
    EXPECT_MESSAGE("full");
}
