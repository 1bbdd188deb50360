/* Threads that race on shared allocators, and what they leave behind. */
#include <errno.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "support/standalone.h"

enum { THREADS = 4, SLOTS = 256 };

static oa_allocator pool;
static _Atomic(void *) slots[SLOTS];

/* Blocks change hands through the slots, with no other synchronisation. */
static void swap_blocks(int self)
{
    const oa_allocator allocators[] = {pool, oa_default_mem_alloc, oa_high_bw_mem_alloc};
    uint64_t random = self;
    for (int i = 0; i < 20000; i++) {
        size_t slot = random_below(&random, SLOTS), size = 1 + slot * (slot % 32 ? 3 : 700);
        oa_allocator allocator = allocators[random_below(&random, COUNT(allocators))];
        void *old = atomic_exchange(&slots[slot], fill(oa_alloc(size, allocator), size, slot));
        CHECK(!old || is_intact(old, size, slot));
        oa_free(old);
        if (self == 0 && i % 500 == 0)
            oa_trim();
    }
}

CASE(blocks_change_hands_while_a_thread_trims)
{
    pool = create_pool(64 * MIB);
    run_threads(THREADS, swap_blocks);
    for (size_t slot = 0; slot < SLOTS; slot++)
        oa_free(slots[slot]);
    CHECK(oa_alloc(64 * MIB, pool) && refused(oa_alloc(1, pool), OA_POOL_FULL));
}

static atomic_size_t bytes_held;

static void hoard_and_count(int self)
{
    uint64_t random = self;
    for (int i = 0; i < 30000; i++) {
        size_t size = 1 + random_below(&random, 900);
        void *block = oa_alloc(size, pool);
        if (!block)
            continue;
        CHECK(atomic_fetch_add(&bytes_held, size) + size <= 1000);
        touch(block, size);
        atomic_fetch_sub(&bytes_held, size);
        oa_free(block);
    }
}

CASE(a_contested_pool_never_holds_a_byte_more)
{
    pool = create_pool(1000);
    run_threads(THREADS, hoard_and_count);
    CHECK(oa_alloc(1000, pool) && refused(oa_alloc(1, pool), OA_POOL_FULL));
}

static void refuse_membarrier(void)
{
    refuse_system_call(SYS_membarrier, ENOSYS);
}

CASE(caches_are_taken_over_without_membarrier, .prepare = refuse_membarrier)
{
    blocks_change_hands_while_a_thread_trims();
    a_contested_pool_never_holds_a_byte_more();
}

CASE(membarrier_is_forbidden_after_the_start)
{
    oa_free(oa_alloc(1, oa_default_mem_alloc));
    refuse_membarrier();
    blocks_change_hands_while_a_thread_trims();
}

static size_t resident_at_start;

static void free_much_and_trim(int self)
{
    void *blocks[600];
    wait_for_threads();
    if (self == 0)
        resident_at_start = resident_bytes();
    wait_for_threads();
    for (size_t i = 0; i < COUNT(blocks); i++) {
        size_t size = i % 200 ? 1 + i * i / 4 : 3 * MIB;
        blocks[i] = touch(oa_alloc(size, i % 2 ? pool : oa_default_mem_alloc), size);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        oa_free(blocks[i]);
    oa_free(touch(oa_alloc(500, oa_pinned_mem_alloc), 500));
    wait_for_threads();
    if (self == 0) {
        oa_trim();
        /* Only the bookkeeping stays. */
        EXPECT_GROWTH_WITHIN(resident_at_start, 3 * MIB);
        CHECK(locked_bytes() == 0);
    }
    wait_for_threads();
}

CASE(trim_empties_the_caches_of_idle_threads)
{
    pool = create_pool(GIB);
    run_threads(THREADS, free_much_and_trim);
}

static pthread_key_t key;

/* Setting the key again makes the destructor run in later rounds, after ompalloc's own. */
static void free_at_thread_exit(void *block)
{
    size_t size = oa_usable_size(block);
    CHECK(is_intact(block, size, 0));
    oa_free(block);
    if (size > 100)
        pthread_setspecific(key, fill(oa_alloc(size - 100, pool), size - 100, 0));
}

static void leave_block_to_destructor(int self)
{
    (void)self;
    pthread_setspecific(key, fill(oa_alloc(300, pool), 300, 0));
}

CASE(calls_from_the_destructors_of_a_thread)
{
    pool = create_pool(MIB);
    CHECK(pthread_key_create(&key, free_at_thread_exit) == 0);
    for (int i = 0; i < 50; i++)
        run_threads(THREADS, leave_block_to_destructor);
    oa_trim();
    CHECK(oa_alloc(MIB, pool) && refused(oa_alloc(1, pool), OA_POOL_FULL));
}

static void use_own_default(int self)
{
    CHECK(oa_get_default_allocator() == oa_high_bw_mem_alloc);
    oa_allocator own = create_pool(100 + self);
    CHECK(oa_set_default_allocator(own) == OA_OK);
    wait_for_threads();
    CHECK(oa_get_default_allocator() == own && oa_owner(oa_alloc(8, oa_null_allocator)) == own);
}

CASE(the_default_starts_from_the_variable_and_belongs_to_the_thread,
     .variable = "OMP_ALLOCATOR=omp_high_bw_mem_alloc")
{
    run_threads(THREADS, use_own_default);
    CHECK(oa_get_default_allocator() == oa_high_bw_mem_alloc);
}

static oa_allocator team_pool;

static void fill_the_teams_pool(int self)
{
    (void)self;
    CHECK(oa_alloc(KIB, team_pool) && refused(oa_alloc(1, team_pool), OA_POOL_FULL));
    wait_for_threads();
}

CASE(without_openmp_each_thread_is_a_team)
{
    team_pool = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, KIB},
                       {OA_TRAIT_ACCESS, OA_ACCESS_PTEAM}, NO_FALLBACK);
    run_threads(2, fill_the_teams_pool);
}
