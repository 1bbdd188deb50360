/* A GPU of the CUDA driver, for the code that calls the driver itself. */
#ifndef OA_GPU_CUDA_CALLS_H
#define OA_GPU_CUDA_CALLS_H

#include <cuda.h>

#include "gpu/calls.h"
#include "gpu/types.h"

/* clang-format off */
#define OA_CUDA_CALLS(each)                                                                        \
    each(cuInit) each(cuGetErrorName) each(cuGetErrorString)                                       \
    each(cuDeviceGetCount) each(cuDeviceGet) each(cuDeviceGetName) each(cuDeviceGetUuid)           \
    each(cuDeviceGetAttribute) each(cuDeviceTotalMem)                                              \
    each(cuDevicePrimaryCtxRetain) each(cuDevicePrimaryCtxRelease)                                 \
    each(cuDevicePrimaryCtxGetState) each(cuCtxGetCurrent) each(cuCtxGetDevice)                    \
    each(cuCtxPushCurrent) each(cuCtxPopCurrent)                                                   \
    each(cuMemAlloc) each(cuMemAllocManaged) each(cuMemFree)                                       \
    each(cuMemHostAlloc) each(cuMemFreeHost)                                                       \
    each(cuMemHostRegister) each(cuMemHostUnregister)                                              \
    each(cuMemcpyAsync) each(cuMemsetD8Async)                                                      \
    each(cuStreamCreate) each(cuStreamDestroy) each(cuStreamSynchronize) each(cuStreamGetCtx)      \
    each(cuStreamGetId) each(cuStreamIsCapturing)                                                  \
    each(cuEventCreate) each(cuEventDestroy) each(cuEventRecord) each(cuEventQuery)                \
    each(cuEventSynchronize)
/* clang-format on */

struct oa_cuda_calls {
    OA_CUDA_CALLS(OA_CALL_MEMBER)
};

struct oa_cuda_gpu {
    struct oa_gpu base;
    const struct oa_cuda_calls *calls;
    const struct oa_roster *roster; /* all of the driver's GPUs */
    CUdevice device;
    _Atomic(CUcontext) context; /* the primary one, once the GPU is open */
};

static inline const struct oa_cuda_gpu *oa_cuda_gpu(const struct oa_gpu *gpu)
{
    return (const struct oa_cuda_gpu *)gpu;
}

/* Turns the RESULT of CALL into a status, and a failure into a complaint in the driver's words. */
static inline oa_status oa_cuda_check(const struct oa_cuda_calls *calls, const char *call,
                                      CUresult result, struct oa_complaint *complaint)
{
    if (result == CUDA_SUCCESS)
        return OA_OK;
    /* The toolkit's stub fails even these two, and the driver clears the text of an unknown code.
     */
    const char *name = NULL, *text = NULL;
    calls->cuGetErrorName(result, &name);
    calls->cuGetErrorString(result, &text);
    if (!text)
        text = result == CUDA_ERROR_STUB_LIBRARY ? "libcuda is the toolkit's stub, not a driver"
                                                 : "the driver has no text for this";
    oa_status status = result == CUDA_ERROR_OUT_OF_MEMORY ? OA_SPACE_FULL : OA_DRIVER_ERROR;
    oa_complain(complaint, status, "%s: %s (%s, %d)", call, text, name ? name : "error", result);
    return status;
}

/* The driver may shut down before the program's destructors run. It has freed everything then. */
static inline bool oa_cuda_is_gone(CUresult result)
{
    return result == CUDA_ERROR_DEINITIALIZED || result == CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

/* Calls FUNCTION of any TABLE, and checks the result. */
#define OA_CUDA_CALL(gpu, table, complaint, function, ...)                                         \
    oa_cuda_check((gpu)->calls, #function, (table)->function(__VA_ARGS__), complaint)

/* Makes an open GPU's context current. If that succeeds, oa_cuda_leave restores the caller's. */
static inline oa_status oa_cuda_enter(const struct oa_cuda_gpu *gpu, struct oa_complaint *complaint)
{
    /* Relaxed: the caller has seen the GPU open. */
    return OA_CUDA_CALL(gpu, gpu->calls, complaint, cuCtxPushCurrent,
                        atomic_load_explicit(&gpu->context, memory_order_relaxed));
}

static inline oa_status oa_cuda_pop(const struct oa_cuda_gpu *gpu, struct oa_complaint *complaint)
{
    CUcontext popped;
    CUresult result = gpu->calls->cuCtxPopCurrent(&popped);
    return oa_cuda_is_gone(result)
               ? OA_OK
               : oa_cuda_check(gpu->calls, "cuCtxPopCurrent", result, complaint);
}

static inline void oa_cuda_leave(const struct oa_cuda_gpu *gpu)
{
    OA_GIVE_UP("cannot restore the current context", oa_cuda_pop, gpu);
}

/* Makes a CALL in the GPU's context that is as good as done if the driver is gone. */
static inline oa_status oa_cuda_finish_with(const struct oa_gpu *self, const char *name,
                                            CUresult (*call)(const struct oa_cuda_calls *calls,
                                                             void *object),
                                            void *object, struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(self);
    /* Relaxed: see oa_cuda_enter. */
    CUresult result =
        gpu->calls->cuCtxPushCurrent(atomic_load_explicit(&gpu->context, memory_order_relaxed));
    if (result == CUDA_SUCCESS) {
        result = call(gpu->calls, object);
        oa_cuda_leave(gpu);
    } else {
        name = "cuCtxPushCurrent";
    }
    return oa_cuda_is_gone(result) ? OA_OK : oa_cuda_check(gpu->calls, name, result, complaint);
}

#endif
