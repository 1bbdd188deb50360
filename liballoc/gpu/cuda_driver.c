/* NVIDIA's GPUs, through the CUDA driver API. */
#include "gpu/cuda_calls.h"

#include <stdio.h>

#include "gpu/driver.h"
#include "gpu/stream.h"

#define CALL(function, ...) OA_CUDA_CALL(gpu, gpu->calls, complaint, function, __VA_ARGS__)

/* ---- Memory ---- */

static oa_status open_gpu(struct oa_gpu *self, struct oa_complaint *complaint)
{
    struct oa_cuda_gpu *gpu = (struct oa_cuda_gpu *)self;
    CUcontext context = NULL, none = NULL;
    oa_status status = CALL(cuDevicePrimaryCtxRetain, &context, gpu->device);
    /* Relaxed: every thread gets the same context. One reference is kept, for good. */
    if (status == OA_OK &&
        !atomic_compare_exchange_strong_explicit(&gpu->context, &none, context,
                                                 memory_order_relaxed, memory_order_relaxed))
        gpu->calls->cuDevicePrimaryCtxRelease(gpu->device);
    return status;
}

static oa_status allocate(const struct oa_gpu *self, enum oa_gpu_memory memory, size_t size,
                          void **base, struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(self);
    oa_status status = oa_cuda_enter(gpu, complaint);
    if (status != OA_OK)
        return status;
    if (memory == OA_GPU_PINNED) {
        status =
            CALL(cuMemHostAlloc, base, size, CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
    } else {
        CUdeviceptr address = 0;
        status = memory == OA_GPU_DEVICE
                     ? CALL(cuMemAlloc, &address, size)
                     : CALL(cuMemAllocManaged, &address, size, CU_MEM_ATTACH_GLOBAL);
        *base = (void *)(uintptr_t)address;
    }
    oa_cuda_leave(gpu);
    return status;
}

static CUresult free_on_device(const struct oa_cuda_calls *calls, void *base)
{
    return calls->cuMemFree((uintptr_t)base);
}

static CUresult free_on_host(const struct oa_cuda_calls *calls, void *base)
{
    return calls->cuMemFreeHost(base);
}

/* The program may have unregistered it, or reset the device. */
static CUresult unregister(const struct oa_cuda_calls *calls, void *base)
{
    CUresult result = calls->cuMemHostUnregister(base);
    return result == CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED ? CUDA_SUCCESS : result;
}

static oa_status release(const struct oa_gpu *self, enum oa_gpu_memory memory, void *base,
                         struct oa_complaint *complaint)
{
    return memory == OA_GPU_PINNED
               ? oa_cuda_finish_with(self, "cuMemFreeHost", free_on_host, base, complaint)
               : oa_cuda_finish_with(self, "cuMemFree", free_on_device, base, complaint);
}

/* These two use the default stream, and so come after the program's own cuMemcpy and cuMemset,
 * which may return before they are done. */

static oa_status finish(const struct oa_cuda_gpu *gpu, oa_status status,
                        struct oa_complaint *complaint)
{
    if (status == OA_OK) {
        status = CALL(cuStreamSynchronize, NULL);
        /* The error may be of earlier work, and the caller is about to free the buffers. */
        if (status != OA_OK)
            gpu->calls->cuStreamSynchronize(NULL);
    }
    oa_cuda_leave(gpu);
    return status;
}

static oa_status clear(const struct oa_gpu *self, void *base, size_t size,
                       struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(self);
    oa_status status = oa_cuda_enter(gpu, complaint);
    if (status != OA_OK)
        return status;
    return finish(gpu, CALL(cuMemsetD8Async, (uintptr_t)base, 0, size, NULL), complaint);
}

static oa_status copy(const struct oa_gpu *self, void *to, const void *from, size_t size,
                      enum oa_host_end host_end, struct oa_complaint *complaint)
{
    (void)host_end;
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(self);
    oa_status status = oa_cuda_enter(gpu, complaint);
    if (status != OA_OK)
        return status;
    return finish(gpu, CALL(cuMemcpyAsync, (uintptr_t)to, (uintptr_t)from, size, NULL), complaint);
}

static oa_status register_range(const struct oa_gpu *self, void *base, size_t size, void **address,
                                struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(self);
    oa_status status = oa_cuda_enter(gpu, complaint);
    if (status != OA_OK)
        return status;
    CUresult result = gpu->calls->cuMemHostRegister(
        base, size, CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP);
    oa_cuda_leave(gpu);
    *address = result == CUDA_SUCCESS ? base : NULL;
    return result == CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
               ? OA_OK
               : oa_cuda_check(gpu->calls, "cuMemHostRegister", result, complaint);
}

static oa_status unregister_range(const struct oa_gpu *self, void *base,
                                  struct oa_complaint *complaint)
{
    return oa_cuda_finish_with(self, "cuMemHostUnregister", unregister, base, complaint);
}

static const struct oa_gpu_operations operations = {
    .open = open_gpu,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .register_range = register_range,
    .unregister_range = unregister_range,
    .streams = &oa_cuda_streams,
};

/* ---- Finding the GPUs ---- */

struct roster {
    struct oa_roster base;
    struct oa_cuda_calls calls;
    struct oa_cuda_gpu gpus[OA_MAX_GPUS];
};

/* As nvidia-smi shows it. */
static void write_uid(char *text, const CUuuid *uuid)
{
    static const char digits[] = "0123456789abcdef";
    text = stpcpy(text, "GPU");
    for (size_t i = 0; i < sizeof uuid->bytes; i++) {
        if (i == 0 || (i >= 4 && i <= 10 && i % 2 == 0))
            *text++ = '-';
        *text++ = digits[(unsigned char)uuid->bytes[i] / 16];
        *text++ = digits[(unsigned char)uuid->bytes[i] % 16];
    }
}

static oa_status describe(struct oa_cuda_gpu *gpu, int ordinal, struct oa_complaint *complaint)
{
    struct oa_gpu *base = &gpu->base;
    CUuuid uuid = {{0}};
    int major = 0, minor = 0, managed = 0;
    if (CALL(cuDeviceGet, &gpu->device, ordinal) != OA_OK ||
        CALL(cuDeviceGetName, base->name, sizeof base->name - 1, gpu->device) != OA_OK ||
        CALL(cuDeviceGetUuid, &uuid, gpu->device) != OA_OK ||
        CALL(cuDeviceTotalMem, &base->memory_bytes, gpu->device) != OA_OK ||
        CALL(cuDeviceGetAttribute, &major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
             gpu->device) != OA_OK ||
        CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
             gpu->device) != OA_OK ||
        CALL(cuDeviceGetAttribute, &managed, CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, gpu->device) !=
            OA_OK)
        return OA_DRIVER_ERROR;
    write_uid(base->uid, &uuid);
    (void)snprintf(base->architecture, sizeof base->architecture, "sm_%d%d", major, minor);
    base->operations = &operations;
    base->has[OA_GPU_DEVICE] = base->has[OA_GPU_PINNED] = true;
    base->has[OA_GPU_MANAGED] = managed != 0;
    return OA_OK;
}

static oa_status survey(struct oa_roster *self)
{
    struct roster *roster = (struct roster *)self;
    const struct oa_cuda_calls *calls = &roster->calls;
    struct oa_complaint *complaint = &self->absence;
    int count = 0;
    oa_status status =
        oa_calls_resolve(self->library, OA_CUDA_CALLS(OA_CALL_NAME), &roster->calls, complaint);
    if (status == OA_OK)
        status = oa_cuda_check(calls, "cuInit", calls->cuInit(0), complaint);
    if (status == OA_OK)
        status =
            oa_cuda_check(calls, "cuDeviceGetCount", calls->cuDeviceGetCount(&count), complaint);
    for (; status == OA_OK && self->count < count && self->count < OA_MAX_GPUS; self->count++) {
        struct oa_cuda_gpu *gpu = &roster->gpus[self->count];
        gpu->calls = calls;
        gpu->roster = self;
        self->gpus[self->count] = &gpu->base;
        status = describe(gpu, self->count, complaint);
    }
    return status;
}

#define PROBES(each) each(cuCtxGetCurrent) each(cuCtxGetDevice)

/* A CUdevice is the GPU's ordinal. */
static int ordinal_of_program(void *library)
{
    struct {
        PROBES(OA_CALL_MEMBER)
    } calls;
    struct oa_complaint unused;
    CUcontext context = NULL;
    CUdevice device = -1;
    bool found = oa_calls_resolve(library, PROBES(OA_CALL_NAME), &calls, &unused) == OA_OK &&
                 calls.cuCtxGetCurrent(&context) == CUDA_SUCCESS && context &&
                 calls.cuCtxGetDevice(&device) == CUDA_SUCCESS;
    return found ? device : -1;
}

const struct oa_driver oa_cuda_driver = {"libcuda.so.1", sizeof(struct roster), survey,
                                         ordinal_of_program};
