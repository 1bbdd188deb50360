/* Arrays and large blocks: where they start, what they cost, and how they grow. */
#include <stdio.h>

#include "support/standalone.h"

/* A sanitizer's own memory would drown the figures. */
#ifdef SANITIZED
#define EXPECT_MEASURED(condition) ((void)(condition))
#else
#define EXPECT_MEASURED CHECK
#endif

CASE(arrays_start_in_different_sets_of_the_cache)
{
    const size_t sizes[] = {4 * KIB, 16 * KIB, 40 * KIB, 256 * KIB, 300 * KIB, 4 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        int in_set[64] = {0};
        for (int array = 0; array < 20; array++)
            CHECK(++in_set[(uintptr_t)oa_alloc(sizes[i], oa_default_mem_alloc) / 64 % 64] <= 3);
    }
}

CASE(so_do_those_that_each_have_an_allocator_of_their_own)
{
    const size_t sizes[] = {4 * KIB, 16 * KIB, 40 * KIB, 256 * KIB, 300 * KIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        int in_set[64] = {0};
        for (int array = 0; array < 20; array++) {
            oa_allocator own = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_ALIGNMENT, 16});
            CHECK(++in_set[(uintptr_t)oa_alloc(sizes[i], own) / 64 % 64] <= 3);
        }
    }
}

CASE(staggering_keeps_the_alignment)
{
    for (size_t alignment = 32; alignment <= 2 * MIB; alignment *= 4)
        for (size_t size = 5000; size < 4 * MIB; size *= 3)
            for (int array = 0; array < 4; array++)
                CHECK(
                    is_aligned(oa_aligned_alloc(alignment, size, oa_default_mem_alloc), alignment));
}

CASE(growing_touches_no_page_and_keeps_the_contents)
{
    size_t before = resident_bytes();
    char *block = fill(oa_alloc(MIB, oa_default_mem_alloc), MIB, 1);
    for (size_t size = 2 * MIB; size <= 512 * MIB; size *= 2) {
        CHECK(oa_alloc(size / 2, oa_default_mem_alloc));
        block = oa_realloc(block, size, oa_default_mem_alloc);
        CHECK(is_intact(block, MIB, 1));
    }
    EXPECT_GROWTH_WITHIN(before, 32 * MIB);
}

CASE(a_block_that_doubles_keeps_its_contents_through_every_kind_of_class)
{
    char *block = NULL;
    for (size_t size = 8; size <= 8 * MIB; size *= 2) {
        block = oa_realloc(block, size, oa_default_mem_alloc);
        CHECK(size == 8 || is_intact(block, size / 2, size / 2));
        fill(block, size, size);
    }
    for (size_t size = 4 * MIB; size >= 8; size /= 2)
        CHECK(is_intact(block = oa_realloc(block, size, oa_default_mem_alloc), size, 8 * MIB));
}

/* Where the system gives huge pages unasked, malloc's sparse blocks swell too. */
static bool system_always_gives_huge_pages(void)
{
    FILE *setting = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    bool always = setting && fgetc(setting) == '[';
    if (setting)
        fclose(setting);
    return always;
}

static void use_blocks_sparsely(void)
{
    for (int i = 0; i < 100; i++)
        *(char *)opaque_pointer(oa_alloc(8 * MIB, oa_default_mem_alloc)) = 1;
}

CASE(sparse_blocks_cost_only_the_pages_that_are_used)
{
    size_t before = resident_bytes();
    use_blocks_sparsely();
    EXPECT_GROWTH_WITHIN(before, system_always_gives_huge_pages() ? 220 * MIB : 12 * MIB);
}

CASE(so_they_do_anywhere_with_huge_pages_off, .variable = "OMPALLOC_HUGE_PAGES= Never")
{
    size_t before = resident_bytes();
    use_blocks_sparsely();
    EXPECT_GROWTH_WITHIN(before, 12 * MIB);
}

CASE(a_wrong_use_of_huge_pages_is_named, .variable = "OMPALLOC_HUGE_PAGES=often")
{
    EXPECT_MESSAGE("'often' is not auto, always or never");
}

CASE(mappings_do_not_grow_with_the_blocks)
{
    long before = count_mappings();
    for (int i = 0; i < 2000; i++) {
        CHECK(oa_alloc(300 * KIB, oa_default_mem_alloc));
        CHECK(oa_alloc(2 * MIB + 1, oa_default_mem_alloc));
    }
    EXPECT_MEASURED(count_mappings() - before < 150);
}

CASE(cached_arrays_do_not_add_to_the_peak)
{
    void *arrays[24];
    size_t before = resident_bytes();
    for (size_t size = 130 * KIB; size < 256 * KIB; size += 32 * KIB) {
        for (size_t i = 0; i < COUNT(arrays); i++)
            arrays[i] = touch(oa_alloc(size, oa_default_mem_alloc), size);
        for (size_t i = 0; i < COUNT(arrays); i++)
            oa_free(arrays[i]);
    }
    touch(oa_alloc(24 * MIB, oa_default_mem_alloc), 24 * MIB);
    EXPECT_GROWTH_WITHIN(before, 30 * MIB);
}

CASE(arrays_of_changing_sizes_come_to_reuse_their_pages, .variable = "OMPALLOC_HUGE_PAGES=never")
{
    enum { ROUNDS = 400 };
    void *arrays[10] = {0};
    uint64_t random = 1;
    long faults = 0, pages = 0;
    for (int round = 0; round < ROUNDS; round++) {
        size_t slot = random_below(&random, COUNT(arrays));
        size_t size = 2 * MIB + random_below(&random, 6 * MIB);
        long before = page_faults();
        oa_free(arrays[slot]);
        arrays[slot] = touch(oa_alloc(size, oa_default_mem_alloc), size);
        if (round >= ROUNDS / 2) {
            faults += page_faults() - before;
            pages += (long)(size / (4 * KIB));
        }
    }
    EXPECT_MEASURED(faults < pages / 16);
}
