/* What the files of the CUDA back end share. gpu/vendor.h has the contracts. */
#ifndef OA_OFFLOAD_DEVICE_CUDA_CONTEXT_H
#define OA_OFFLOAD_DEVICE_CUDA_CONTEXT_H

#include "gpu/cuda_calls.h"
#include "offload/device/gpu/vendor.h"

/* clang-format off */
#define OA_CUDA_OFFLOAD_CALLS(each)                                                                \
    each(cuCtxGetLimit) each(cuCtxSetLimit) each(cuCtxEnablePeerAccess)                            \
    each(cuDeviceCanAccessPeer)                                                                    \
    each(cuModuleLoadData) each(cuModuleUnload) each(cuModuleGetGlobal) each(cuModuleGetFunction)  \
    each(cuFuncGetAttribute) each(cuFuncSetAttribute) each(cuLaunchKernel)                         \
    each(cuMemcpyPeerAsync) each(cuMemsetD32Async) each(cuPointerGetAttributes) each(cuStreamQuery)
/* clang-format on */

struct oa_cuda_context {
    const struct oa_cuda_gpu *gpu;
    struct {
        OA_CUDA_OFFLOAD_CALLS(OA_CALL_MEMBER)
    } calls;
    uint32_t most_shared_bytes;
    _Atomic uint64_t tried_peers; /* a bit for each ordinal */
};

/* The status of a call of the driver, made with the GPU's context current. TABLE is
 * OA_OURS or OA_SHARED. */
#define OA_IN_CONTEXT(context, table, complaint, function, ...)                                    \
    oa_cuda_conclude(context, #function,                                                           \
                     oa_cuda_enter((context)->gpu, complaint) != OA_OK                             \
                         ? OA_NOT_ENTERED                                                          \
                         : (int)table(context)->function(__VA_ARGS__),                             \
                     complaint)
#define OA_OURS(context) (&(context)->calls)
#define OA_SHARED(context) ((context)->gpu->calls)

enum { OA_NOT_ENTERED = -1 };

static inline oa_status oa_cuda_conclude(const struct oa_cuda_context *context, const char *call,
                                         int result, struct oa_complaint *complaint)
{
    if (result == OA_NOT_ENTERED)
        return OA_DRIVER_ERROR;
    oa_cuda_leave(context->gpu);
    return oa_cuda_check(context->gpu->calls, call, (CUresult)result, complaint);
}

/* Raises the context's limit if a kernel of the image needs that, and the user has set none. */
void oa_cuda_make_room_for_stacks(const struct oa_cuda_context *context, const void *bytes,
                                  size_t size);

oa_status oa_cuda_load(void *context, const void *bytes, size_t size, void **result,
                       struct oa_complaint *complaint);
oa_status oa_cuda_unload(void *loaded, struct oa_complaint *complaint);
oa_status oa_cuda_find_variable(void *loaded, const char *name, struct oa_range *range,
                                struct oa_complaint *complaint);
oa_status oa_cuda_find_kernel(void *loaded, const char *name, struct oa_gpu_code *code,
                              struct oa_complaint *complaint);

oa_status oa_cuda_open_view(const struct oa_device *device, struct oa_driver_view *view,
                            struct oa_complaint *complaint);
oa_status oa_cuda_close_view(void *record, struct oa_complaint *complaint);

oa_status oa_cuda_create_stream(void *context, void **result, struct oa_complaint *complaint);
oa_status oa_cuda_copy(void *record, uintptr_t to, uintptr_t from, size_t size,
                       enum oa_direction direction, struct oa_complaint *complaint);
oa_status oa_cuda_copy_from_peer(void *record, uintptr_t to, void *peer_context, uintptr_t from,
                                 size_t size, struct oa_complaint *complaint);
oa_status oa_cuda_fill(void *record, uintptr_t to, uint32_t word, size_t count,
                       struct oa_complaint *complaint);
oa_status oa_cuda_launch(void *record, void *module, const struct oa_gpu_code *code,
                         const struct oa_grid *grid, struct oa_gpu_arguments arguments,
                         struct oa_complaint *complaint);
oa_status oa_cuda_set_mark(void *record, int mark, struct oa_complaint *complaint);
oa_status oa_cuda_wait_for_mark(void *record, int mark, struct oa_complaint *complaint);
oa_status oa_cuda_poll(void *record, bool *is_done, struct oa_complaint *complaint);
oa_status oa_cuda_wait_for_stream(void *record, struct oa_complaint *complaint);

#endif
