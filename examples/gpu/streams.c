/* A CUDA program without OpenMP: two streams that each take scratch space for a step and free it at
 * once, within a budget of 64 MiB, and send their results to pinned memory.
 *
 *     cc streams.c $(pkg-config --cflags --libs ompalloc) -I$CUDA_HOME/include -lcuda -o streams
 *
 * With the CUDA runtime or HIP, the calls of ompalloc are the same. */
#include <cuda.h>
#include <ompalloc.h>
#include <stdio.h>
#include <stdlib.h>

enum { STEPS = 16, STREAMS = 2, SCRATCH_BYTES = 1 << 20, BUDGET_BYTES = 64 << 20 };

/* ompalloc has printed the cause of any failure but a full pool. */
static void require(int succeeded, const char *what)
{
    if (succeeded)
        return;
    fprintf(stderr, "streams: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static oa_allocator allocator_for(enum oa_gpu_memory memory)
{
    struct oa_trait budget = {OA_TRAIT_POOL_SIZE, BUDGET_BYTES};
    oa_space space = 0;
    oa_allocator allocator = oa_null_allocator;
    require(oa_gpu_space(OA_GPU_CUDA, 0, memory, &space) == OA_OK, "find a GPU");
    require(oa_create_allocator(space, 1, &budget, &allocator) == OA_OK, "make an allocator");
    return allocator;
}

int main(void)
{
    oa_allocator device = allocator_for(OA_GPU_DEVICE), pinned = allocator_for(OA_GPU_PINNED);
    unsigned *results = oa_calloc(STEPS, sizeof *results, pinned);
    CUcontext context = NULL;
    CUstream streams[STREAMS];
    require(results != NULL, "allocate the results");
    require(!cuDevicePrimaryCtxRetain(&context, 0) && !cuCtxSetCurrent(context), "use the GPU");
    for (int i = 0; i < STREAMS; i++)
        require(!cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING), "make a stream");

    for (unsigned step = 0; step < STEPS; step++) {
        CUstream stream = streams[step % STREAMS];
        void *scratch = oa_gpu_alloc_async(SCRATCH_BYTES, device, stream);
        require(scratch != NULL, "allocate scratch space");
        require(
            !cuMemsetD32Async((CUdeviceptr)scratch, step, SCRATCH_BYTES / sizeof step, stream) &&
                !cuMemcpyDtoHAsync(&results[step], (CUdeviceptr)scratch, sizeof step, stream),
            "queue the work");
        require(oa_gpu_free_async(scratch, stream) == OA_OK, "free the scratch space");
    }

    for (int i = 0; i < STREAMS; i++)
        require(!cuStreamSynchronize(streams[i]) && !cuStreamDestroy(streams[i]), "finish");
    unsigned right = 0;
    for (unsigned step = 0; step < STEPS; step++)
        right += results[step] == step;
    printf("%u of %d results are right\n", right, STEPS);
    oa_destroy_allocator(device);
    oa_destroy_allocator(pinned);
    oa_trim();
    return right == STEPS ? EXIT_SUCCESS : EXIT_FAILURE;
}
