/* Round after round, 64 threads start, work at random and exit. They create and destroy allocators,
 * free each other's blocks, map and unmap, and fork. Each block's contents are checked. The choices
 * are seeded, though their interleaving is not. SOAK_SECONDS makes it a long run. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "offload/by_hand/calls.h"
#include "support/standalone.h"

enum { THREADS = 64, STEPS = 150, SLOTS = 512, ROUNDS_APART = 4, LEAST_ROUNDS = 12, WORDS = 512 };

#ifdef SANITIZED
static const int share = 4;
#else
static const int share = 1;
#endif

/* Records stay at their highest count so far. After the first third of the run, resident memory may
 * rise by this much, when the freed memory has been given back. */
#define NOISE (3 * MIB)
#define POOL_BYTES (8 * MIB)

/* A block starts with this, and a pattern follows. */
struct label {
    size_t size, seed;
};

static _Atomic(struct label *) slots[SLOTS];
static oa_allocator allocators[4], shared_pool;
static long shared_table[WORDS];
static unsigned long round_number;

static size_t filled_bytes(size_t size)
{
    return (size < 2 * KIB ? size : 2 * KIB) - sizeof(struct label) - 1;
}

static size_t random_size(uint64_t *state)
{
    size_t kind = random_below(state, 200);
    return 32 + random_below(state, kind == 0 ? 3 * MIB : kind < 10 ? 200 * KIB : 2 * KIB);
}

static struct label *write_block(struct label *block, size_t size, uint64_t *state)
{
    CHECK(block);
    *block = (struct label){size, random_below(state, 1000000)};
    fill(block + 1, filled_bytes(size), block->seed);
    ((char *)block)[size - 1] = (char)block->seed;
    return block;
}

static struct label *make_block(oa_allocator allocator, uint64_t *state)
{
    size_t size = random_size(state);
    if (random_below(state, 4) != 0)
        return write_block(oa_alloc(size, allocator), size, state);
    struct label *block = oa_calloc(1, size, allocator);
    CHECK(is_zeroed(block, filled_bytes(size)) && ((char *)block)[size - 1] == 0);
    return write_block(block, size, state);
}

static struct label *checked(struct label *block)
{
    if (block)
        CHECK(oa_usable_size(block) >= block->size &&
              is_intact(block + 1, filled_bytes(block->size), block->seed) &&
              ((char *)block)[block->size - 1] == (char)block->seed);
    return block;
}

/* Sequentially consistent: the block's contents pass to whoever takes it. */
static struct label *exchange(struct label *block, uint64_t *state)
{
    return checked(atomic_exchange(&slots[random_below(state, SLOTS)], block));
}

static void pass_a_block(uint64_t *state)
{
    oa_allocator allocator = allocators[random_below(state, COUNT(allocators))];
    oa_free(exchange(make_block(allocator, state), state));
}

static void resize_a_block(uint64_t *state)
{
    struct label *block = exchange(NULL, state);
    if (!block)
        return;
    size_t size = random_size(state), kept = filled_bytes(size < block->size ? size : block->size);
    block = oa_realloc(block, size, oa_null_allocator);
    CHECK(block && is_intact(block + 1, kept, block->seed));
    oa_free(exchange(write_block(block, size, state), state));
}

static void use_an_allocator_briefly(uint64_t *state)
{
    oa_allocator own = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_ALIGNMENT, 16U << random_below(state, 5)},
                              {OA_TRAIT_POOL_SIZE, GIB});
    struct label *blocks[6];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = make_block(own, state);
    for (size_t i = 0; i < COUNT(blocks); i++)
        if (checked(blocks[i])->seed % 2)
            oa_free(blocks[i]);
    CHECK(oa_destroy_allocator(own) == OA_OK);
}

static void map_and_unmap(uint64_t *state)
{
    long data[WORDS], value = (long)random_below(state, 1000000);
    size_t count = 2 + random_below(state, WORDS - 2);
    for (size_t i = 0; i < count; i++)
        data[i] = value;
    enter_data(one_item(shared_table, sizeof shared_table, TO));
    enter_data(one_item(data, count * sizeof *data, TO));
    memset(data, 0, sizeof data);
    struct items *items = one_item(&data[0], sizeof *data, ARGUMENT);
    add_item(items, &data[count - 1], sizeof *data, ARGUMENT);
    CHECK(run_region(&add_one_marker, items, 3) == 0);
    exit_data(one_item(data, count * sizeof *data, FROM));
    for (size_t i = 0; i < count; i++)
        CHECK(data[i] == value + (i == 0 || i == count - 1));
    CHECK(*(long *)omp_get_mapped_ptr(&shared_table[WORDS - 1], 0) == WORDS);
    exit_data(one_item(shared_table, sizeof shared_table, 0));
}

static void fork_and_go_on(uint64_t *state)
{
    int status;
    IN_CHILD (status) {
        for (int i = 0; i < 20; i++)
            pass_a_block(state);
        use_an_allocator_briefly(state);
        map_and_unmap(state);
    }
    CHECK(status == 0);
}

static void work(int self)
{
    uint64_t state = round_number * THREADS + self + 1;
    /* Threads leave at different times, while others go on. */
    size_t steps = (STEPS / 2 + random_below(&state, STEPS)) / share;
    wait_for_threads();
    for (size_t step = 0; step < steps; step++) {
        size_t choice = random_below(&state, 100);
        if (step == steps / 2 && self == 0)
            fork_and_go_on(&state);
        else if (step == steps / 2 && self == 1)
            oa_trim();
        else if (choice < 70)
            pass_a_block(&state);
        else if (choice < 85)
            resize_a_block(&state);
        else if (choice < 95)
            map_and_unmap(&state);
        else
            use_an_allocator_briefly(&state);
    }
}

/* Some blocks live through many rounds. This ends them, and checks what must then be true. */
static void settle(void)
{
    for (size_t i = 0; i < SLOTS; i++)
        oa_free(checked(atomic_exchange(&slots[i], NULL)));
    void *whole = oa_alloc(POOL_BYTES, shared_pool), *more = oa_alloc(1, shared_pool);
    CHECK(oa_owner(whole) == shared_pool && oa_owner(more) == oa_default_mem_alloc);
    oa_free(whole);
    oa_free(more);
    CHECK(!omp_get_mapped_ptr(shared_table, 0));
    oa_trim();
}

CASE(sixty_four_threads_come_and_go)
{
    const char *text = getenv("SOAK_SECONDS");
    time_t seconds = text ? strtol(text, NULL, 10) : 0, end = time(NULL) + seconds;
    __tgt_register_lib(read_binary());
    shared_table[WORDS - 1] = WORDS;
    allocators[0] = oa_default_mem_alloc;
    allocators[1] = shared_pool = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, POOL_BYTES});
    allocators[2] = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, 16 * KIB},
                           {OA_TRAIT_ACCESS, OA_ACCESS_THREAD});
    allocators[3] = CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_ALIGNMENT, 256});

    size_t warm = 0;
    for (; round_number < LEAST_ROUNDS || time(NULL) < end; round_number++) {
        /* A round that hangs ends the case. */
        alarm(60);
        run_threads(THREADS, work);
        if (round_number % ROUNDS_APART != ROUNDS_APART - 1)
            continue;
        settle();
        if (warm == 0 || time(NULL) < end - 2 * seconds / 3)
            warm = resident_bytes();
        EXPECT_GROWTH_WITHIN(warm, NOISE);
    }
    settle();
    dprintf(STDOUT_FILENO, "%lu rounds; resident: %zu KiB after a third, %zu KiB at the end\n",
            round_number, warm / KIB, resident_bytes() / KIB);
}
