/* Streams and events. */
#include <time.h>

#include "driver.h"

struct event {
    struct object object;
    unsigned flags;
    uint64_t ticket;
    bool is_recorded;
    double milliseconds;
};

struct marker {
    struct work work;
    uint64_t event;
};

struct host_function {
    struct work work;
    CUhostFn function;
    void *argument;
};

/* A thread's own default stream goes with its context, and cannot leak. */
static struct stream *thread_stream(struct context *context)
{
    static _Thread_local uint64_t ids[MAX_DEVICES];
    struct stream *stream = find_object(THREAD_STREAM, ids[context->device]);
    if (!stream || stream->object.owner != context->object.id)
        stream = create_object(THREAD_STREAM, sizeof *stream, context->object.id);
    ids[context->device] = stream->object.id;
    return stream;
}

static bool is_default(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

CUresult find_stream(struct context *context, CUstream handle, struct stream **stream)
{
    if (is_default(handle))
        *stream =
            handle == CU_STREAM_PER_THREAD ? thread_stream(context) : &context->default_stream;
    else
        *stream = find_object(STREAM, (uintptr_t)handle);
    REQUIRE(*stream, CUDA_ERROR_INVALID_HANDLE, "%p is no stream, or is destroyed", (void *)handle);
    return CUDA_SUCCESS;
}

static CUresult find_event(CUevent handle, struct event **event)
{
    *event = find_object(EVENT, (uintptr_t)handle);
    REQUIRE(*event, CUDA_ERROR_INVALID_HANDLE, "%p is no event, or is destroyed", (void *)handle);
    return CUDA_SUCCESS;
}

static void order_after_blocking(struct work *work, enum kind kind)
{
    for (const struct stream *each = oldest_object(kind); each; each = newer_object(each))
        if (each->object.owner == work->object.owner && !each->flags)
            order_after(work, each->tail);
}

/* Stream 0 and the blocking streams of its context wait for each other. */
void enqueue(struct stream *stream, struct work *work)
{
    struct context *context = context_of(&stream->object);
    if (stream->is_capturing)
        stop("the stand-in cannot capture work in a graph");
    work->object.owner = context->object.id;
    order_after(work, stream->tail);
    if (stream == &context->default_stream) {
        order_after_blocking(work, STREAM);
        order_after_blocking(work, THREAD_STREAM);
        order_after(work, context->orphans);
    } else if (!stream->flags) {
        order_after(work, context->default_stream.tail);
    }
    stream->tail = work->object.id;
}

/* A ticket for all that new work in the stream would wait for. */
static uint64_t enqueue_nothing(struct stream *stream)
{
    struct work *work = create_work(sizeof *work, 0, NULL);
    enqueue(stream, work);
    if (work->after_count > 1)
        return stream->tail;
    stream->tail = work->after_count ? work->after[0] : 0;
    destroy_object(work);
    return stream->tail;
}

CUresult synchronize(struct stream *stream)
{
    finish(enqueue_nothing(stream));
    return context_of(&stream->object)->fatal_error;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned int Flags)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(phStream && Flags <= CU_STREAM_NON_BLOCKING);
    struct stream *stream = create_object(STREAM, sizeof *stream, context->object.id);
    stream->flags = Flags;
    *phStream = (CUstream)stream->object.id;
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream)
{
    STREAM_CALL(hStream);
    REQUIRE(!is_default(hStream), CUDA_ERROR_INVALID_HANDLE, "it is a default stream");
    if (!stream->flags && is_pending(stream->tail)) {
        struct context *owner = context_of(&stream->object);
        struct work *both = create_work(sizeof *both, owner->object.id, NULL);
        order_after(both, stream->tail);
        order_after(both, owner->orphans);
        owner->orphans = both->object.id;
    }
    destroy_object(stream);
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    STREAM_CALL(hStream);
    return synchronize(stream);
}

static CUresult poll_ticket(const struct object *object, uint64_t ticket)
{
    bool is_done = poll_work(ticket);
    TRY(context_of(object)->fatal_error);
    return is_done ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamQuery(CUstream hStream)
{
    STREAM_CALL(hStream);
    return poll_ticket(&stream->object, stream->tail);
}

/* A library may try these calls first, and look for a context only if they fail. */
#define FAIL_WITHOUT_CONTEXT()                                                                     \
    TRY(has_current_context() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT)

#define TRIED_STREAM_CALL(handle)                                                                  \
    STARTED_CALL();                                                                                \
    FAIL_WITHOUT_CONTEXT();                                                                        \
    struct context *context;                                                                       \
    struct stream *stream;                                                                         \
    TRY(find_current_context(&context));                                                           \
    TRY(find_stream(context, handle, &stream))

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    STARTED_CALL();
    struct context *context = NULL;
    struct stream *stream;
    if (is_default(hStream)) {
        FAIL_WITHOUT_CONTEXT();
        TRY(find_current_context(&context));
    }
    TRY(find_stream(context, hStream, &stream));
    REQUIRE_VALUE(pctx);
    *pctx = (CUcontext)stream->object.owner;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream hStream, unsigned long long *streamId)
{
    TRIED_STREAM_CALL(hStream);
    REQUIRE_VALUE(streamId);
    *streamId = stream->object.id ? stream->object.id : stream->object.owner;
    return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    TRIED_STREAM_CALL(hStream);
    REQUIRE_VALUE(captureStatus);
    *captureStatus =
        stream->is_capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

/* There are no graphs: a capture is only a state, in which the stream takes no work. */
CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    STREAM_CALL(hStream);
    (void)mode;
    REQUIRE_VALUE(stream != &context->default_stream && !stream->is_capturing);
    stream->is_capturing = true;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    STREAM_CALL(hStream);
    REQUIRE_VALUE(phGraph && stream->is_capturing);
    stream->is_capturing = false;
    *phGraph = NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned int Flags)
{
    STREAM_CALL(hStream);
    struct event *event;
    TRY(find_event(hEvent, &event));
    REQUIRE_VALUE(Flags == CU_EVENT_WAIT_DEFAULT);
    struct work *work = create_work(sizeof *work, 0, NULL);
    order_after(work, event->ticket);
    enqueue(stream, work);
    return CUDA_SUCCESS;
}

static void run_host_function(struct work *work)
{
    const struct host_function *host = (struct host_function *)work;
    if (!is_ruined(work))
        host->function(host->argument);
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData)
{
    STREAM_CALL(hStream);
    REQUIRE_VALUE(fn);
    struct host_function *host = create_work(sizeof *host, 0, run_host_function);
    host->function = fn;
    host->argument = userData;
    enqueue(stream, &host->work);
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned int Flags)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(phEvent && Flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING));
    struct event *event = create_object(EVENT, sizeof *event, context->object.id);
    event->flags = Flags;
    *phEvent = (CUevent)event->object.id;
    return CUDA_SUCCESS;
}

#define EVENT_CALL(handle)                                                                         \
    CONTEXT_CALL();                                                                                \
    struct event *event;                                                                           \
    TRY(find_event(handle, &event))

static void stamp_event(struct work *work)
{
    struct event *event = find_object(EVENT, ((struct marker *)work)->event);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (event)
        event->milliseconds = 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    TRIED_STREAM_CALL(hStream);
    struct event *event;
    TRY(find_event(hEvent, &event));
    REQUIRE(stream->object.owner == event->object.owner, CUDA_ERROR_INVALID_HANDLE,
            "the event and the stream are of different contexts");
    if (!(event->flags & CU_EVENT_DISABLE_TIMING)) {
        struct marker *marker = create_work(sizeof *marker, 0, stamp_event);
        marker->event = event->object.id;
        enqueue(stream, &marker->work);
        if (marker->work.after_count == 0)
            finish(stream->tail);
    }
    event->ticket = enqueue_nothing(stream);
    event->is_recorded = true;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    STARTED_CALL();
    struct event *event;
    TRY(find_event(hEvent, &event));
    return poll_ticket(&event->object, event->ticket);
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    EVENT_CALL(hEvent);
    finish(event->ticket);
    return context_of(&event->object)->fatal_error;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    EVENT_CALL(hStart);
    struct event *end;
    TRY(find_event(hEnd, &end));
    REQUIRE_VALUE(pMilliseconds);
    REQUIRE(event->is_recorded && end->is_recorded &&
                !((event->flags | end->flags) & CU_EVENT_DISABLE_TIMING),
            CUDA_ERROR_INVALID_HANDLE, "an event is not recorded, or keeps no time");
    if (is_pending(event->ticket) || is_pending(end->ticket))
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = (float)(end->milliseconds - event->milliseconds);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    EVENT_CALL(hEvent);
    destroy_object(event);
    return CUDA_SUCCESS;
}
