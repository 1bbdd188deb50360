#include "unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "cpu.h"
#include "memory/classes.h"
#include "memory/team_pool.h"

static uint32_t draw(uint32_t *seed)
{
    return (*seed = *seed * 1664525 + 1013904223) >> 8;
}

TEST(classes_are_tight_and_keep_alignment)
{
    for (uint32_t size = 1; size <= OA_LARGEST_SLOT; size++) {
        uint32_t class = oa_pool_class_for(size), slot = oa_pool_class_size(class);
        CHECK(class >= 1 && class <= OA_SLOT_CLASSES && slot % (size & -size) == 0);
        CHECK(slot >= size && (class == 1 || oa_pool_class_size(class - 1) < size));
    }
}

TEST(records_fit_in_a_pool_of_any_size)
{
    oa_word *saved = (oa_word *)oa_services.pool;
    oa_services.pool = OA_DEVICE_POOL_MAX_SIZE;
    for (uint64_t size = OA_DEVICE_POOL_MIN_SIZE; size <= OA_DEVICE_POOL_MAX_SIZE;
         size = oa_align_up(size + size / 300, OA_DEVICE_POOL_ALIGNMENT)) {
        oa_services.pool_size = size;
        CHECK((uintptr_t)oa_list_of(OA_SLOT_CLASSES + 1) <= oa_pool_start());
    }
    oa_services.pool = (uintptr_t)saved;
}

TEST(a_run_is_the_first_that_is_free_and_is_claimed_whole_or_not_at_all)
{
    oa_word words[4] = {0x0000ff0f, 0, UINT64_C(1) << 32, 0};
    CHECK(oa_bitmap_find(words, 4, 0, 4, OA_DEVICE) == 4);
    CHECK(oa_bitmap_find(words, 4, 5, 4, OA_DEVICE) == 16);
    CHECK(oa_bitmap_find(words, 4, 0, 48, OA_DEVICE) == 16);
    CHECK(oa_bitmap_find(words, 4, 40, 32, OA_DEVICE) == 96);
    CHECK(oa_bitmap_find(words, 4, 0, 49, OA_DEVICE) == OA_NO_RUN);
    CHECK(!oa_bitmap_claim(words, 16, 49, OA_DEVICE) && words[0] == 0xff0f && words[1] == 0);
    CHECK(oa_bitmap_claim(words, 16, 47, OA_DEVICE) && words[1] == 0x7fffffff);
}

/* Fills the pool, frees it again, and gives the bytes that were granted before the first NULL. */
static size_t exhaust(uint32_t least, uint32_t most)
{
    void **latest = NULL;
    size_t granted = 0;
    for (uint32_t seed = 1, size;; granted += size) {
        size = least + draw(&seed) % (most - least + 1);
        void **block = oa_pool_allocate(size, OA_LEAST_ALIGNMENT);
        if (!block)
            break;
        *block = latest;
        latest = block;
    }
    for (void **next; latest; latest = next) {
        next = *latest;
        CHECK(oa_pool_free(latest));
    }
    return granted;
}

TEST(each_size_can_use_what_the_others_have_freed)
{
    start_pool(2 * MIB);
    for (uint32_t size = 32; size <= 64 * KIB; size *= 2)
        CHECK(exhaust(size, size) == pool_capacity());
    check_pool_is_empty();
}

TEST(mixed_sizes_use_nine_tenths_of_the_default_pool)
{
    start_pool(OA_DEVICE_POOL_DEFAULT_SIZE);
    CHECK(exhaust(16, 8192) >= OA_DEVICE_POOL_DEFAULT_SIZE / 10 * 9);
    CHECK(exhaust(16, 200000) >= OA_DEVICE_POOL_DEFAULT_SIZE / 10 * 9);
    check_pool_is_empty();
}

/* The worst sizes are those just above a step. Up to 176 bytes, alignment alone takes a tenth. With
 * the records' 64th, 91.4% of the pages are nine tenths of a large pool. */
TEST(each_size_can_use_nine_tenths_of_the_pool)
{
    start_pool(4 * MIB);
    for (uint32_t size = 177; size < 50 * KIB;) {
        CHECK(exhaust(size, size) >= pool_capacity() * 914 / 1000);
        void *block = oa_pool_allocate(size, 1);
        size = oa_pool_size_of(block) + 1;
        CHECK(oa_pool_free(block));
    }
    check_pool_is_empty();
}

TEST(a_full_pool_has_room_for_a_block_like_the_one_that_was_freed)
{
    static void *blocks[MIB / OA_LARGEST_SLOT];
    for (uint32_t size = OA_LARGEST_SLOT + 1; size < 4 * OA_LARGEST_SLOT; size += OA_PIECE) {
        start_pool(MIB);
        size_t count = 0;
        while ((blocks[count] = oa_pool_allocate(size, 1)))
            count++;
        for (size_t i = 0; i < count; i++)
            CHECK(oa_pool_free(blocks[i]) && oa_pool_allocate(size, 1) == blocks[i]);
        for (size_t i = 0; i < count; i++)
            CHECK(oa_pool_free(blocks[i * 251 % count]));
        check_pool_is_empty();
    }
}

static void allocate_aligned_among_others(unsigned thread)
{
    for (size_t alignment = 16; alignment <= OA_POOL_MOST_ALIGNMENT; alignment *= 2) {
        size_t own = thread % 3 == 1 ? alignment : 1;
        void *block = oa_pool_allocate(4200 + 300 * thread, own);
        CHECK(block && (uintptr_t)block % own == 0);
    }
}

TEST(large_blocks_keep_their_alignment_beside_others)
{
    start_pool(MIB);
    run_team(3, 1, allocate_aligned_among_others);
    run_team(2, 3, allocate_aligned_among_others);
}

/* A pool that opened new pages while old ones had room would run out. */
TEST(survivors_do_not_pin_the_pool)
{
    enum { BATCH = 2000, ROUNDS = 30, KEPT_EVERY = 100 };
    static void *blocks[BATCH];
    start_pool(8 * MIB);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < BATCH; i++)
            CHECK((blocks[i] = oa_pool_allocate(256, 1)));
        for (int i = 0; i < BATCH; i++)
            CHECK(i % KEPT_EVERY == 0 || oa_pool_free(blocks[i]));
    }
    CHECK(oa_pool_allocate(7 * MIB, 1));
}

TEST(a_small_block_takes_a_larger_slot_or_a_granule_rather_than_fail)
{
    start_pool(MIB);
    void *other = oa_pool_allocate(96, 1), *large = oa_pool_allocate(14 * OA_PAGE - OA_GRANULE, 1);
    CHECK(other && large && oa_pool_size_of(oa_pool_allocate(16, 1)) == 96);
    CHECK(oa_pool_size_of(oa_pool_allocate(16, 64)) == OA_GRANULE);
    CHECK(!oa_pool_allocate(100, 1));
}

TEST(only_the_start_of_a_live_block_can_be_freed)
{
    start_pool(MIB);
    static const size_t sizes[] = {48, 8192, 9000};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *kept = oa_pool_allocate(sizes[i], 1), *block = oa_pool_allocate(sizes[i], 1);
        CHECK(!oa_pool_free(block + 16) && !oa_pool_free(block + OA_PIECE));
        CHECK(!oa_pool_free(block + OA_GRANULE));
        CHECK(oa_pool_size_of(block) >= sizes[i] && oa_pool_size_of(block + 16) == 0);
        CHECK(oa_pool_free(block) && !oa_pool_free(block) && oa_pool_size_of(block) == 0);
        CHECK(oa_pool_free(kept) && !oa_pool_free(kept) && !oa_pool_covers(&kept));
    }
    check_pool_is_empty();
}

static _Atomic uint64_t updates;
static size_t common_size;

static void allocate_a_few(unsigned thread)
{
    (void)thread;
    for (int i = 0; i < 4; i++)
        CHECK(oa_pool_allocate(common_size, 1));
    updates += updates_made();
}

TEST(a_warp_of_equal_sizes_is_served_together)
{
    for (common_size = 16; common_size <= 4096; common_size *= 16) {
        start_pool(MIB);
        updates = 0;
        run_team(1, 32, allocate_a_few);
        CHECK(updates <= 4 * 32 / 4);
    }
}

static struct churn {
    void *(*allocate)(size_t size);
    bool (*release)(void *block);
    uint32_t steps, most_size;
} churn;
static _Atomic unsigned refusals;

/* Plain accesses to all of each block, so ThreadSanitizer sees any reuse that is not ordered. */
static void churn_blocks(unsigned thread)
{
    enum { HELD = 4 };
    unsigned char *blocks[HELD] = {0};
    size_t sizes[HELD] = {0};
    uint32_t seed = thread + 1, shared_seed = 7;
    for (uint32_t step = 0; step < churn.steps + HELD; step++) {
        unsigned char **block = &blocks[step % HELD];
        size_t *size = &sizes[step % HELD];
        if (*block)
            CHECK(**block == thread && memcmp(*block, *block + 1, *size - 1) == 0 &&
                  churn.release(*block));
        if (step >= churn.steps)
            continue;
        /* Half of the requests are of a size that other threads want too. */
        uint32_t own = draw(&seed), common = draw(&shared_seed), number = own % 2 ? own : common;
        *size = 1 + number / 16 % (churn.most_size >> number / 2 % 8);
        if ((*block = churn.allocate(*size)))
            memset(*block, thread, *size);
        else
            refusals++;
    }
}

static void *allocate_globally(size_t size)
{
    return oa_pool_allocate(size, OA_LEAST_ALIGNMENT);
}

TEST(threads_churn_a_pool_that_is_often_full)
{
    start_pool(MIB);
    refusals = 0;
    churn = (struct churn){allocate_globally, oa_pool_free, 1500, 100000};
    run_team(12, 1, churn_blocks);
    CHECK(refusals > 0 && refusals < 12 * churn.steps / 2);
    check_pool_is_empty();
}

TEST(warps_churn_the_global_pool)
{
    start_pool(16 * MIB);
    refusals = 0;
    churn = (struct churn){allocate_globally, oa_pool_free, 100, 20000};
    run_team(3, 4, churn_blocks);
    CHECK(refusals == 0);
    check_pool_is_empty();
}

TEST(warps_churn_the_team_pool)
{
    oa_team_pool_start();
    CHECK(!oa_team_pool_covers(&churn));
    refusals = 0;
    churn = (struct churn){oa_team_pool_allocate, oa_team_pool_free, 200, 2000};
    run_team(3, 4, churn_blocks);
    CHECK(refusals > 0 && refusals < 12 * churn.steps / 2);

    char *all = oa_team_pool_allocate(OA_TEAM_POOL_SIZE);
    CHECK(all && !oa_team_pool_allocate(1) && oa_team_pool_size_of(all) == OA_TEAM_POOL_SIZE);
    CHECK(oa_team_pool_covers(all) && !oa_team_pool_covers(all + OA_TEAM_POOL_SIZE));
    CHECK(!oa_team_pool_free(all + 32) && oa_team_pool_free(all) && !oa_team_pool_free(all));
}
