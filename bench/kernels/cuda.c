/* Launches the kernels of plain.c, whose cubins lie in the current folder. */
#include <cuda.h>
#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "sizes.h"
#include "yardstick.h"

#define CALL(function, ...) check(#function, function(__VA_ARGS__))

enum { BLOCKS_PER_MULTIPROCESSOR = 8, LARGEST_CUBIN = 1 << 20 };

static CUstream stream;
static CUfunction functions[KERNELS];
static unsigned dot_blocks;
static CUdeviceptr device_sums;
static double *sums;

static void check(const char *call, CUresult result)
{
    if (result != CUDA_SUCCESS)
        errx(1, "%s gives %d", call, result);
}

static CUmodule load_the_cubin_that_fits(void)
{
    static _Alignas(16) char image[LARGEST_CUBIN];
    CUmodule module = NULL;
    glob_t found = {0};
    glob("plain.*.cubin", 0, NULL, &found);
    for (size_t i = 0; !module && i < found.gl_pathc; i++) {
        FILE *file = fopen(found.gl_pathv[i], "rb");
        if (!file || fread(image, 1, sizeof image, file) == 0 || fclose(file) != 0)
            err(1, "%s", found.gl_pathv[i]);
        if (cuModuleLoadData(&module, image) != CUDA_SUCCESS)
            module = NULL;
    }
    globfree(&found);
    if (!module)
        errx(1, "no plain.*.cubin in the current folder is for this GPU");
    return module;
}

static double run(enum kernel kernel, const struct arrays *arrays)
{
    struct arrays own = *arrays;
    void *arguments[] = {(void *)&own.a, (void *)&own.b,
                         kernel == DOT ? (void *)&device_sums : (void *)&own.c, &own.count};
    unsigned blocks = kernel == NOTHING ? 1
                      : kernel == DOT   ? dot_blocks
                                        : (unsigned)((own.count + BLOCK - 1) / BLOCK);
    CALL(cuLaunchKernel, functions[kernel], blocks, 1, 1, kernel == NOTHING ? 1 : BLOCK, 1, 1, 0,
         stream, arguments, NULL);
    if (kernel == DOT)
        CALL(cuMemcpyDtoHAsync, sums, device_sums, dot_blocks * sizeof *sums, stream);
    CALL(cuStreamSynchronize, stream);
    double sum = 0;
    for (unsigned i = 0; kernel == DOT && i < dot_blocks; i++)
        sum += sums[i];
    return sum;
}

runner *start_yardstick(const struct arrays *arrays)
{
    CUcontext context = NULL;
    CUdevice device = 0;
    int multiprocessors = 0;
    CALL(cuPointerGetAttribute, (void *)&context, CU_POINTER_ATTRIBUTE_CONTEXT,
         (CUdeviceptr)arrays->a);
    CALL(cuCtxSetCurrent, context);
    CALL(cuCtxGetDevice, &device);
    CALL(cuDeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, device);
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    dot_blocks = BLOCKS_PER_MULTIPROCESSOR * multiprocessors;
    CALL(cuMemAlloc, &device_sums, dot_blocks * sizeof *sums);
    CALL(cuMemHostAlloc, (void **)&sums, dot_blocks * sizeof *sums, 0);
    CUmodule module = load_the_cubin_that_fits();
    for (enum kernel kernel = NOTHING; kernel < KERNELS; kernel++)
        CALL(cuModuleGetFunction, &functions[kernel], module, kernel_names[kernel]);
    return run;
}
