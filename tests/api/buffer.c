/* Allocators over a buffer that the caller owns. */
#include <sys/mman.h>

#include "support/standalone.h"

static char *map_buffer(size_t size, int protection)
{
    void *buffer = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(buffer != MAP_FAILED);
    return buffer;
}

static oa_allocator create_over(void *buffer, size_t size)
{
    oa_allocator allocator;
    CHECK(oa_create_buffer_allocator(buffer, size, TRAIT_LIST(NO_FALLBACK), &allocator) == OA_OK);
    return allocator;
}

CASE(every_byte_can_be_had_and_none_is_touched)
{
    static char *blocks[4 * MIB / 64];
    char *buffer = map_buffer(4 * MIB, PROT_NONE);
    oa_allocator allocator = create_over(buffer, 4 * MIB);
    for (size_t size = 64; size <= 4 * MIB; size *= 16) {
        for (size_t i = 0; i < 4 * MIB / size; i++) {
            blocks[i] = oa_alloc(size, allocator);
            CHECK(blocks[i] >= buffer && blocks[i] + size <= buffer + 4 * MIB);
        }
        CHECK(refused(oa_alloc(size, allocator), OA_SPACE_FULL));
        for (size_t i = 0; i < 4 * MIB / size; i++)
            oa_free(blocks[i]);
    }
    EXPECT_MESSAGE("full");
}

CASE(only_whole_pages_are_used_and_calloc_clears_them)
{
    char *buffer = fill(map_buffer(MIB, PROT_READ | PROT_WRITE), MIB, 0);
    oa_allocator allocator = create_over(buffer + 1, MIB - 2);
    char *block = oa_calloc(1, MIB - 128 * KIB, allocator);
    CHECK(block > buffer && is_zeroed(block, MIB - 128 * KIB) && oa_owner(block) == allocator);
    CHECK(oa_destroy_allocator(allocator) == OA_OK);
    CHECK(is_intact(buffer, 4 * KIB, 0) &&
          is_intact(buffer + MIB - 4 * KIB, 4 * KIB, MIB - 4 * KIB));
    CHECK(oa_owner(block) == oa_null_allocator &&
          oa_alloc(MIB, create_over(buffer, MIB)) == buffer);
}

CASE(a_block_that_outgrows_the_buffer_goes_to_the_fallback)
{
    oa_allocator allocator;
    char *buffer = map_buffer(MIB, PROT_READ | PROT_WRITE);
    CHECK(oa_create_buffer_allocator(buffer, MIB, 0, NULL, &allocator) == OA_OK);
    void *block = oa_realloc(fill(oa_alloc(MIB, allocator), MIB, 0), 2 * MIB, allocator);
    EXPECT_MESSAGE("full");
    CHECK(is_intact(block, MIB, 0) && oa_owner(block) == oa_default_mem_alloc);
    CHECK(oa_alloc(MIB, allocator) == buffer);
    CHECK(oa_move(buffer, OA_SPACE_HIGH_BW) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("%p", buffer);
}

CASE(blocks_that_wait_in_a_cache_are_given_up_after_many_refusals)
{
    oa_allocator allocator = create_over(map_buffer(64 * KIB, PROT_NONE), 64 * KIB);
    void *first = oa_alloc(32 * KIB, allocator), *second = oa_alloc(32 * KIB, allocator);
    CHECK(first && second);
    for (int i = 0; i < 100; i++)
        CHECK(refused(oa_alloc(100, allocator), OA_SPACE_FULL));
    oa_free(first);
    oa_free(second);
    CHECK(oa_alloc(100, allocator));
    EXPECT_MESSAGE("full");
}

CASE(a_pinned_buffer_is_locked_in_a_child_too_and_unlocked_at_the_end)
{
    oa_allocator allocator;
    int status;
    CHECK(oa_create_buffer_allocator(map_buffer(MIB, PROT_READ | PROT_WRITE), MIB,
                                     TRAIT_LIST({OA_TRAIT_PINNED, 1}, NO_FALLBACK),
                                     &allocator) == OA_OK);
    CHECK(is_locked(oa_alloc(100, allocator), 100));
    IN_CHILD (status)
        CHECK(is_locked(oa_alloc(100, allocator), 100));
    CHECK(status == 0 && oa_destroy_allocator(allocator) == OA_OK && locked_bytes() == 0);
}

static void expect_refusal(void *buffer, size_t size, const char *cause)
{
    oa_allocator allocator = 1;
    CHECK(oa_create_buffer_allocator(buffer, size, 0, NULL, &allocator) == OA_BAD_ARGUMENT);
    CHECK(allocator == oa_null_allocator);
    EXPECT_MESSAGE("%s", cause);
}

CASE(what_is_no_free_buffer_is_refused)
{
    char *buffer = map_buffer(2 * MIB, PROT_NONE);
    expect_refusal(NULL, MIB, "no buffer");
    expect_refusal(buffer, 0, "size");
    expect_refusal(buffer, SIZE_MAX, "size");
    expect_refusal(buffer + 1, 4 * KIB, "no whole page");
    expect_refusal(oa_alloc(MIB, oa_default_mem_alloc), MIB, "overlaps");
    create_over(buffer, MIB);
    expect_refusal(buffer + MIB / 2, MIB, "overlaps");
    create_over(buffer + MIB, MIB);
}

CASE(wrong_traits_and_a_missing_result_are_refused)
{
    static char buffer[256 * KIB];
    oa_allocator allocator;
    CHECK(oa_create_buffer_allocator(buffer, sizeof buffer, TRAIT_LIST({OA_TRAIT_ALIGNMENT, 3}),
                                     &allocator) == OA_BAD_TRAIT);
    EXPECT_MESSAGE("alignment 3");
    CHECK(oa_create_buffer_allocator(buffer, sizeof buffer,
                                     TRAIT_LIST({OA_TRAIT_PARTITION, OA_PARTITION_BLOCKED}),
                                     &allocator) == OA_BAD_TRAIT);
    EXPECT_MESSAGE("partition");
    CHECK(oa_create_buffer_allocator(buffer, sizeof buffer, 0, NULL, NULL) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("no place for the result");
}
