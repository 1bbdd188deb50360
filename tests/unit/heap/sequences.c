/* Seeded random calls on memory that the heap cannot touch. */
#include "allocator/allocate.h"
#include "allocator/lifecycle.h"
#include "heap/block.h"
#include "unit/heap/unreachable.h"
#include "unit/unit.h"

enum { SLOTS = 200, STEPS = 12000, STEPS_PER_TRIM = 1500 };

struct run {
    oa_allocator allocator;
    uint64_t random;
    size_t pool_size, used, resizes, refusals;
    bool may_run_out;
    struct slot {
        char *base;
        size_t size;
    } slots[SLOTS];
};

static size_t pick_size(struct run *run)
{
    return 1 + random_below(&run->random, (size_t)16 << random_below(&run->random, 19));
}

static bool fits_pool(const struct run *run, size_t freed, size_t size)
{
    return run->pool_size == 0 || run->used - freed + size <= run->pool_size;
}

static void verify(const struct run *run, const struct slot *slot)
{
    struct oa_block block;
    CHECK(is_committed(slot->base, slot->size));
    CHECK(oa_block_around(slot->base + slot->size - 1, &block) == OA_POINTER_LIVE);
    CHECK(block.base == slot->base);
    CHECK(run->pool_size ? block.size == slot->size : block.size >= slot->size);
    for (const struct slot *other = run->slots; other < run->slots + SLOTS; other++)
        CHECK(other == slot || !other->base || other->base + other->size <= block.base ||
              block.base + block.size <= other->base);
}

static void record(struct run *run, struct slot *slot, char *base, size_t size)
{
    run->used += size - slot->size;
    *slot = (struct slot){base, size};
    if (base)
        verify(run, slot);
}

static void allocate(struct run *run, struct slot *slot)
{
    size_t size = pick_size(run), alignment = 16;
    if (random_below(&run->random, 4) == 0)
        alignment <<= random_below(&run->random, 19);
    char *base = oa_allocate(alignment, size, run->allocator);
    if (base) {
        CHECK(is_aligned(base, alignment) && fits_pool(run, 0, size));
        record(run, slot, base, size);
    } else {
        run->refusals++;
        CHECK(fits_pool(run, 0, size) ? run->may_run_out && oa_last_status() != OA_POOL_FULL
                                      : oa_last_status() == OA_POOL_FULL);
    }
}

/* realloc would copy, so only the heap's own resizing is tried. */
static void resize(struct run *run, struct slot *slot)
{
    struct oa_block block;
    size_t size = 1 + random_below(&run->random, 2 * slot->size);
    CHECK(oa_block_at(slot->base, &block));
    if (oa_block_resize(&block, size, 1)) {
        CHECK(fits_pool(run, slot->size, size));
        run->resizes++;
        record(run, slot, slot->base, size);
    }
}

static void release(struct run *run, struct slot *slot)
{
    struct oa_block block;
    verify(run, slot);
    oa_release(slot->base, 0);
    CHECK(oa_block_around(slot->base, &block) != OA_POINTER_LIVE);
    record(run, slot, NULL, 0);
}

static void take_steps(struct run *run, int steps)
{
    for (int step = 1; step <= steps; step++) {
        struct slot *slot = &run->slots[random_below(&run->random, SLOTS)];
        if (!slot->base)
            allocate(run, slot);
        else if (random_below(&run->random, 3) == 0)
            resize(run, slot);
        else
            release(run, slot);
        if (step % STEPS_PER_TRIM == 0)
            oa_blocks_trim();
    }
}

/* Both ways of ending must leave the provider with nothing: freeing and trimming, and destroying an
 * allocator with live blocks. */
static void exercise(struct unreachable kind, size_t pool_size)
{
    struct run run = {.allocator = create_unreachable_allocator(kind, pool_size),
                      .random = 1,
                      .pool_size = pool_size,
                      .may_run_out = kind.single_region || kind.failure_percent};
    take_steps(&run, STEPS);
    for (struct slot *slot = run.slots; slot < run.slots + SLOTS; slot++)
        if (slot->base)
            release(&run, slot);
    oa_blocks_trim();
    assert_int_equal(mapped_regions(), 0);

    take_steps(&run, SLOTS);
    assert_true(mapped_regions() > 0);
    assert_int_equal(oa_allocator_destroy(run.allocator, NULL), OA_OK);
    assert_int_equal(mapped_regions(), 0);
    assert_true(run.resizes > 0);
    assert_int_equal(run.refusals > 0, run.may_run_out || pool_size);
    assert_int_equal(injected_failures() > 0, kind.failure_percent > 0);
}

static void exercise_with_and_without_pool(struct unreachable kind)
{
    exercise(kind, 0);
    exercise(kind, 12 * MIB);
}

TEST(the_heap_never_touches_its_memory)
{
    exercise_with_and_without_pool((struct unreachable){.page_size = 4 * KIB});
}

TEST(pages_of_64_kib)
{
    exercise_with_and_without_pool((struct unreachable){.page_size = 64 * KIB});
}

TEST(a_provider_that_takes_back_only_whole_regions)
{
    exercise_with_and_without_pool(
        (struct unreachable){.page_size = 4 * KIB, .lacks_decommit = true});
}

TEST(a_provider_of_one_region)
{
    exercise_with_and_without_pool(
        (struct unreachable){.page_size = 4 * KIB, .single_region = 16 * MIB});
}

TEST(a_provider_that_often_fails)
{
    exercise_with_and_without_pool(
        (struct unreachable){.page_size = 4 * KIB, .failure_percent = 30});
}
