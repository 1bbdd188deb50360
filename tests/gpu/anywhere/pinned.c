/* The `pinned` trait on host memory, in a process that has a GPU. */
#include <sys/mman.h>

#include "gpu/rig/rig.h"

static bool is_registered(const char *block, size_t size)
{
    return driver()->kind_at(block) == STAND_IN_PINNED &&
           driver()->kind_at(block + size - 1) == STAND_IN_PINNED;
}

static void use_gpu(void)
{
    CHECK(oa_alloc(1, on_gpu(OA_GPU_DEVICE)));
}

CASE(blocks_from_before_and_after_the_gpu_are_registered)
{
    const size_t sizes[] = {100, 100 * KIB, 2 * MIB + 1};
    char *early[COUNT(sizes)];
    for (size_t i = 0; i < COUNT(sizes); i++)
        early[i] = fill(oa_alloc(sizes[i], oa_pinned_mem_alloc), sizes[i], i);
    use_gpu();
    for (size_t i = 0; i < COUNT(sizes); i++) {
        CHECK(is_registered(early[i], sizes[i]) && is_intact(early[i], sizes[i], i));
        oa_free(early[i]);
    }
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char *late = touch(oa_alloc(sizes[i], oa_pinned_mem_alloc), sizes[i]);
        CHECK(is_registered(late, sizes[i]) && is_locked(late, sizes[i]));
        oa_free(late);
        oa_trim();
        CHECK(driver()->kind_at(late) == STAND_IN_PAGEABLE);
    }
    char *ordinary = touch(oa_alloc(MIB, oa_default_mem_alloc), MIB);
    CHECK(driver()->kind_at(ordinary) == STAND_IN_PAGEABLE);
}

CASE(a_gpu_that_only_the_program_uses_is_noticed)
{
    driver();
    char *block = touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB);
    CHECK(is_registered(block, MIB));
    oa_free(block);
}

CASE(a_block_stays_registered_as_it_grows_and_shrinks)
{
    char *block = fill(oa_alloc(40 * KIB, oa_pinned_mem_alloc), 40 * KIB, 1);
    use_gpu();
    const size_t sizes[] = {80 * KIB, 900 * KIB, 2 * MIB, 50 * KIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        block = oa_realloc(block, sizes[i], oa_null_allocator);
        CHECK(is_intact(block, 40 * KIB, 1) && is_registered(block, sizes[i]));
    }
    oa_free(block);
}

CASE(a_pinned_buffer_is_registered_until_its_allocator_goes)
{
    oa_allocator allocator;
    char *buffer = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    use_gpu();
    CHECK(oa_create_buffer_allocator(buffer, MIB, TRAIT_LIST({OA_TRAIT_PINNED, 1}), &allocator) ==
          OA_OK);
    CHECK(is_registered(oa_alloc(100 * KIB, allocator), 100 * KIB));
    CHECK(oa_destroy_allocator(allocator) == OA_OK);
    /* With SVM, the real HSA runtime leaves a range open to the GPU until it is unmapped. */
    if (rig->driver == OA_GPU_HSA && !stand_in_open("hsa"))
        munmap(buffer, MIB);
    CHECK(driver()->kind_at(buffer) == STAND_IN_PAGEABLE);
}
