/* Seeded random call sequences, checked against a model that predicts which allocator serves each
 * request, or that none does.
 *
 * A world is a set of allocators and blocks that one thread uses at a time, which keeps its pools
 * predictable. Worlds pass from thread to thread, so blocks and pool credit end up in the caches
 * of threads that no longer use them, while all threads work on the same heap. */
#include <inttypes.h>

#include "support/standalone.h"

enum { ALLOCATORS = 10, BLOCKS = 300, THREADS = 4, NONE = -1 };

/* Allocator 0 is default memory. A fallback has a lower number than its user, so chains end. */
struct allocator {
    oa_allocator handle; /* null while the slot is empty */
    size_t alignment, pool_size, used;
    int fallback;
};

struct block {
    void *address;
    size_t size, seed;
    int owner;
};

struct world {
    uint64_t seed, random;
    size_t step;
    struct allocator allocators[ALLOCATORS];
    struct block blocks[BLOCKS];
};

#define AGREE(world, condition)                                                                    \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : FAIL("seed %" PRIu64 ", step %zu: %s", (world)->seed, (world)->step, #condition))

static size_t pick(struct world *world, size_t limit)
{
    return random_below(&world->random, limit);
}

static size_t larger(size_t first, size_t second)
{
    return first > second ? first : second;
}

static size_t pick_alignment(struct world *world)
{
    return (size_t)1 << pick(world, pick(world, 20) ? 9 : 22);
}

static int pick_allocator(struct world *world, int below)
{
    int index = (int)pick(world, below);
    while (!world->allocators[index].handle)
        index--;
    return index;
}

/* Mostly small, and often at the very edge of the pool. */
static size_t pick_size(struct world *world, const struct allocator *allocator)
{
    size_t room = allocator->pool_size - allocator->used, kind = pick(world, 100);
    if (kind < 15 && room < 256 * KIB)
        return larger(1, room + pick(world, 2));
    return 1 + pick(world, (size_t)16 << pick(world, kind < 97 ? 9 : 19));
}

/* The allocator that must serve the request. `old` is the block that it replaces, if any. */
static int predict(const struct world *world, int index, size_t size, const struct block *old,
                   size_t *alignment)
{
    for (; index != NONE; index = world->allocators[index].fallback) {
        const struct allocator *allocator = &world->allocators[index];
        size_t credit = old->address && old->owner == index ? old->size : 0;
        *alignment = larger(*alignment, allocator->alignment);
        if (size <= allocator->pool_size - (allocator->used - credit))
            break;
    }
    return index;
}

static void verify(const struct world *world, const struct block *block)
{
    const struct allocator *owner = &world->allocators[block->owner];
    size_t usable = oa_usable_size(block->address);
    AGREE(world, oa_owner(block->address) == owner->handle);
    AGREE(world, owner->pool_size == SIZE_MAX ? usable >= block->size : usable == block->size);
    AGREE(world, is_intact(block->address, block->size, block->seed));
}

static void forget(struct world *world, struct block *block)
{
    world->allocators[block->owner].used -= block->size;
    *block = (struct block){0};
}

/* Compares a call's result with the prediction. True if it replaces the block. */
static bool agrees(const struct world *world, const void *result, int owner, size_t alignment)
{
    AGREE(world, owner == NONE ? refused(result, OA_POOL_FULL) : is_aligned(result, alignment));
    return owner != NONE;
}

static void record(struct world *world, struct block *block, void *address, size_t size, int owner)
{
    forget(world, block);
    *block = (struct block){address, size, world->step, owner};
    world->allocators[owner].used += size;
    /* All that is said to be usable is written, so a size that is too large hurts a neighbour. */
    fill(address, larger(size, oa_usable_size(address)), block->seed);
    verify(world, block);
}

static void allocate(struct world *world, struct block *block)
{
    int index = pick_allocator(world, ALLOCATORS);
    oa_allocator handle = world->allocators[index].handle;
    size_t size = pick_size(world, &world->allocators[index]), count = size % 4 ? 1 : 4;
    size_t alignment = pick(world, 4) ? 0 : pick_alignment(world);
    bool cleared = pick(world, 4) == 0;
    void *result;
    if (cleared)
        result = alignment ? oa_aligned_calloc(alignment, count, size / count, handle)
                           : oa_calloc(count, size / count, handle);
    else
        result = alignment ? oa_aligned_alloc(alignment, size, handle) : oa_alloc(size, handle);
    int owner = predict(world, index, size, block, &alignment);
    if (agrees(world, result, owner, alignment)) {
        AGREE(world, !cleared || is_zeroed(result, size));
        record(world, block, result, size, owner);
    }
}

static void reallocate(struct world *world, struct block *block)
{
    bool stays = pick(world, 2);
    int index = stays ? block->owner : pick_allocator(world, ALLOCATORS);
    const struct allocator *allocator = &world->allocators[index];
    size_t size = pick_size(world, allocator) + (pick(world, 2) ? block->size : 0), alignment = 0;
    void *result = oa_realloc(block->address, size, stays ? oa_null_allocator : allocator->handle);
    int owner = predict(world, index, size, block, &alignment);
    if (agrees(world, result, owner, alignment)) {
        AGREE(world, is_intact(result, size < block->size ? size : block->size, block->seed));
        record(world, block, result, size, owner);
    }
}

static void create_allocator(struct world *world, int index)
{
    struct allocator *allocator = &world->allocators[index];
    size_t alignment = pick(world, 2) ? 1 : pick_alignment(world);
    *allocator = (struct allocator){
        .alignment = larger(16, alignment),
        .pool_size = pick(world, 4) ? 1 + pick(world, KIB << pick(world, 13)) : SIZE_MAX,
        .fallback = pick(world, 3) ? pick_allocator(world, index) : NONE};
    const struct oa_trait traits[] = {
        {OA_TRAIT_ALIGNMENT, alignment},
        {OA_TRAIT_POOL_SIZE,
         allocator->pool_size == SIZE_MAX ? OA_TRAIT_DEFAULT : allocator->pool_size},
        {OA_TRAIT_FALLBACK, allocator->fallback == NONE ? OA_FALLBACK_NULL
                            : allocator->fallback == 0  ? OA_FALLBACK_DEFAULT_MEM
                                                        : OA_FALLBACK_ALLOCATOR},
        {OA_TRAIT_PARTITION, OA_PARTITION_ENVIRONMENT + pick(world, 4)},
        {OA_TRAIT_FB_DATA,
         allocator->fallback > 0 ? world->allocators[allocator->fallback].handle : 0}};
    oa_space space = pick(world, OA_SPACE_LOW_LAT + 1);
    allocator->handle = create(space, COUNT(traits) - (allocator->fallback <= 0), traits);
}

static void destroy_allocator(struct world *world, int index)
{
    for (int user = index + 1; user < ALLOCATORS; user++)
        if (world->allocators[user].handle && world->allocators[user].fallback == index)
            destroy_allocator(world, user);
    AGREE(world, oa_destroy_allocator(world->allocators[index].handle) == OA_OK);
    for (struct block *block = world->blocks; block < world->blocks + BLOCKS; block++)
        if (block->address && block->owner == index)
            forget(world, block);
    world->allocators[index].handle = oa_null_allocator;
}

static void take_step(struct world *world)
{
    struct block *block = &world->blocks[pick(world, BLOCKS)];
    int index = 1 + (int)pick(world, ALLOCATORS - 1);
    size_t choice = pick(world, 2000);
    world->step++;
    if (block->address)
        verify(world, block);

    if (choice == 0) {
        oa_trim();
    } else if (choice < 200 && !world->allocators[index].handle) {
        create_allocator(world, index);
    } else if (choice < 10) {
        destroy_allocator(world, index);
    } else if (!block->address) {
        allocate(world, block);
    } else if (choice < 700) {
        reallocate(world, block);
    } else {
        oa_free(block->address);
        forget(world, block);
    }
}

static void begin(struct world *world, uint64_t seed)
{
    *world = (struct world){.seed = seed, .random = seed};
    world->allocators[0] = (struct allocator){oa_default_mem_alloc, 16, SIZE_MAX, 0, NONE};
}

static struct world worlds[THREADS];

CASE(one_thread)
{
    for (uint64_t seed = 1; seed <= 3; seed++) {
        begin(&worlds[0], seed);
        for (int i = 0; i < 20000; i++)
            take_step(&worlds[0]);
    }
}

static void visit_worlds(int self)
{
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 150; i++)
            take_step(&worlds[(self + round) % THREADS]);
        wait_for_threads();
    }
}

CASE(worlds_pass_between_threads)
{
    for (int i = 0; i < THREADS; i++)
        begin(&worlds[i], 100 + i);
    run_threads(THREADS, visit_worlds);
}
