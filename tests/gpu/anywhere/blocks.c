/* Blocks and traits in each kind of a GPU's memory. */
#include "gpu/rig/rig.h"

static bool is_of_kind(const void *block, enum oa_gpu_memory memory)
{
    enum stand_in_memory managed = rig->driver == OA_GPU_CUDA ? STAND_IN_MANAGED : STAND_IN_PINNED;
    return driver()->kind_at(block) == (memory == OA_GPU_DEVICE    ? STAND_IN_DEVICE
                                        : memory == OA_GPU_MANAGED ? managed
                                                                   : STAND_IN_PINNED);
}

CASE(each_memory_is_what_it_says_and_holds_its_blocks_apart)
{
    EACH_MEMORY (memory) {
        oa_allocator allocator = on_gpu(memory);
        EACH_PATH (size) {
            char *blocks[3];
            for (size_t i = 0; i < COUNT(blocks); i++)
                blocks[i] = fill_anywhere(oa_alloc(size, allocator), size, i);
            for (size_t i = 0; i < COUNT(blocks); i++) {
                CHECK(is_aligned(blocks[i], 256) && is_intact_anywhere(blocks[i], size, i));
                CHECK(is_of_kind(blocks[i], memory) && is_of_kind(blocks[i] + size - 1, memory));
                CHECK(memory == OA_GPU_DEVICE || is_intact(blocks[i], size, i));
                CHECK(oa_owner(blocks[i] + 1) == allocator && oa_usable_size(blocks[i]) >= size);
                oa_free(blocks[i]);
            }
        }
    }
}

CASE(any_alignment_is_given)
{
    EACH_MEMORY (memory) {
        for (size_t alignment = 16; alignment <= 64 * MIB; alignment *= 16) {
            oa_allocator allocator = ON_GPU(memory, {OA_TRAIT_ALIGNMENT, alignment});
            EACH_PATH (size) {
                void *first = oa_alloc(size, allocator);
                void *second = oa_aligned_alloc(2 * alignment, size, allocator);
                CHECK(is_aligned(first, alignment) && is_aligned(second, 2 * alignment));
                CHECK(is_of_kind((char *)second + size - 1, memory));
                oa_free(first);
                oa_free(second);
            }
        }
    }
}

CASE(a_pool_is_exact)
{
    EACH_MEMORY (memory) {
        oa_allocator pool = ON_GPU(memory, {OA_TRAIT_POOL_SIZE, 3 * MIB + 100});
        void *large = oa_alloc(3 * MIB, pool);
        CHECK(large && refused(oa_alloc(101, pool), OA_POOL_FULL));
        CHECK(oa_alloc(100, pool) && refused(oa_alloc(1, pool), OA_POOL_FULL));
        oa_free(large);
        CHECK(oa_alloc(3 * MIB, pool));
    }
}

CASE(a_fallback_keeps_the_alignment)
{
    oa_allocator managed = on_gpu(OA_GPU_MANAGED);
    oa_allocator spilling =
        ON_GPU(OA_GPU_DEVICE, {OA_TRAIT_POOL_SIZE, 100}, {OA_TRAIT_ALIGNMENT, 8 * KIB},
               {OA_TRAIT_FALLBACK, OA_FALLBACK_ALLOCATOR}, {OA_TRAIT_FB_DATA, managed});
    void *first = oa_alloc(100, spilling), *second = oa_calloc(1, 100, spilling);
    CHECK(is_of_kind(first, OA_GPU_DEVICE) && is_of_kind(second, OA_GPU_MANAGED));
    CHECK(oa_owner(second) == managed && is_aligned(second, 8 * KIB) && is_zeroed(second, 100));

    oa_allocator to_host = ON_GPU(OA_GPU_DEVICE, {OA_TRAIT_POOL_SIZE, 1},
                                  {OA_TRAIT_FALLBACK, OA_FALLBACK_DEFAULT_MEM});
    void *third = oa_calloc(1, 100, to_host);
    CHECK(oa_owner(third) == oa_default_mem_alloc && is_aligned(third, 256) &&
          is_zeroed(third, 100));
    oa_free(third);
}

CASE(more_than_the_device_has_is_refused)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    CHECK(refused(oa_alloc(16384 * GIB, device), OA_SPACE_FULL));
    EXPECT_MESSAGE("%s:0 device) cannot give", rig->name);
    CHECK(oa_alloc(MIB, device));
}

CASE(managed_memory_that_is_pinned_is_pinned_memory)
{
    CHECK(oa_alloc(100, ON_GPU(OA_GPU_MANAGED, {OA_TRAIT_PINNED, 1})));
    CHECK(oa_gpu_reserved(gpu_space(0, OA_GPU_PINNED)) > 0);
    CHECK(oa_gpu_reserved(gpu_space(0, OA_GPU_MANAGED)) == 0);
}

CASE(calloc_clears_a_used_block)
{
    EACH_MEMORY (memory) {
        oa_allocator allocator = on_gpu(memory);
        EACH_PATH (size) {
            void *used = fill_anywhere(oa_alloc(size, allocator), size, 0);
            oa_free(used);
            void *block = oa_calloc(1, size, allocator);
            CHECK(block == used && is_all(block, size, 0));
            oa_free(block);
        }
    }
}

CASE(realloc_carries_the_contents_between_any_two_memories)
{
    const oa_allocator allocators[] = {on_gpu(OA_GPU_DEVICE), on_gpu(OA_GPU_DEVICE),
                                       on_gpu(OA_GPU_MANAGED), oa_default_mem_alloc};
    const size_t route[] = {0, 1, 2, 0, 3, 2, 3, 0};
    for (size_t size = 999; size < 5 * MIB; size *= 4500) {
        void *block = fill_anywhere(oa_alloc(size, allocators[0]), size, 7);
        for (size_t i = 1; i < COUNT(route); i++) {
            block = oa_realloc(block, size + i, allocators[route[i]]);
            CHECK(oa_owner(block) == allocators[route[i]] && is_intact_anywhere(block, size, 7));
        }
        block = oa_realloc(block, 3 * size, oa_null_allocator);
        CHECK(is_of_kind(block, OA_GPU_DEVICE) && is_intact_anywhere(block, size, 7));
    }
}

CASE(trim_gives_back_all_but_the_regions_in_use)
{
    EACH_MEMORY (memory) {
        oa_space space = gpu_space(0, memory);
        oa_allocator allocator = on_gpu(memory);
        void *kept = fill_anywhere(oa_alloc(100, allocator), 100, 1);
        size_t before = oa_gpu_reserved(space);
        oa_free(oa_alloc(32 * MIB, allocator));
        CHECK(oa_gpu_reserved(space) >= before + 32 * MIB);
        oa_trim();
        CHECK(oa_gpu_reserved(space) == before && is_intact_anywhere(kept, 100, 1));
        oa_free(kept);
        oa_trim();
        CHECK(oa_gpu_reserved(space) == 0);
    }
}

CASE(misuse_is_named)
{
    oa_space space;
    int count = oa_gpu_count(rig->driver);
    CHECK(count > 0 && !oa_gpu_absence(rig->driver) && oa_gpu_reserved(OA_SPACE_DEFAULT) == 0);
    CHECK(oa_gpu_space(rig->driver, count, OA_GPU_DEVICE, &space) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("the last is %s:%d", rig->name, count - 1);
    CHECK(oa_gpu_space(rig->driver, -1, OA_GPU_DEVICE, &space) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("no GPU %s:-1", rig->name);
    CHECK(oa_gpu_space(rig->driver, 0, (enum oa_gpu_memory)opaque_size(3), &space) ==
          OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("3 is not a kind");
    CHECK(oa_gpu_space(rig->driver, 0, OA_GPU_DEVICE, NULL) == OA_BAD_ARGUMENT);
    EXPECT_MESSAGE("no place");
    CHECK(oa_gpu_count((enum oa_gpu_driver)opaque_size(2)) == 0);
    EXPECT_MESSAGE("2 is neither");

    void *block = oa_alloc(MIB, on_gpu(OA_GPU_DEVICE));
    CHECK(oa_move(block, OA_SPACE_DEFAULT) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("must stay put");
    oa_free(block);
    oa_free(block);
    EXPECT_MESSAGE("already free");
}

static oa_allocator shared[2];
static void *slots[16];

/* A block's seed is its slot, so whoever takes it out knows what to find. */
static void trade(int self)
{
    uint64_t state = (uint64_t)self + 1;
    for (int round = 0; round < 300; round++) {
        size_t slot = random_below(&state, COUNT(slots));
        size_t size = (size_t)256 << random_below(&state, 15);
        void *block = fill_anywhere(oa_alloc(size, shared[round % 2]), 256, slot);
        block = __atomic_exchange_n(&slots[slot], block, __ATOMIC_ACQ_REL);
        CHECK(!block || is_intact_anywhere(block, 256, slot));
        oa_free(block);
        if (round % 100 == self)
            oa_trim();
    }
}

CASE(threads_trade_blocks)
{
    shared[0] = on_gpu(OA_GPU_DEVICE);
    shared[1] = on_gpu(OA_GPU_PINNED);
    oa_free(fill_anywhere(oa_alloc(1, shared[0]), 1, 0));
    run_threads(4, trade);
}
