/* Free blocks hold the links of their lists, so a program's mistakes and its data can meet them. */
#include <string.h>

#include "support/standalone.h"

static const size_t sizes[] = {16, 48, 1000, 5000, 100 * KIB};

static void expect_distinct_blocks(oa_allocator allocator, size_t size, const void *unwanted)
{
    void *blocks[40];
    for (size_t i = 0; i < COUNT(blocks); i++)
        CHECK((blocks[i] = fill(oa_alloc(size, allocator), size, i)) != unwanted);
    for (size_t i = 0; i < COUNT(blocks); i++) {
        CHECK(is_intact(blocks[i], size, i));
        oa_free(blocks[i]);
    }
}

/* Gives a block that is first in its thread's cache, with another behind it. */
static void **freed_block(oa_allocator allocator, size_t size)
{
    expect_distinct_blocks(allocator, size, NULL);
    oa_trim();
    void *first = oa_alloc(size, allocator), *second = oa_alloc(size, allocator);
    oa_free(first);
    oa_free(second);
    return (void **)opaque_pointer(second);
}

static void damage_and_go_on(oa_allocator allocator)
{
    static char victim[64];
    for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
        void **block = freed_block(allocator, sizes[i / 2]);
        block[i % 2] = victim;
        expect_distinct_blocks(allocator, sizes[i / 2], (void *)block);
        EXPECT_MESSAGE("%p was written to after it was freed", (void *)block);
        CHECK(is_zeroed(victim, sizeof victim));
    }
}

CASE(a_damaged_link_is_named_and_not_followed)
{
    damage_and_go_on(oa_default_mem_alloc);
}

CASE(so_it_is_in_a_pool)
{
    damage_and_go_on(create_pool(GIB));
}

CASE(so_it_is_while_counting, .variable = "OMPALLOC_COUNT=1")
{
    damage_and_go_on(oa_default_mem_alloc);
}

CASE(so_it_is_when_the_cache_is_emptied)
{
    void **block = freed_block(oa_default_mem_alloc, 48);
    block[0] = (void *)8;
    oa_trim();
    EXPECT_MESSAGE("written to after it was freed");
    expect_distinct_blocks(oa_default_mem_alloc, 48, (void *)block);
}

CASE(live_data_that_looks_like_a_link_is_freed_quietly)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char link[16];
        void **freed = freed_block(oa_default_mem_alloc, sizes[i]);
        memcpy(link, (void *)freed, sizeof link);
        void *live = oa_alloc(sizes[i], oa_default_mem_alloc);
        CHECK(live == (void *)freed && memcmp(live, link, sizeof link) != 0);
        memcpy(live, link, sizeof link);
        CHECK(oa_owner(live) == oa_default_mem_alloc);
        oa_free(live);
        CHECK(oa_alloc(sizes[i], oa_default_mem_alloc) == live);
    }
}

/* These were never handed out, so no free has sealed them. */
CASE(the_unused_neighbours_of_a_block_cannot_be_freed)
{
    oa_allocator allocator = CREATE(OA_SPACE_DEFAULT, NO_FALLBACK);
    char *block = oa_alloc(64, allocator);
    oa_free(oa_alloc(64, allocator));
    for (size_t offset = 64; offset < 4 * KIB; offset += 64) {
        oa_free(block + offset);
        EXPECT_MESSAGE("already free");
    }
    expect_distinct_blocks(allocator, 64, block);
}

CASE(the_null_handle_follows_each_new_default)
{
    oa_allocator defaults[] = {create_pool(MIB), oa_default_mem_alloc,
                               CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_ALIGNMENT, 256})};
    for (size_t i = 0; i < 2 * COUNT(defaults); i++) {
        CHECK(oa_set_default_allocator(defaults[i % COUNT(defaults)]) == OA_OK);
        for (int round = 0; round < 10; round++) {
            void *block = oa_alloc(40, oa_null_allocator);
            CHECK(oa_owner(block) == defaults[i % COUNT(defaults)]);
            oa_free(block);
        }
    }
}
