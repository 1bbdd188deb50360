#include <cuda.h>

#include "library.h"
#include "rig.h"

static CUcontext context;

static void open_gpu(void)
{
    CUDA(cuInit, 0);
    CUDA(cuDevicePrimaryCtxRetain, &context, 0);
}

static void start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_gpu);
    CUDA(cuCtxSetCurrent, context);
}

static void copy(void *to, const void *from, size_t size)
{
    CUDA(cuMemcpy, (uintptr_t)to, (uintptr_t)from, size);
    CUDA(cuStreamSynchronize, NULL);
}

static enum stand_in_memory kind_at(const void *address)
{
    CUpointer_attribute keys[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                  CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, is_managed = 0;
    void *values[] = {&type, &is_managed};
    CUDA(cuPointerGetAttributes, COUNT(keys), keys, values, (uintptr_t)address);
    return is_managed                     ? STAND_IN_MANAGED
           : type == CU_MEMORYTYPE_DEVICE ? STAND_IN_DEVICE
           : type == CU_MEMORYTYPE_HOST   ? STAND_IN_PINNED
                                          : STAND_IN_PAGEABLE;
}

static void *create_stream(void)
{
    CUstream stream;
    CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    return stream;
}

static void destroy_stream(void *stream)
{
    CUDA(cuStreamDestroy, stream);
}

static void set_later(void *stream, void *block, int byte, size_t size)
{
    CUDA(cuLaunchHostFunc, stream, pause_on_hardware, NULL);
    CUDA(cuMemsetD8Async, (uintptr_t)block, (unsigned char)byte, size, stream);
}

static void wait_for(void *stream)
{
    CUDA(cuStreamSynchronize, stream);
}

const struct rig cuda_rig = {OA_GPU_CUDA,   "cuda",         start,     copy,    kind_at,
                             create_stream, destroy_stream, set_later, wait_for};
