/* NVIDIA's and AMD's stand-ins in one process. */
#include "gpu/rig/rig.h"

static oa_allocator device_of(enum oa_gpu_driver which)
{
    oa_space space;
    CHECK(oa_gpu_space(which, 0, OA_GPU_DEVICE, &space) == OA_OK);
    return until_exit(create(space, 0, NULL));
}

CASE(a_block_moves_from_one_vendor_to_the_other)
{
    void *block = fill(oa_alloc(MIB, oa_default_mem_alloc), MIB, 1);
    block = oa_realloc(block, MIB, device_of(OA_GPU_CUDA));
    CHECK(stand_in_open("cuda")->kind_at(block) == STAND_IN_DEVICE);
    block = oa_realloc(block, MIB, device_of(OA_GPU_HSA));
    CHECK(stand_in_open("hsa")->kind_at(block) == STAND_IN_DEVICE);
    CHECK(is_intact(oa_realloc(block, MIB, oa_default_mem_alloc), MIB, 1));
}

CASE(pinned_memory_is_registered_with_each_as_it_comes)
{
    CHECK(oa_alloc(1, device_of(OA_GPU_CUDA)));
    void *block = oa_alloc(MIB, oa_pinned_mem_alloc);
    CHECK(oa_alloc(1, device_of(OA_GPU_HSA)));
    CHECK(stand_in_open("cuda")->kind_at(block) == STAND_IN_REGISTERED);
    CHECK(stand_in_open("hsa")->kind_at(block) == STAND_IN_REGISTERED);
    CHECK(oa_gpu_free_async(block, NULL) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("CUDA's or HIP's");
    oa_free(block);
}

CASE(a_stream_of_an_amd_gpu_needs_hip)
{
    CHECK(refused(oa_gpu_alloc_async(1, device_of(OA_GPU_HSA), NULL), OA_UNAVAILABLE));
    EXPECT_MESSAGE("libamdhip64 is not loaded");
}
