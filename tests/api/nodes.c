/* Wrong arguments to the calls about nodes. Where pages really lie is checked in placement/. */
#include "support/standalone.h"

CASE(a_space_needs_nodes_that_exist)
{
    oa_space space;
    CHECK(oa_space_of_nodes(0, (int[]){0}, &space) == OA_BAD_ARGUMENT);
    CHECK(oa_space_of_nodes(1, NULL, &space) == OA_BAD_ARGUMENT);
    CHECK(oa_space_of_nodes(1, (int[]){0}, NULL) == OA_BAD_ARGUMENT && take_messages() == 3);
    CHECK(oa_space_of_nodes(2, (int[]){0, -7}, &space) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("-7");
    CHECK(oa_space_of_nodes(1, (int[]){1024}, &space) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("1024");
    CHECK(oa_space_of_nodes(1, (int[]){1000}, &space) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("node 1000");
}

CASE(only_a_live_block_is_located_or_moved)
{
    size_t bytes[1];
    char *block = oa_alloc(MIB, oa_default_mem_alloc);
    CHECK(oa_block_nodes(block, 1, NULL) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("%p", block);
    CHECK(oa_move(block, 77) == OA_BAD_SPACE);
    EXPECT_MESSAGE("77");
    CHECK(oa_move(block, OA_SPACE_HUGE_PAGES) == OA_BAD_SPACE);
    EXPECT_MESSAGE("not a space of nodes");
    CHECK(oa_move(block + 64, OA_SPACE_DEFAULT) == OA_BAD_POINTER);
    EXPECT_MESSAGE("64 bytes into");
    oa_free(block);
    CHECK(oa_block_nodes(block, COUNT(bytes), bytes) == OA_BAD_POINTER);
    EXPECT_MESSAGE("already free");
}
