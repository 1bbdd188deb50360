/* HIP's streams, which the HSA runtime below them knows nothing of. A program that has one has
 * loaded HIP, so ompalloc never does. */
#include "base/lock.h"
#include "gpu/calls.h"
#include "gpu/hip_calls.h"
#include "gpu/stream.h"
#include "machine/loaded.h"

#define CALL(function, ...) check(#function, calls.function(__VA_ARGS__), complaint)

static struct table {
    OA_HIP_CALLS(OA_CALL_MEMBER)
} calls;

static oa_status resolve(struct oa_complaint *complaint)
{
    static const char *const sonames[] = {"libamdhip64.so.7", "libamdhip64.so.6",
                                          "libamdhip64.so.5", "libamdhip64.so"};
    static struct oa_loaded libraries[OA_COUNT(sonames)];
    /* A forked child never comes here, so the lock may be held across a fork. */
    static oa_mutex lock = OA_MUTEX(OA_RANK_DRIVER);
    /* Acquire and release: the table is complete when it is seen. */
    static atomic_bool is_resolved;
    if (atomic_load_explicit(&is_resolved, memory_order_acquire))
        return OA_OK;
    void *library = NULL;
    for (size_t i = 0; i < OA_COUNT(sonames) && !library; i++)
        library = oa_loaded_library(&libraries[i], sonames[i]);
    if (!library)
        return oa_complain(complaint, OA_UNAVAILABLE,
                           "a stream of an AMD GPU is HIP's, and libamdhip64 is not loaded");
    struct table found;
    oa_status status = oa_calls_resolve(library, OA_HIP_CALLS(OA_CALL_NAME), &found, complaint);
    oa_lock(&lock);
    if (status == OA_OK && !atomic_load_explicit(&is_resolved, memory_order_acquire)) {
        calls = found;
        atomic_store_explicit(&is_resolved, true, memory_order_release);
    }
    oa_unlock(&lock);
    return status;
}

/* HIP may keep a result for hipGetLastError, where the program would take it for its own. Before
 * version 7 it keeps every one. From then on it keeps only failures, and after any other result the
 * program's own error may still be there. */
static void forget(unsigned result)
{
    if (calls.hipPeekAtLastError() == result)
        calls.hipGetLastError();
}

static oa_status check(const char *call, unsigned result, struct oa_complaint *complaint)
{
    if (result == OA_HIP_SUCCESS)
        return OA_OK;
    forget(result);
    return oa_complain(complaint, OA_DRIVER_ERROR, "%s: %s (%u)", call,
                       calls.hipGetErrorString(result), result);
}

static unsigned unless_gone(unsigned result)
{
    return result == OA_HIP_DEINITIALIZED ? OA_HIP_SUCCESS : result;
}

/* A handle may stand for the default streams of several threads or devices, or for a destroyed
 * stream and a new one. That is what `follow` is for. */
static oa_status identify(struct oa_stream *stream, struct oa_complaint *complaint)
{
    unsigned capture = OA_HIP_NOT_CAPTURING;
    stream->id = (uintptr_t)stream->handle;
    oa_status status = resolve(complaint);
    if (status == OA_OK)
        status = CALL(hipStreamIsCapturing, stream->handle, &capture);
    return status != OA_OK || capture == OA_HIP_NOT_CAPTURING
               ? status
               : oa_complain(complaint, OA_UNAVAILABLE, "a graph is being captured from it");
}

/* Events are made on the current device. If that is not the stream's, recording fails. */
static oa_status locate(const struct oa_stream *stream, struct oa_event *event,
                        struct oa_complaint *complaint)
{
    int device = OA_NO_EVENTS;
    oa_status status = CALL(hipGetDevice, &device);
    event->gpu = stream->gpu;
    event->device = (unsigned)device < OA_MAX_GPUS ? device : OA_NO_EVENTS;
    return status;
}

static oa_status drain(const struct oa_stream *stream, struct oa_complaint *complaint)
{
    return CALL(hipStreamSynchronize, stream->handle);
}

static oa_status create(struct oa_event *event, struct oa_complaint *complaint)
{
    struct ihipEvent_t *handle = NULL;
    oa_status status = CALL(hipEventCreateWithFlags, &handle, OA_HIP_EVENT_DISABLE_TIMING);
    event->handle = handle;
    return status;
}

static oa_status destroy(const struct oa_event *event, struct oa_complaint *complaint)
{
    return check("hipEventDestroy", unless_gone(calls.hipEventDestroy(event->handle)), complaint);
}

static oa_status record(const struct oa_event *event, const struct oa_stream *stream,
                        struct oa_complaint *complaint)
{
    return CALL(hipEventRecord, event->handle, stream->handle);
}

static oa_status poll_event(const struct oa_event *event, bool *is_passed,
                            struct oa_complaint *complaint)
{
    unsigned result = unless_gone(calls.hipEventQuery(event->handle));
    *is_passed = result == OA_HIP_SUCCESS;
    if (result != OA_HIP_NOT_READY)
        return check("hipEventQuery", result, complaint);
    forget(result);
    return OA_OK;
}

static oa_status await(const struct oa_event *event, struct oa_complaint *complaint)
{
    return check("hipEventSynchronize", unless_gone(calls.hipEventSynchronize(event->handle)),
                 complaint);
}

static oa_status follow(const struct oa_stream *stream, const struct oa_event *event,
                        struct oa_complaint *complaint)
{
    return CALL(hipStreamWaitEvent, stream->handle, event->handle, 0);
}

const struct oa_stream_operations oa_hip_streams = {
    .identify = identify,
    .locate = locate,
    .drain = drain,
    .create = create,
    .destroy = destroy,
    .record = record,
    .poll = poll_event,
    .wait = await,
    .follow = follow,
};
