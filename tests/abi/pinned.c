/* Pinned blocks are locked, as the kernel sees it. Every case sets its own limit. */
#include "support/openmp.h"

static handle make_pinned(size_t lock_limit)
{
    limit_locked_memory(lock_limit);
    return MAKE(PINNED, OR_NULL);
}

CASE(every_size_is_locked)
{
    handle pinned = make_pinned(8 * MIB);
    EACH_SIZE (size) {
        void *block = take(size, pinned);
        CHECK(is_locked(block, size));
        omp_free(block, pinned);
    }
}

CASE(small_blocks_share_locked_pages)
{
    handle pinned = make_pinned(2 * MIB);
    for (int i = 0; i < 20000; i++) {
        void *block = take(64, pinned);
        CHECK(i % 1000 != 0 || is_locked(block, 64));
    }
}

CASE(the_limit_of_older_systems_is_enough_for_a_small_block)
{
    CHECK(is_locked(take(100, make_pinned(64 * KIB)), 100));
}

CASE(past_the_limit_the_fallback_decides)
{
    handle pinned = make_pinned(2 * MIB), lenient = MAKE(PINNED, ALIGNMENT(8 * KIB));
    CHECK(!grants(pinned, 3 * MIB));
    /* This is said once in a process. */
    EXPECT_MESSAGE("ulimit -l");
    void *unlocked = take(3 * MIB, lenient);
    CHECK(!is_locked(unlocked, 1) && is_aligned(unlocked, 8 * KIB));
    CHECK(is_locked(take(MIB, pinned), MIB));
}

CASE(a_refusal_leaves_the_pool_whole)
{
    limit_locked_memory(2 * MIB);
    handle pool = MAKE(PINNED, POOL_SIZE(3 * MIB), OR_NULL);
    CHECK(!grants(pool, 3 * MIB) && grants(pool, MIB));
    EXPECT_MESSAGE("ulimit -l");
}

CASE(freed_blocks_of_other_allocators_make_room)
{
    static void *blocks[3000];
    handle first = make_pinned(4 * MIB), second = MAKE(PINNED, OR_NULL);
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = take(KIB, first);
#pragma omp parallel for num_threads(3) schedule(static, 1)
    for (size_t i = 0; i < COUNT(blocks); i++)
        omp_free(blocks[i], first);
    CHECK(is_locked(take(4 * MIB - 64 * KIB, second), 4 * MIB - 64 * KIB));
}

CASE(freeing_a_block_does_not_unlock_its_neighbour)
{
    handle pinned = make_pinned(4 * MIB);
    for (size_t size = 100; size < MIB; size *= 7) {
        void *before = take(size, pinned), *kept = take(size, pinned), *after = take(size, pinned);
        omp_free(before, pinned);
        omp_free(after, pinned);
        CHECK(is_locked(kept, size));
    }
}

CASE(realloc_locks_and_unlocks)
{
    handle pinned = make_pinned(4 * MIB);
    void *block = omp_realloc(take(100, omp_default_mem_alloc), 100, pinned, omp_null_allocator);
    CHECK(is_locked(block, 100));
    block = omp_realloc(block, MIB, omp_null_allocator, omp_null_allocator);
    CHECK(is_locked(block, MIB));
    block = omp_realloc(block, MIB, omp_default_mem_alloc, pinned);
    CHECK(!is_locked(block, 1) && is_intact(block, 100, 0));
}

/* A child inherits no locks, not even those of the free blocks that its parent had cached. */
CASE(new_blocks_of_a_child_are_locked)
{
    handle pinned = make_pinned(8 * MIB);
    int status;
    void *inherited = take(64, pinned);
    for (size_t size = 64; size <= MIB; size *= 4)
        CHECK(grants(pinned, size));
    IN_CHILD (status) {
        omp_free(inherited, pinned);
        for (size_t size = 64; size <= MIB; size *= 4)
            CHECK(is_locked(take(size, pinned), size));
    }
    CHECK(status == 0);
}
