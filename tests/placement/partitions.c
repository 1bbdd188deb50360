/* The partition trait, over the space's own nodes and together with the other traits. */
#include "jobs.h"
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

/* Each partition is placed in one way for a preference, and in another for a demand. */
static const omp_uintptr_t fallbacks[] = {omp_atv_default_mem_fb, omp_atv_null_fb};
#define FALLBACK(index) {omp_atk_fallback, fallbacks[index]}

/* A huge page must not put such a block on one node. */
CASE(modest_blocks_are_spread_too)
{
    for (size_t i = 0; i < COUNT(fallbacks); i++) {
        handle blocked = MAKE(PARTITION(blocked), FALLBACK(i));
        handle interleaved = MAKE(PARTITION(interleaved), FALLBACK(i));
        for (size_t size = 256 * KIB; size <= 4 * MIB; size = 2 * size + size / 2) {
            EXPECT_BLOCKED(ALL_DRAM, omp_alloc(size, blocked), size);
            EXPECT_INTERLEAVED(ALL_DRAM, omp_alloc(size, interleaved), size);
        }
    }
}

CASE(blocked_parts_follow_the_size_after_reuse_and_realloc)
{
    for (size_t i = 0; i < COUNT(fallbacks); i++) {
        handle blocked = MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked), FALLBACK(i));
        omp_free(touch(omp_alloc(24 * MIB, blocked), 24 * MIB), blocked);
        void *block = omp_alloc(12 * MIB, blocked);
        EXPECT_BLOCKED(ALL_HBM, block, 12 * MIB);
        block = omp_realloc(fill(block, KIB, 0), 24 * MIB, blocked, blocked);
        EXPECT_BLOCKED(ALL_HBM, block, 24 * MIB);
        block = omp_realloc(block, 14 * MIB, blocked, blocked);
        EXPECT_BLOCKED(ALL_HBM, block, 14 * MIB);
        CHECK(is_intact(block, KIB, 0));
    }
}

static void *resize_in_place(void *block, size_t size)
{
    uintptr_t before = (uintptr_t)opaque_pointer(block);
    block = opaque_pointer(omp_realloc(block, size, omp_null_allocator, omp_null_allocator));
    CHECK((uintptr_t)block == before && is_intact(block, KIB, 0));
    return block;
}

CASE(realloc_grows_and_shrinks_in_place)
{
    for (size_t i = 0; i < 2 * COUNT(fallbacks); i++) {
        bool is_blocked = i % 2;
        handle allocator =
            MAKE_IN(omp_high_bw_mem_space, FALLBACK(i / 2),
                    {omp_atk_partition, is_blocked ? omp_atv_blocked : omp_atv_interleaved});
        size_t size = 8 * MIB;
        void *block = fill(touch(omp_alloc(size, allocator), size), KIB, 0);
        for (; size < 10 * MIB; size += 64 * KIB)
            block = resize_in_place(block, size + 64 * KIB);
        for (; size >= 5 * MIB; size /= 2) {
            block = resize_in_place(block, size);
            (is_blocked ? expect_blocked_at : expect_interleaved_at)(__FILE__, __LINE__, ALL_HBM,
                                                                     block, size);
        }
        omp_free(block, allocator);
    }
}

CASE(small_blocks_are_spread_evenly_and_add_few_mappings)
{
    for (size_t i = 0; i < 2 * COUNT(fallbacks); i++) {
        handle allocator = MAKE(FALLBACK(i / 2),
                                {omp_atk_partition, i % 2 ? omp_atv_blocked : omp_atv_interleaved});
        /* The first request loads hwloc, which has mappings of its own. */
        omp_free(omp_alloc(1, allocator), allocator);
        long before = count_mappings();
        size_t on_first = 0, count = 2000;
        for (size_t block = 0; block < count; block++)
            on_first += bytes_on(DRAM(0), omp_alloc(4000, allocator), 1);
        CHECK(on_first > count * 2 / 5 && on_first < count * 3 / 5);
        long added = count_mappings() - before;
        if (added >= 20)
            FAIL("allocator %zu added %ld mappings", i, added);
    }
}

CASE(many_blocked_blocks_leave_half_of_the_mappings)
{
    enum { LIMIT = 6000, BLOCKS = 2000, SIZE = 40 * KIB };
    handle blocked = MAKE(PARTITION(blocked));
    void *block = NULL;
    write_file("/proc/sys/vm/max_map_count", "6000");
    for (int i = 0; i < BLOCKS; i++)
        block = omp_aligned_alloc(4 * KIB, SIZE, blocked);
    write_file("/proc/sys/vm/max_map_count", "65530");
    CHECK(count_mappings() < LIMIT / 2 + 100);
    EXPECT_BLOCKED(ALL_DRAM, block, SIZE);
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
