/* A program that calls a GPU's driver by itself, while its heap is memory that the same driver
 * gives or registers. The driver calls malloc with its own lock held. */
#include <cuda.h>
#include <stdlib.h>
#include <string.h>

#include "abi/loading/require.h"
#include "probe.h"

enum { SIZE = 1 << 20, STREAMS = 2000 };

/* A stream's host function must not lead to a call of the driver. */
static void allocate_in_stream(void *has_run)
{
    char *block = malloc((size_t)3 * SIZE);
    REQUIRE(block);
    free(block);
    *(bool *)has_run = true;
}

int main(void)
{
    static CUstream streams[STREAMS];
    CUcontext context;
    unsigned kind = 0;
    alarm(30);
    REQUIRE(cuInit(0) == CUDA_SUCCESS && cuDevicePrimaryCtxRetain(&context, 0) == CUDA_SUCCESS);
    REQUIRE(cuCtxSetCurrent(context) == CUDA_SUCCESS);
    char *block = malloc(SIZE);
    REQUIRE(is_placed(memset(block, 1, SIZE)));
    cuPointerGetAttribute(&kind, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (CUdeviceptr)block);
    REQUIRE(kind != 0);
    for (int i = 0; i < STREAMS; i++)
        REQUIRE(cuStreamCreate(&streams[i], 0) == CUDA_SUCCESS);
    bool has_run = false;
    REQUIRE(cuLaunchHostFunc(streams[0], allocate_in_stream, &has_run) == CUDA_SUCCESS);
    REQUIRE(cuStreamSynchronize(streams[0]) == CUDA_SUCCESS && has_run);
    for (int i = 0; i < STREAMS; i++)
        REQUIRE(cuStreamDestroy(streams[i]) == CUDA_SUCCESS);
    free(block);
    return 0;
}
