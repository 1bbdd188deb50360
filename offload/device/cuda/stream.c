/* Work on a stream of the CUDA driver. */
#include "offload/base/records.h"
#include "offload/device/cuda/context.h"
#include "offload/device/gpu/gpu.h"

struct stream {
    struct oa_cuda_context *context;
    CUstream handle;
    CUevent marks[OA_MARKS]; /* made on first need */
};

oa_status oa_cuda_create_stream(void *context, void **result, struct oa_complaint *complaint)
{
    struct stream stream = {.context = context};
    /* Not blocking, so that the program's own work on stream 0 neither waits nor is waited for. */
    OA_TRY(OA_IN_CONTEXT(stream.context, OA_SHARED, complaint, cuStreamCreate, &stream.handle,
                         CU_STREAM_NON_BLOCKING));
    *result = memcpy(oa_records_require(NULL, sizeof stream), &stream, sizeof stream);
    return OA_OK;
}

/* All of the driver's memory is in one address space, so it knows the direction. */
oa_status oa_cuda_copy(void *record, uintptr_t to, uintptr_t from, size_t size,
                       enum oa_direction direction, struct oa_complaint *complaint)
{
    (void)direction;
    const struct stream *stream = record;
    return OA_IN_CONTEXT(stream->context, OA_SHARED, complaint, cuMemcpyAsync, to, from, size,
                         stream->handle);
}

/* Without access, the driver takes a peer's copies through the host by itself. */
static oa_status enable_peer(struct oa_cuda_context *context, const struct oa_cuda_gpu *peer,
                             CUcontext peer_handle, struct oa_complaint *complaint)
{
    uint64_t bit = UINT64_C(1) << peer->base.ordinal;
    int is_possible = false;
    /* Relaxed: a copy that overtakes the change is only slower. */
    if (atomic_fetch_or_explicit(&context->tried_peers, bit, memory_order_relaxed) & bit)
        return OA_OK;
    OA_TRY(OA_CUDA_CALL(context->gpu, &context->calls, complaint, cuDeviceCanAccessPeer,
                        &is_possible, context->gpu->device, peer->device));
    if (!is_possible)
        return OA_OK;
    OA_TRY(oa_cuda_enter(context->gpu, complaint));
    CUresult result = context->calls.cuCtxEnablePeerAccess(peer_handle, 0);
    if (result == CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED || result == CUDA_ERROR_TOO_MANY_PEERS)
        result = CUDA_SUCCESS;
    return oa_cuda_conclude(context, "cuCtxEnablePeerAccess", result, complaint);
}

oa_status oa_cuda_copy_from_peer(void *record, uintptr_t to, void *peer_context, uintptr_t from,
                                 size_t size, struct oa_complaint *complaint)
{
    const struct stream *stream = record;
    const struct oa_cuda_gpu *peer = ((const struct oa_cuda_context *)peer_context)->gpu;
    /* Relaxed, twice: both GPUs have been started. */
    CUcontext own = atomic_load_explicit(&stream->context->gpu->context, memory_order_relaxed);
    CUcontext other = atomic_load_explicit(&peer->context, memory_order_relaxed);
    OA_TRY(enable_peer(stream->context, peer, other, complaint));
    return OA_IN_CONTEXT(stream->context, OA_OURS, complaint, cuMemcpyPeerAsync, to, own, from,
                         other, size, stream->handle);
}

oa_status oa_cuda_fill(void *record, uintptr_t to, uint32_t word, size_t count,
                       struct oa_complaint *complaint)
{
    const struct stream *stream = record;
    return OA_IN_CONTEXT(stream->context, OA_OURS, complaint, cuMemsetD32Async, to, word, count,
                         stream->handle);
}

oa_status oa_cuda_launch(void *record, void *module, const struct oa_gpu_code *code,
                         const struct oa_grid *grid, struct oa_gpu_arguments arguments,
                         struct oa_complaint *complaint)
{
    (void)module;
    const struct stream *stream = record;
    CUfunction function = (CUfunction)code->handle;
    /* More than this has to be allowed first. All that fits is, so that threads cannot race. */
    if (code->shared_bytes + grid->shared_bytes > 48 * OA_KIB)
        OA_TRY(OA_IN_CONTEXT(stream->context, OA_OURS, complaint, cuFuncSetAttribute, function,
                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                             (int)(stream->context->most_shared_bytes - code->shared_bytes)));
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments.bytes, CU_LAUNCH_PARAM_BUFFER_SIZE,
                     &arguments.size, CU_LAUNCH_PARAM_END};
    return OA_IN_CONTEXT(stream->context, OA_OURS, complaint, cuLaunchKernel, function,
                         grid->teams[0], grid->teams[1], grid->teams[2], grid->threads[0],
                         grid->threads[1], grid->threads[2], grid->shared_bytes, stream->handle,
                         NULL, arguments.size > 0 ? extra : NULL);
}

oa_status oa_cuda_set_mark(void *record, int mark, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    CUevent event = stream->marks[mark];
    if (!event)
        OA_TRY(OA_IN_CONTEXT(stream->context, OA_SHARED, complaint, cuEventCreate, &event,
                             CU_EVENT_DISABLE_TIMING));
    stream->marks[mark] = event;
    return OA_IN_CONTEXT(stream->context, OA_SHARED, complaint, cuEventRecord, event,
                         stream->handle);
}

oa_status oa_cuda_wait_for_mark(void *record, int mark, struct oa_complaint *complaint)
{
    const struct stream *stream = record;
    return OA_IN_CONTEXT(stream->context, OA_SHARED, complaint, cuEventSynchronize,
                         stream->marks[mark]);
}

oa_status oa_cuda_poll(void *record, bool *is_done, struct oa_complaint *complaint)
{
    const struct stream *stream = record;
    OA_TRY(oa_cuda_enter(stream->context->gpu, complaint));
    CUresult result = stream->context->calls.cuStreamQuery(stream->handle);
    *is_done = result != CUDA_ERROR_NOT_READY;
    return oa_cuda_conclude(stream->context, "cuStreamQuery", *is_done ? result : CUDA_SUCCESS,
                            complaint);
}

oa_status oa_cuda_wait_for_stream(void *record, struct oa_complaint *complaint)
{
    const struct stream *stream = record;
    return OA_IN_CONTEXT(stream->context, OA_SHARED, complaint, cuStreamSynchronize,
                         stream->handle);
}

/* ---- A stream for the program ---- */

oa_status oa_cuda_open_view(const struct oa_device *device, struct oa_driver_view *view,
                            struct oa_complaint *complaint)
{
    enum { CUDA_RUNTIME = 1, NVIDIA = 11 };
    void *record;
    OA_TRY(oa_gpu_device_start(device->gpu, complaint));
    OA_TRY(oa_cuda_create_stream(device->gpu->context, &record, complaint));
    const struct stream *stream = record;
    const struct oa_cuda_gpu *gpu = stream->context->gpu;
    /* Relaxed: the GPU has been started. */
    CUcontext context = atomic_load_explicit(&gpu->context, memory_order_relaxed);
    *view = (struct oa_driver_view){CUDA_RUNTIME,
                                    NVIDIA,
                                    "cuda",
                                    "nvidia",
                                    .device = {"int", (void *)(intptr_t)gpu->device, true},
                                    .context = {"CUcontext", context, false},
                                    .stream = {"cudaStream_t", stream->handle, false},
                                    .record = record};
    return OA_OK;
}

oa_status oa_cuda_close_view(void *record, struct oa_complaint *complaint)
{
    struct stream stream = *(struct stream *)record;
    oa_free(record);
    return OA_IN_CONTEXT(stream.context, OA_SHARED, complaint, cuStreamDestroy, stream.handle);
}
