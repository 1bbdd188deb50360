/* Size classes, and the slabs that are cut into them. */
#include "heap/slab.h"

#include "heap/page_map.h"
#include "heap/size_class.h"
#include "unit/unit.h"

enum { MOST_SLABS = 8 };

TEST(each_size_gets_the_smallest_natural_class_that_holds_it)
{
    for (size_t size = 1; size <= OA_SMALL_MAX; size++) {
        unsigned size_class = oa_class_for(size, 1, 0);
        CHECK(size_class < OA_FIRST_STAGGERED_CLASS && oa_class_size(size_class) >= size);
        CHECK(size_class == 0 || oa_class_size(size_class - 1) < size);
        CHECK(oa_class_size(size_class) - size < oa_max(OA_MIN_ALIGNMENT, size / 4));
    }
    CHECK(oa_class_for(0, 1, OA_MEDIUM_MAX) == OA_NO_CLASS);
    CHECK(oa_class_for(OA_SMALL_MAX + 1, 1, OA_SMALL_MAX) == OA_NO_CLASS);
}

TEST(each_size_gets_the_smallest_staggered_class_that_holds_it)
{
    for (size_t size = OA_UNSTAGGERED_MAX + 1; size <= OA_MEDIUM_MAX; size++) {
        unsigned size_class = oa_class_for(size, 1, OA_MEDIUM_MAX);
        CHECK(size_class >= OA_FIRST_STAGGERED_CLASS && size_class < OA_CLASS_COUNT);
        CHECK(oa_class_size(size_class) >= size && oa_class_size(size_class) % 128 == 64);
        CHECK(size_class == OA_FIRST_STAGGERED_CLASS || oa_class_size(size_class - 1) < size);
        CHECK(size > OA_SMALL_MAX || oa_bin_offset_for(size - 1) == size_class * OA_BIN_BYTES);
    }
    CHECK(oa_class_for(OA_MEDIUM_MAX + 1, 1, OA_MEDIUM_MAX) == OA_NO_CLASS);
}

TEST(each_class_is_a_multiple_of_the_alignments_that_lead_to_it)
{
    for (size_t alignment = 1; alignment <= OA_CLASS_MAX_ALIGNMENT; alignment *= 2) {
        for (size_t size = 1; size <= OA_SMALL_MAX; size++) {
            size_t block = oa_class_size(oa_class_for(size, alignment, OA_MEDIUM_MAX));
            CHECK(block >= size && block % oa_max(alignment, OA_MIN_ALIGNMENT) == 0);
        }
    }
    for (size_t alignment = 2 * OA_CLASS_MAX_ALIGNMENT; alignment != 0; alignment *= 2)
        CHECK(oa_class_for(1, alignment, OA_MEDIUM_MAX) == OA_NO_CLASS);
}

static size_t largest_slab(unsigned size_class, size_t page_size)
{
    size_t largest = 0;
    for (unsigned existing = 0; existing < MOST_SLABS; existing++) {
        size_t size = oa_slab_size(size_class, existing, page_size);
        CHECK(size % page_size == 0 && size >= oa_class_size(size_class));
        largest = oa_max(largest, size);
    }
    return largest;
}

static void index_every_offset(unsigned size_class, size_t size)
{
    static char memory[2 * OA_MEDIUM_MAX];
    struct oa_extent slab = {.base = memory, .block_size = (uint32_t)oa_class_size(size_class)};
    slab.reciprocal = oa_slab_reciprocal(slab.block_size);
    CHECK(size <= sizeof memory);
    for (size_t offset = 0; offset < size; offset++)
        if (oa_slab_index(&slab, memory + offset) != offset / slab.block_size)
            FAIL("offset %zu of %zu, in blocks of %u", offset, size, slab.block_size);
}

TEST(the_index_is_exact_in_the_largest_slab_of_every_class)
{
    for (size_t page_size = 4 * KIB; page_size <= 64 * KIB; page_size *= 4)
        for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++)
            index_every_offset(size_class, largest_slab(size_class, page_size));
}

TEST(the_fast_path_knows_each_start_of_a_block_in_a_page_and_nothing_else)
{
    static _Alignas(OA_MAP_PAGE) char memory[OA_MAP_PAGE];
    for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++) {
        size_t size = oa_class_size(size_class);
        uint32_t reciprocal = oa_page_reciprocal(size);
        for (size_t first = 0; first < oa_min(size, OA_MAP_PAGE); first += OA_MIN_ALIGNMENT) {
            struct oa_page page = {.first_block = (uint32_t)(uintptr_t)(memory + first)};
            for (size_t offset = 0; offset < OA_MAP_PAGE; offset++)
                if (oa_page_starts_block(&page, memory + offset, reciprocal) !=
                    (offset >= first && (uint32_t)(offset - first) % (uint32_t)size == 0))
                    FAIL("offset %zu, with blocks of %zu from %zu on", offset, size, first);
        }
    }
}
