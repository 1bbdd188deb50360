/* CUDA's streams. An event belongs to a context, and dies with it. So events are made only in the
 * primary contexts, which ompalloc keeps alive, and the streams of other contexts have none. */
#include "base/bits.h"
#include "gpu/cuda_calls.h"
#include "gpu/driver.h"
#include "gpu/open.h"
#include "gpu/stream.h"

#define CALL(function, ...) OA_CUDA_CALL(gpu, gpu->calls, complaint, function, __VA_ARGS__)

/* A thread that calls with a stream nearly always has a context, so that is asked only when a call
 * fails. If the thread has none, the call is made again in the GPU's. */
#define CALL_ON_STREAM(function, ...)                                                              \
    __extension__({                                                                                \
        oa_status outcome = CALL(function, __VA_ARGS__);                                           \
        if (outcome != OA_OK && enter_if_without(gpu)) {                                           \
            outcome = CALL(function, __VA_ARGS__);                                                 \
            oa_cuda_leave(gpu);                                                                    \
        }                                                                                          \
        outcome;                                                                                   \
    })

static bool enter_if_without(const struct oa_cuda_gpu *gpu)
{
    struct oa_complaint unused;
    CUcontext current = NULL;
    return gpu->calls->cuCtxGetCurrent(&current) == CUDA_SUCCESS && !current &&
           oa_cuda_enter(gpu, &unused) == OA_OK;
}

/* The id tells the default streams of threads and contexts apart, and a new stream from an earlier
 * one with the same handle. */
static oa_status identify(struct oa_stream *stream, struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(stream->gpu);
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    unsigned long long id = 0;
    oa_status status = CALL_ON_STREAM(cuStreamIsCapturing, stream->handle, &capture);
    if (status == OA_OK)
        status = capture == CU_STREAM_CAPTURE_STATUS_NONE
                     ? CALL_ON_STREAM(cuStreamGetId, stream->handle, &id)
                     : oa_complain(complaint, OA_UNAVAILABLE, "a graph is being captured from it");
    stream->id = id;
    return status;
}

static bool is_primary(const struct oa_gpu *gpu, CUcontext context)
{
    /* Relaxed: it is only compared. */
    return atomic_load_explicit(&oa_cuda_gpu(gpu)->context, memory_order_relaxed) == context;
}

/* *OWNER is NULL unless CONTEXT is a GPU's primary one. */
static oa_status find_owner(const struct oa_cuda_gpu *gpu, CUcontext context,
                            const struct oa_gpu **owner, struct oa_complaint *complaint)
{
    CUdevice device = -1;
    unsigned flags;
    int is_active = 0;
    *owner = NULL;
    oa_status status = CALL(cuCtxPushCurrent, context);
    if (status != OA_OK)
        return status;
    status = CALL(cuCtxGetDevice, &device);
    oa_cuda_leave(gpu);
    /* Opening a GPU whose primary context the program does not use would cost it much memory. */
    if (status == OA_OK)
        status = CALL(cuDevicePrimaryCtxGetState, device, &flags, &is_active);
    struct oa_gpu *found = status == OA_OK && is_active && device < gpu->roster->count
                               ? gpu->roster->gpus[device]
                               : NULL;
    if (found)
        status = oa_gpu_open(found, complaint);
    if (found && status == OA_OK && is_primary(found, context))
        *owner = found;
    return status;
}

static oa_status locate(const struct oa_stream *stream, struct oa_event *event,
                        struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(stream->gpu);
    /* A stream's id, times the GPUs, plus the ordinal of its own. An id is never used again, so an
     * entry stays true. Acquire and release: its GPU is open when it is seen. */
    static _Atomic uint64_t known[64];
    _Atomic uint64_t *place = &known[stream->id % OA_COUNT(known)];
    uint64_t entry = atomic_load_explicit(place, memory_order_acquire);
    if (entry != 0 && entry / OA_MAX_GPUS == stream->id) {
        event->device = (int)(entry % OA_MAX_GPUS);
        event->gpu = gpu->roster->gpus[event->device];
        return OA_OK;
    }
    CUcontext context = NULL;
    event->gpu = stream->gpu;
    oa_status status = CALL_ON_STREAM(cuStreamGetCtx, stream->handle, &context);
    if (status == OA_OK && !is_primary(stream->gpu, context))
        status = find_owner(gpu, context, &event->gpu, complaint);
    event->device = event->gpu ? event->gpu->ordinal : OA_NO_EVENTS;
    if (status == OA_OK && event->gpu && stream->id <= UINT64_MAX / OA_MAX_GPUS)
        atomic_store_explicit(place, stream->id * OA_MAX_GPUS + event->device,
                              memory_order_release);
    return status;
}

static oa_status drain(const struct oa_stream *stream, struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(stream->gpu);
    bool has_entered = enter_if_without(gpu);
    oa_status status = CALL(cuStreamSynchronize, stream->handle);
    if (has_entered)
        oa_cuda_leave(gpu);
    return status;
}

static oa_status create(struct oa_event *event, struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(event->gpu);
    CUevent handle = NULL;
    oa_status status = oa_cuda_enter(gpu, complaint);
    if (status != OA_OK)
        return status;
    status = CALL(cuEventCreate, &handle, CU_EVENT_DISABLE_TIMING);
    oa_cuda_leave(gpu);
    event->handle = handle;
    return status;
}

static CUresult destroy_event(const struct oa_cuda_calls *calls, void *event)
{
    return calls->cuEventDestroy(event);
}

static oa_status destroy(const struct oa_event *event, struct oa_complaint *complaint)
{
    return oa_cuda_finish_with(event->gpu, "cuEventDestroy", destroy_event, event->handle,
                               complaint);
}

static oa_status record(const struct oa_event *event, const struct oa_stream *stream,
                        struct oa_complaint *complaint)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(event->gpu);
    return CALL_ON_STREAM(cuEventRecord, event->handle, stream->handle);
}

/* The one call here that needs no current context. */
static oa_status poll_event(const struct oa_event *event, bool *is_passed,
                            struct oa_complaint *complaint)
{
    const struct oa_cuda_calls *calls = oa_cuda_gpu(event->gpu)->calls;
    CUresult result = calls->cuEventQuery(event->handle);
    *is_passed = result == CUDA_SUCCESS || oa_cuda_is_gone(result);
    return *is_passed || result == CUDA_ERROR_NOT_READY
               ? OA_OK
               : oa_cuda_check(calls, "cuEventQuery", result, complaint);
}

static CUresult await_event(const struct oa_cuda_calls *calls, void *event)
{
    return calls->cuEventSynchronize(event);
}

static oa_status await(const struct oa_event *event, struct oa_complaint *complaint)
{
    return oa_cuda_finish_with(event->gpu, "cuEventSynchronize", await_event, event->handle,
                               complaint);
}

const struct oa_stream_operations oa_cuda_streams = {
    .identify = identify,
    .locate = locate,
    .drain = drain,
    .create = create,
    .destroy = destroy,
    .record = record,
    .poll = poll_event,
    .wait = await,
};
