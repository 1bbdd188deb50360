#include <cuda.h>
#include <err.h>

#include "driver.h"

#define CALL(function, ...) check(#function, function(__VA_ARGS__))

static CUstream stream;
static const void *device_block;

static void check(const char *call, CUresult result)
{
    if (result != CUDA_SUCCESS)
        errx(1, "%s gives %d", call, result);
}

void start_driver(void *device)
{
    CUcontext context = NULL;
    CALL(cuPointerGetAttribute, (void *)&context, CU_POINTER_ATTRIBUTE_CONTEXT,
         (CUdeviceptr)device);
    CALL(cuCtxSetCurrent, context);
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    device_block = device;
}

void copy_with_driver(void *to, const void *from, size_t size)
{
    if (to == device_block)
        CALL(cuMemcpyHtoDAsync, (CUdeviceptr)to, from, size, stream);
    else
        CALL(cuMemcpyDtoHAsync, to, (CUdeviceptr)from, size, stream);
    CALL(cuStreamSynchronize, stream);
}
