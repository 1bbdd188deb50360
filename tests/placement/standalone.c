/* Placement through ompalloc.h. */
#include "support/standalone.h"
#include "nodes.h"

static oa_space space_of(size_t count, const int *nodes)
{
    oa_space space;
    CHECK(oa_space_of_nodes(count, nodes, &space) == OA_OK);
    return space;
}

CASE(an_allocator_on_given_nodes)
{
    oa_space mixed = space_of(2, (int[]){1, 2});
    oa_allocator nearest = CREATE(mixed, NO_FALLBACK);
    oa_allocator blocked = CREATE(mixed, {OA_TRAIT_PARTITION, OA_PARTITION_BLOCKED});
    for (int socket = 0; socket < 2; socket++) {
        move_to_socket(socket);
        for (size_t size = 64; size < 8 * MIB; size *= 40)
            EXPECT_ON(socket ? DRAM(1) : HBM(0), oa_alloc(size, nearest), size);
    }
    EXPECT_BLOCKED(DRAM(1) | HBM(0), oa_alloc(16 * MIB, blocked), 16 * MIB);
}

CASE(a_block_tells_its_nodes)
{
    size_t bytes[5];
    char *block = oa_aligned_alloc(2 * MIB, 12 * MIB, oa_default_mem_alloc);
    move_to_socket(1);
    EXPECT_ON(DRAM(1), block, 4 * MIB);
    move_to_socket(0);
    EXPECT_ON(DRAM(0), block + 4 * MIB, 2 * MIB);
    CHECK(oa_block_nodes(block, COUNT(bytes), bytes) == OA_OK);
    CHECK(bytes[0] == 2 * MIB && bytes[1] == 4 * MIB && bytes[2] + bytes[3] + bytes[4] == 0);
}

CASE(a_moved_block_keeps_its_address_and_leaves_no_trace)
{
    move_to_socket(1);
    for (size_t size = 100 * KIB; size < 8 * MIB; size *= 8) {
        void *block = fill(oa_alloc(size, oa_large_cap_mem_alloc), size, 0);
        CHECK(oa_move(block, OA_SPACE_HIGH_BW) == OA_OK);
        CHECK(is_intact(EXPECT_ON(HBM(1), block, size), size, 0));
        CHECK(oa_owner(block) == oa_large_cap_mem_alloc);
        oa_free(block);
        EXPECT_ON(CXL, oa_alloc(size, oa_large_cap_mem_alloc), size);
    }
}

CASE(a_block_that_shares_its_pages_is_not_moved)
{
    void *block = touch(oa_alloc(100, oa_large_cap_mem_alloc), 100);
    CHECK(oa_move(block, OA_SPACE_HIGH_BW) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("%p", block);
    EXPECT_ON(CXL, block, 100);
}

CASE(a_move_to_a_full_space_leaves_the_pages)
{
    move_to_socket(0);
    occupy(HBM(0), 100 * MIB);
    void *block = touch(oa_alloc(32 * MIB, oa_large_cap_mem_alloc), 32 * MIB);
    CHECK(oa_move(block, OA_SPACE_HIGH_BW) == OA_SPACE_FULL);
    EXPECT_ON(CXL, block, 32 * MIB);
}

CASE(after_a_failed_move_the_pages_serve_their_own_space_again)
{
    move_to_socket(0);
    void *fast = oa_alloc(100 * MIB, CREATE(OA_SPACE_HIGH_BW, NO_FALLBACK));
    void *block = fill(oa_alloc(32 * MIB, oa_large_cap_mem_alloc), MIB, 0);
    CHECK(oa_move(block, OA_SPACE_HIGH_BW) == OA_SPACE_FULL && is_intact(block, MIB, 0));
    oa_free(block);
    block = EXPECT_ON(CXL, oa_alloc(32 * MIB, oa_large_cap_mem_alloc), 32 * MIB);
    oa_free(fast);
    CHECK(oa_move(block, OA_SPACE_HIGH_BW) == OA_OK);
    EXPECT_ON(HBM(0), block, 32 * MIB);
}

CASE(a_moved_block_stays_locked_and_grows_in_its_own_space)
{
    move_to_socket(0);
    void *block = fill(oa_alloc(MIB, oa_pinned_mem_alloc), MIB, 0);
    CHECK(oa_move(block, space_of(1, (int[]){3})) == OA_OK);
    CHECK(is_locked(EXPECT_ON(HBM(1), block, MIB), MIB));
    block = oa_realloc(block, MIB + 100 * KIB, oa_null_allocator);
    CHECK(is_intact(EXPECT_ON(DRAM(0), block, MIB + 100 * KIB), MIB, 0));
    EXPECT_ON(DRAM(0), oa_alloc(MIB, oa_pinned_mem_alloc), MIB);
}

CASE(given_nodes_take_over_from_one_that_is_full)
{
    size_t bytes[5];
    oa_space space = space_of(2, (int[]){2, 4});
    CHECK(space_of(3, (int[]){4, 2, 4}) == space && space_of(1, (int[]){2}) != space);
    move_to_socket(0);
    occupy(HBM(0), 100 * MIB);
    void *block = oa_alloc(32 * MIB, CREATE(space, NO_FALLBACK));
    CHECK(oa_block_nodes(block, COUNT(bytes), bytes) == OA_OK);
    CHECK(bytes[2] > 0 && bytes[4] > 0 && bytes[2] + bytes[4] == 32 * MIB);
    CHECK(oa_block_nodes(block, 4, bytes) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("node 4");
}

CASE(a_small_block_tells_only_its_own_bytes)
{
    size_t bytes[5];
    void *block = oa_alloc(5000, CREATE(OA_SPACE_LARGE_CAP, {OA_TRAIT_POOL_SIZE, MIB}));
    CHECK(oa_block_nodes(block, COUNT(bytes), bytes) == OA_OK && bytes[4] == 5000);
}

CASE(parts_of_a_given_size_take_turns)
{
    for (size_t turn = 0; turn < 6; turn++) {
        size_t part = 12 * KIB << turn / 2 * 4;
        char *block = oa_alloc(
            4 * part,
            CREATE(OA_SPACE_HIGH_BW, {OA_TRAIT_PART_SIZE, part},
                   {OA_TRAIT_FALLBACK, turn % 2 ? OA_FALLBACK_NULL : OA_FALLBACK_DEFAULT_MEM},
                   {OA_TRAIT_PARTITION, OA_PARTITION_INTERLEAVED}));
        for (size_t i = 0; i < 4; i++)
            EXPECT_ON(HBM(i % 2), block + i * part, part);
    }
}
