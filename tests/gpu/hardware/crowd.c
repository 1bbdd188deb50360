/* A full GPU of threads. Only hardware has enough of them at once, and only there can a missing
 * fence show, so the data is written and read with plain accesses. The simulator runs the same
 * cases with few threads. */
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/case.h"

#ifdef SIMULATED
enum { THREADS = 1 << 9, ROUNDS = 2 };
#else
/* An H100 holds 270,336 at once, and an MI300X 622,592. */
enum { THREADS = 1 << 20, ROUNDS = 8 };
#endif

#define HEAP .variable = "OMPALLOC_DEVICE_HEAP=1G"

/* What the pool's records leave of that, in whole pages. */
#define HEAP_BYTES (GIB - GIB / 64 - 64 * KIB)

#define ON_ALL_THREADS(...)                                                                                 \
    PRAGMA(omp target teams distribute parallel for num_teams(THREADS / 128) thread_limit(128) __VA_ARGS__) \
    for (uint32_t self = 0; self < THREADS; self++)
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

#pragma omp begin declare target
struct block {
    uint32_t key, count;
    uint32_t words[2048 + 4096]; /* only COUNT of them are allocated */
};

static uint32_t mix(uint32_t number)
{
    number = (number ^ number >> 16) * 0x7feb352d;
    number = (number ^ number >> 15) * 0x846ca68b;
    return number ^ number >> 16;
}

/* Some warps ask for one size, and others for many. One request in 512 is above a slot's size. */
static uint32_t count_for(uint32_t self, uint32_t round)
{
    uint32_t draw = mix(mix(self / 64 % 2 ? self : self / 64) + round);
    return mix(self * ROUNDS + round) % 512 == 0 ? 2048 + draw % 4096 : draw % 96;
}

static __attribute__((noinline)) struct block *make(uint32_t self, uint32_t round,
                                                    omp_allocator_handle_t allocator)
{
    uint32_t count = count_for(self, round);
    struct block *block =
        omp_alloc(offsetof(struct block, words) + count * sizeof *block->words, allocator);
    if (!block)
        return NULL;
    block->key = mix(self * ROUNDS + round) | 1;
    block->count = count;
    for (uint32_t i = 0; i < count; i++)
        block->words[i] = block->key * (i + 1) + count;
    return block;
}

/* Gives 1 unless the block is whole. It is wiped first, so that old contents cannot pass for new.
 */
static __attribute__((noinline)) int check_and_free(struct block *block)
{
    if (!block || block->key % 2 == 0 || block->count > COUNT(block->words))
        return 1;
    int is_wrong = false;
    for (uint32_t i = 0; i < block->count; i++) {
        is_wrong |= block->words[i] != block->key * (i + 1) + block->count;
        block->words[i] = 0;
    }
    block->key = 0;
    omp_free(block, omp_null_allocator);
    return is_wrong;
}

void *volatile escaped;

static __attribute__((noinline)) int keeps_its_frame(uint32_t self)
{
    uint32_t frame[40];
    escaped = frame;
    for (uint32_t i = 0; i < COUNT(frame); i++)
        ((volatile uint32_t *)frame)[i] = self + i;
    int is_whole = true;
    for (uint32_t i = 0; i < COUNT(frame); i++)
        is_whole &= ((volatile uint32_t *)frame)[i] == self + i;
    return is_whole;
}

/* The lock and the counts lie in three cache lines. The counts are equal whenever no one holds the
 * lock. */
struct guarded {
    omp_lock_t lock;
    char first_gap[124];
    uint32_t first;
    char second_gap[124];
    uint32_t second;
};

static __attribute__((noinline)) int count_in(struct guarded *guarded)
{
    return guarded->first++ != guarded->second++;
}
#pragma omp end declare target

static void check_heap_is_empty(void)
{
    bool is_empty = false;
#pragma omp target map(from : is_empty)
    is_empty = omp_alloc(HEAP_BYTES, omp_default_mem_alloc) != NULL;
    CHECK(is_empty);
}

static void churn(omp_allocator_handle_t allocator)
{
    long faults = 0;
    ON_ALL_THREADS(reduction(+ : faults) firstprivate(allocator))
    {
        struct block *held = make(self, 0, allocator);
        for (uint32_t round = 1; round < ROUNDS; round++) {
            struct block *next = make(self, round, allocator);
            faults += !held || held->key != (mix(self * ROUNDS + round - 1) | 1);
            faults += check_and_free(held);
            held = next;
        }
        faults += check_and_free(held);
    }
    if (faults > 0)
        FAIL("%ld blocks were refused or overwritten", faults);
    check_heap_is_empty();
}

CASE(blocks_of_the_global_pool_do_not_overlap, HEAP)
{
    churn(omp_default_mem_alloc);
}

CASE(nor_do_those_of_the_teams_pools, HEAP)
{
    churn(omp_pteam_mem_alloc);
}

/* Each thread swaps its block for one that a thread of another team has left, and frees that. */
CASE(a_block_may_be_freed_by_any_thread, HEAP)
{
    enum { PLACES = THREADS / 16 };
    long faults = 0;
    uintptr_t *places = calloc(PLACES, sizeof *places);
#pragma omp target data map(to : places[0 : PLACES])
    {
        ON_ALL_THREADS(reduction(+ : faults))
        for (uint32_t round = 0; round < ROUNDS; round++) {
            uintptr_t own = (uintptr_t)make(self, round, omp_default_mem_alloc);
#pragma omp flush
            uintptr_t other = __atomic_exchange_n(&places[mix(self + round * THREADS) % PLACES],
                                                  own, __ATOMIC_RELAXED);
#pragma omp flush
            faults += !own + (other && check_and_free((struct block *)other));
        }
        ON_ALL_THREADS(reduction(+ : faults))
        faults += self < PLACES && places[self] && check_and_free((struct block *)places[self]);
    }
    free(places);
    if (faults > 0)
        FAIL("%ld blocks were refused, overwritten or seen too early", faults);
    check_heap_is_empty();
}

CASE(a_pool_size_is_exact, HEAP)
{
    enum { SIZE = 48, ROOM = THREADS / 3 };
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, (size_t)ROOM * SIZE},
                                 {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t pool = omp_init_allocator(omp_default_mem_space, COUNT(traits), traits);
    long granted = 0;
    ON_ALL_THREADS(reduction(+ : granted) firstprivate(pool))
    granted += omp_alloc(SIZE, pool) != NULL;
    CHECK(granted == ROOM);
}

CASE(every_thread_may_have_a_stack_in_the_pool, HEAP)
{
    long whole = 0;
    ON_ALL_THREADS(reduction(+ : whole))
    whole += keeps_its_frame(self);
    CHECK(whole == THREADS);
    check_heap_is_empty();
}

/* No two threads of a team want one lock, which the lanes of a wavefront may not. */
CASE(a_lock_excludes_and_publishes)
{
    enum { LOCKS = THREADS / 256 > 128 ? THREADS / 256 : 128 };
    struct guarded *all = calloc(LOCKS, sizeof *all);
    long torn = 0;
#pragma omp target data map(from : all[0 : LOCKS])
    {
#pragma omp target teams distribute parallel for
        for (int i = 0; i < LOCKS; i++) {
            omp_init_lock(&all[i].lock);
            all[i].first = all[i].second = 0;
        }
        ON_ALL_THREADS(reduction(+ : torn))
        for (uint32_t round = 0; round < 2; round++) {
            struct guarded *guarded = &all[(self + 37 * round) % LOCKS];
            omp_set_lock(&guarded->lock);
            torn += count_in(guarded);
            omp_unset_lock(&guarded->lock);
        }
    }
    CHECK(torn == 0);
    for (int i = 0; i < LOCKS; i++)
        CHECK(all[i].first == 2 * THREADS / LOCKS && all[i].second == all[i].first);
    free(all);
}

/* Few take part, since they all run one after another. */
CASE(so_does_critical)
{
    enum { EVERY = THREADS / 4096 + 1 };
    struct guarded guarded = {.first = 0};
    long torn = 0;
    ON_ALL_THREADS(reduction(+ : torn) map(guarded))
    if (self % EVERY == 0) {
#pragma omp critical
        torn += count_in(&guarded);
    }
    CHECK(torn == 0 && guarded.first == (THREADS + EVERY - 1) / EVERY);
}
