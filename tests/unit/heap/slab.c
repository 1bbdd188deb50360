/* Size classes, and the slabs that are cut into them. */
#include "heap/slab.h"

#include <sys/mman.h>

#include "heap/page_map.h"
#include "heap/size_class.h"
#include "unit/unit.h"

enum { MOST_SLABS = 8 };

TEST(each_size_gets_the_smallest_class_that_holds_it)
{
    for (size_t size = 1; size <= OA_SMALL_MAX; size++) {
        unsigned size_class = oa_class_of(size - 1);
        CHECK(size_class < OA_CLASS_COUNT && oa_class_size(size_class) >= size);
        CHECK(size_class == 0 || oa_class_size(size_class - 1) < size);
        CHECK(oa_class_size(size_class) - size < oa_max(OA_MIN_ALIGNMENT, size / 4));
    }
}

TEST(each_class_is_a_multiple_of_the_alignments_that_lead_to_it)
{
    for (size_t alignment = 1; alignment <= OA_SMALL_MAX_ALIGNMENT; alignment *= 2) {
        for (size_t size = 1; size <= OA_SMALL_MAX; size++) {
            size_t block = oa_class_size(oa_class_of((size - 1) | oa_alignment_mask(alignment)));
            CHECK(block >= size && block % oa_max(alignment, OA_MIN_ALIGNMENT) == 0);
        }
    }
    for (size_t alignment = 2 * OA_SMALL_MAX_ALIGNMENT; alignment != 0; alignment *= 2)
        CHECK(oa_alignment_mask(alignment) >= OA_SMALL_MAX);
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

static void locate_every_offset(unsigned size_class, size_t size)
{
    size_t block_size = oa_class_size(size_class), index;
    struct oa_extent slab = {
        .base = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), .size = size};
    CHECK(slab.base != MAP_FAILED && oa_page_map_cover(slab.base, size));
    CHECK(oa_slab_format(&slab, size_class, true, 0));
    for (size_t offset = 0; offset < size; offset++)
        if (oa_slab_locate(&slab, slab.base + offset, &index) != (offset % block_size == 0) ||
            index != offset / block_size)
            FAIL("offset %zu of %zu, in blocks of %zu, gave index %zu", offset, size, block_size,
                 index);
    oa_slab_dissolve(&slab);
    CHECK(!oa_slab_locate(&slab, slab.base, &index));
    oa_page_map_set(slab.base, size, NULL);
    munmap(slab.base, size);
}

TEST(locating_is_exact_in_the_largest_slab_of_every_class)
{
    for (size_t page_size = 4 * KIB; page_size <= 64 * KIB; page_size *= 4)
        for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++)
            locate_every_offset(size_class, largest_slab(size_class, page_size));
}
