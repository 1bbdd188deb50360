#include "heap/free_set.h"

#include "unit/unit.h"

enum { PAGE = 4096, EXTENTS = 100, STEPS = 20000 };

static bool holds(const struct oa_extent *extent, size_t size, size_t alignment)
{
    return oa_gap_to_alignment(extent->base, alignment) + size <= extent->size;
}

/* From one page to more than the last bin starts at. */
static size_t pick_size(uint64_t *random)
{
    return PAGE * (1 + random_below(random, (size_t)1 << random_below(random, 37)));
}

TEST(a_thorough_search_finds_a_close_fit_whenever_there_is_one)
{
    static struct oa_free_set set;
    static struct oa_extent extents[EXTENTS];
    uint64_t random = 1;
    oa_free_set_init(&set);
    for (int step = 0; step < STEPS; step++) {
        struct oa_extent *changed = &extents[random_below(&random, EXTENTS)];
        if (changed->size != 0) {
            oa_free_set_remove(&set, changed);
            changed->size = 0;
        } else {
            changed->base = (char *)(PAGE * (1 + random_below(&random, 4096)));
            changed->size = pick_size(&random);
            oa_free_set_add(&set, changed, false);
        }
        size_t size = pick_size(&random), alignment = (size_t)1 << random_below(&random, 22);
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < EXTENTS; i++)
            if (holds(&extents[i], size, alignment))
                best = oa_min(best, extents[i].size);
        const struct oa_extent *found = oa_free_set_find(&set, size, alignment, true);
        const struct oa_extent *quick = oa_free_set_find(&set, size, alignment, false);
        CHECK(found ? holds(found, size, alignment) : best == SIZE_MAX);
        CHECK(!found || best > 1024 * GIB || found->size <= best + best / 4);
        CHECK(!quick || holds(quick, size, alignment));
    }
}
