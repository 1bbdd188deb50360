/* CUDA's contexts and special streams, on a stand-in or a GPU. */
#include <cuda.h>

#include "gpu/rig/library.h"
#include "gpu/rig/rig.h"

static CUcontext current_context(void)
{
    CUcontext context;
    CUDA(cuCtxGetCurrent, &context);
    return context;
}

static CUcontext context_of(const void *block)
{
    CUcontext context;
    CUDA(cuPointerGetAttribute, (void *)&context, CU_POINTER_ATTRIBUTE_CONTEXT, (uintptr_t)block);
    return context;
}

/* Gives the context of a block, after every kind of call. */
static CUcontext use_everything(oa_allocator device)
{
    CUcontext before = current_context();
    void *block = oa_realloc(oa_calloc(1, 100, device), 4 * MIB, device);
    CUcontext owner = context_of(block);
    CHECK(oa_gpu_free_async(oa_gpu_alloc_async(100, device, NULL), NULL) == OA_OK);
    oa_free(oa_realloc(block, 100 * KIB, oa_pinned_mem_alloc));
    oa_trim();
    CHECK(current_context() == before);
    return owner;
}

CASE(the_primary_context_is_shared_and_the_current_one_left_alone)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    CUcontext owner = use_everything(device), own;
    CHECK(!current_context());
    driver();
    CHECK(use_everything(device) == owner && current_context() == owner);
    CUDA(cuCtxCreate, &own, NULL, 0, 0);
    CHECK(use_everything(device) == owner && own != owner);
    CUDA(cuCtxDestroy, own);
    CHECK(current_context() == owner);
}

CASE(blocks_outlive_the_last_reference_of_the_program)
{
    driver();
    void *block = fill_anywhere(oa_alloc(MIB, on_gpu(OA_GPU_DEVICE)), MIB, 1);
    CUDA(cuDevicePrimaryCtxRelease, 0);
    CHECK(driver()->kind_at(block) == STAND_IN_DEVICE && is_intact_anywhere(block, MIB, 1));
}

CASE(a_free_on_a_stream_of_another_context_waits)
{
    CUcontext own;
    void *block = oa_alloc(MIB, on_gpu(OA_GPU_PINNED));
    driver();
    CUDA(cuCtxCreate, &own, NULL, 0, 0);
    void *stream = driver()->create_stream();
    driver()->set_later(stream, block, 1, MIB);
    CHECK(oa_gpu_free_async(block, stream) == OA_OK);
    CUDA(cuStreamQuery, stream);
    CUDA(cuCtxDestroy, own);
}

static oa_allocator shared;
static void *freed;

static void *take_on_own_stream(void *unused)
{
    CHECK(oa_gpu_alloc_async(MIB, shared, CU_STREAM_PER_THREAD) != freed);
    return unused;
}

CASE(each_thread_has_a_default_stream_of_its_own)
{
    shared = on_gpu(OA_GPU_DEVICE);
    freed = oa_alloc(MIB, shared);
    driver()->set_later(CU_STREAM_PER_THREAD, freed, 1, MIB);
    CHECK(oa_gpu_free_async(freed, CU_STREAM_PER_THREAD) == OA_OK);
    join_thread(start_thread(take_on_own_stream, NULL));
    CHECK(oa_gpu_alloc_async(MIB, shared, CU_STREAM_PER_THREAD) == freed);
    driver()->wait(CU_STREAM_PER_THREAD);
}

CASE(a_stream_that_is_being_captured_is_refused)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream(), *block = oa_alloc(MIB, device);
    CUgraph graph;
    CUDA(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK(refused(oa_gpu_alloc_async(MIB, device, stream), OA_UNAVAILABLE));
    EXPECT_MESSAGE("captured");
    CHECK(oa_gpu_free_async(block, stream) == OA_UNAVAILABLE && oa_owner(block) == device);
    EXPECT_MESSAGE("captured");
    CUDA(cuStreamEndCapture, stream, &graph);
    CHECK(oa_gpu_free_async(block, stream) == OA_OK);
    driver()->destroy_stream(stream);
}

CASE(a_stream_may_be_of_the_last_gpu)
{
    oa_allocator pinned = on_gpu(OA_GPU_PINNED);
    void *block = oa_alloc(MIB, pinned);
    CUcontext last;
    driver();
    CUDA(cuDevicePrimaryCtxRetain, &last, oa_gpu_count(OA_GPU_CUDA) - 1);
    CUDA(cuCtxSetCurrent, last);
    void *stream = driver()->create_stream();
    driver()->set_later(stream, block, 1, MIB);
    CHECK(oa_gpu_free_async(block, stream) == OA_OK && oa_alloc(MIB, pinned) != block);
    CHECK(current_context() == last);
    driver()->destroy_stream(stream);
}
