/* The names and counters of ompalloc.h. */
#include <stdatomic.h>
#include <string.h>

#include "support/standalone.h"

#define COUNTING .variable = "OMPALLOC_COUNT=1"

static uint64_t counter(oa_allocator allocator, int which)
{
    uint64_t value;
    CHECK(oa_get_counter(allocator, which, &value) == OA_OK);
    return value;
}

static bool is_named(oa_allocator allocator, const char *expected)
{
    char name[OA_MAX_NAME + 1];
    return oa_get_allocator_name(allocator, name, sizeof name) == OA_OK &&
           strcmp(name, expected) == 0;
}

CASE(names_are_kept_until_the_allocator_ends)
{
    char longest[OA_MAX_NAME + 2] = "", small[4];
    oa_allocator pool = create_pool(KIB);
    CHECK(is_named(pool, "") && is_named(oa_high_bw_mem_alloc, "omp_high_bw_mem_alloc"));
    memset(longest, 'x', OA_MAX_NAME);
    CHECK(oa_set_allocator_name(pool, longest) == OA_OK);
    longest[OA_MAX_NAME] = 'x';
    CHECK(oa_set_allocator_name(pool, longest) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("at most 63 bytes");
    CHECK(is_named(pool, longest + 1));
    CHECK(oa_get_allocator_name(pool, small, sizeof small) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("needs 64 bytes");
    oa_destroy_allocator(pool);
    CHECK(oa_set_allocator_name(pool, "late") == OA_BAD_ALLOCATOR);
    EXPECT_MESSAGE("destroyed");
    for (int i = 0; i < 600; i++) {
        pool = create_pool(KIB);
        CHECK(is_named(pool, ""));
        oa_destroy_allocator(pool);
    }
}

CASE(only_allocators_first_used_after_the_start_are_counted)
{
    uint64_t value;
    oa_allocator early = create_pool(KIB), late = create_pool(KIB);
    void *block = fill(oa_alloc(100, early), 100, 1);
    CHECK(oa_start_counting() == OA_OK);
    CHECK(oa_get_counter(early, OA_COUNTER_LIVE_BYTES, &value) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("oa_start_counting");
    block = oa_realloc(block, 200, late);
    CHECK(is_intact(block, 100, 1) && counter(late, OA_COUNTER_LIVE_BYTES) == 200);
    block = oa_realloc(block, KIB, early);
    CHECK(is_intact(block, 100, 1) && counter(late, OA_COUNTER_LIVE_BYTES) == 0);
    CHECK(oa_get_counter(late, 99, &value) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("99");
}

/* Random calls on a pool that often runs full, against a model. */
static void follow_model(void)
{
    enum { SLOTS = 200, POOL = 400000 };
    static struct {
        void *block;
        size_t size;
    } slots[SLOTS];
    oa_allocator pool = create_pool(POOL);
    uint64_t random = 1, model[OA_COUNTER_FALLBACK_BYTES + 1] = {0};
    for (int step = 0; step < 20000; step++) {
        size_t slot = random_below(&random, SLOTS), old = slots[slot].size;
        size_t size =
            random_below(&random, 3) ? random_below(&random, slot % 20 ? 500 : 150000) + 1 : 0;
        CHECK(old == 0 || is_intact(slots[slot].block, old < 64 ? old : 64, slot));
        void *block = NULL;
        if (size == 0)
            oa_free(slots[slot].block);
        else
            block = oa_realloc(slots[slot].block, size, pool);
        uint64_t live = model[OA_COUNTER_LIVE_BYTES] - old + size;
        CHECK((block || size == 0) == (live <= POOL));
        if (live > POOL) {
            model[OA_COUNTER_FALLBACKS]++;
            model[OA_COUNTER_FALLBACK_BYTES] += size;
            continue;
        }
        slots[slot].block = block ? fill(block, size < 64 ? size : 64, slot) : NULL;
        slots[slot].size = size;
        model[OA_COUNTER_LIVE_BYTES] = live;
        model[OA_COUNTER_ALLOCATIONS] += size != 0;
        model[OA_COUNTER_FREES] += old != 0;
        if (live > model[OA_COUNTER_PEAK_BYTES])
            model[OA_COUNTER_PEAK_BYTES] = live;
        for (size_t which = 0; step % 97 == 0 && which < COUNT(model); which++)
            CHECK(counter(pool, (int)which) == model[which]);
    }
    CHECK(model[OA_COUNTER_FALLBACKS] > 0);
}

CASE(one_threads_counters_are_exact, COUNTING)
{
    follow_model();
}

CASE(a_check_changes_no_counter_and_no_pool, .variable = "OMPALLOC_CHECK=abort")
{
    follow_model();
}

CASE(a_new_allocator_counts_from_zero, COUNTING)
{
    for (size_t size = 900; size > 0; size -= 300) {
        oa_allocator pool = create_pool(KIB);
        CHECK(oa_alloc(size, pool) && !oa_alloc(KIB, pool));
        CHECK(counter(pool, OA_COUNTER_PEAK_BYTES) == size && counter(pool, OA_COUNTER_FREES) == 0);
        CHECK(counter(pool, OA_COUNTER_ALLOCATIONS) == 1 &&
              counter(pool, OA_COUNTER_FALLBACKS) == 1);
        oa_destroy_allocator(pool);
    }
}

CASE(nodes_are_those_at_the_peak, COUNTING)
{
    size_t bytes[1024], total = 0;
    oa_free(fill(oa_alloc(3 * MIB, oa_default_mem_alloc), 3 * MIB, 1));
    fill(oa_alloc(MIB, oa_default_mem_alloc), MIB, 1);
    CHECK(oa_get_peak_nodes(oa_default_mem_alloc, COUNT(bytes), bytes) == OA_OK);
    for (size_t node = 0; node < COUNT(bytes); node++)
        total += bytes[node];
    CHECK(total == 3 * MIB);
}

CASE(a_double_free_of_a_counted_block_changes_nothing, COUNTING)
{
    /* Enough for the thread to count on its own. */
    void *block = NULL;
    for (int i = 0; i < 1000; i++)
        oa_free(block = oa_alloc(64, oa_default_mem_alloc));
    oa_free(block);
    EXPECT_MESSAGE("double free");
    CHECK(counter(oa_default_mem_alloc, OA_COUNTER_FREES) == 1000);
    CHECK(oa_alloc(64, oa_default_mem_alloc) != oa_alloc(64, oa_default_mem_alloc));
}

enum { THREADS = 4, STEPS = 20000, SHARED_SLOTS = 256 };
static _Atomic(void *) shared[SHARED_SLOTS];

static void swap_blocks(int self)
{
    uint64_t random = self;
    for (int i = 0; i < STEPS; i++) {
        size_t slot = random_below(&random, SHARED_SLOTS);
        oa_free(atomic_exchange(&shared[slot], oa_alloc(1 + slot, oa_default_mem_alloc)));
        if (i % 1000 == 0)
            CHECK(counter(oa_default_mem_alloc, OA_COUNTER_ALLOCATIONS) > (uint64_t)i);
    }
}

CASE(blocks_that_change_hands_add_up, COUNTING)
{
    enum { LIVE = SHARED_SLOTS * (SHARED_SLOTS + 1) / 2 };
    run_threads(THREADS, swap_blocks);
    CHECK(counter(oa_default_mem_alloc, OA_COUNTER_ALLOCATIONS) == THREADS * STEPS);
    CHECK(counter(oa_default_mem_alloc, OA_COUNTER_FREES) == THREADS * STEPS - SHARED_SLOTS);
    CHECK(counter(oa_default_mem_alloc, OA_COUNTER_LIVE_BYTES) == LIVE);
    uint64_t peak = counter(oa_default_mem_alloc, OA_COUNTER_PEAK_BYTES);
    CHECK(peak >= LIVE && peak <= LIVE + THREADS * 32 * KIB);
}

static atomic_int granted;

static void take_until_refused(int self)
{
    (void)self;
    oa_allocator own = CREATE(OA_SPACE_HIGH_BW, NO_FALLBACK);
    while (oa_alloc(KIB, own))
        granted++;
    CHECK(oa_last_status() == OA_SPACE_FULL);
}

CASE(a_limit_is_exact_over_threads_and_allocators, .variable = "OMPALLOC_LIMIT=high_bw=1M")
{
    run_threads(THREADS, take_until_refused);
    CHECK(granted == 1024);
    EXPECT_MESSAGE("space is full");
}

CASE(bad_questions_are_refused, .variable = "OMPALLOC_COUNT=1")
{
    oa_allocator gone = create_pool(KIB);
    uint64_t value;
    char name[8];
    CHECK(oa_destroy_allocator(gone) == OA_OK);
    CHECK(oa_get_counter(gone, OA_COUNTER_FREES, &value) == OA_BAD_ALLOCATOR);
    EXPECT_MESSAGE("cannot read a counter");
    CHECK(oa_get_allocator_name(gone, name, sizeof name) == OA_BAD_ALLOCATOR);
    EXPECT_MESSAGE("cannot get a name");
    CHECK(oa_get_counter(oa_default_mem_alloc, OA_COUNTER_FREES, NULL) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("no place for the result");
    CHECK(oa_get_allocator_name(oa_default_mem_alloc, name, 0) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("no place for the result");
}
