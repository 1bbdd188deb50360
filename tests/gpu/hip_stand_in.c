/* A libamdhip64 of streams and events only, over the stand-in HSA runtime. Work is deferred until
 * something waits for it. A destroyed stream's handle goes to the next new one at once, while its
 * work is still pending. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../stand_in/stand_in.h"
#include "rig/hip.h"

/* The compiler refuses any of ompalloc's declarations that differs from the real one. */
#include "../../liballoc/gpu/hip_calls.h"

_Static_assert(OA_HIP_SUCCESS == (int)hipSuccess && OA_HIP_NOT_READY == (int)hipErrorNotReady &&
                   OA_HIP_DEINITIALIZED == (int)hipErrorDeinitialized &&
                   OA_HIP_EVENT_DISABLE_TIMING == hipEventDisableTiming &&
                   OA_HIP_NOT_CAPTURING == (int)hipStreamCaptureStatusNone,
               "ompalloc has HIP's numbers");

enum { MOST_STREAMS = 64, MOST_STEPS = 1 << 16 };

/* Steps are numbered from 1, and stay for good. */
static struct step {
    size_t after[2];
    void *to;
    size_t size;
    int byte;
    bool is_done;
} steps[MOST_STEPS] = {{.is_done = true}};

static struct stream {
    bool is_live;
    size_t tail;
} streams[MOST_STREAMS] = {{.is_live = true}};

struct ihipEvent_t {
    size_t step; /* that it waits for */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static size_t step_count = 1;
static long countdown, event_count;
static _Thread_local hipError_t last_error;

static _Noreturn void stop(const char *rule)
{
    dprintf(STDERR_FILENO, "stand-in: HIP: %s\n", rule);
    _exit(STAND_IN_BROKEN_RULE);
}

static void require(bool condition, const char *rule)
{
    if (!condition)
        stop(rule);
}

/* HIP 7 keeps the latest failure. Earlier versions keep the latest result of any kind. */
static hipError_t leave(hipError_t result)
{
    pthread_mutex_unlock(&lock);
    if (getenv("STAND_IN_OLD_HIP") || (result != hipSuccess && result != hipErrorNotReady))
        last_error = result;
    return result;
}

#define CALL()                                                                                     \
    pthread_mutex_lock(&lock);                                                                     \
    if (countdown > 0 && --countdown == 0)                                                         \
    return leave(hipErrorUnknown)

static struct stream *stream_of(void *handle)
{
    struct stream *stream = handle ? handle : streams;
    require(stream->is_live, "the stream is destroyed");
    return stream;
}

static void enqueue(struct stream *stream, struct step step)
{
    require(step_count < MOST_STEPS, "the stand-in has no room for more work");
    step.after[0] = stream->tail;
    steps[step_count] = step;
    stream->tail = step_count++;
}

static void finish(size_t number) // NOLINT(misc-no-recursion): the tests' queues are short
{
    struct step *step = &steps[number];
    if (step->is_done)
        return;
    finish(step->after[0]);
    finish(step->after[1]);
    step->is_done = true;
    if (step->size == 0)
        return;
    const struct stand_in *runtime = stand_in_open("hsa");
    void *bytes = malloc(step->size);
    if (!runtime || !bytes)
        stop("it needs the stand-in HSA runtime, and memory");
    require(runtime->kind_at(step->to) != STAND_IN_PAGEABLE, "queued work uses freed memory");
    runtime->write(step->to, memset(bytes, step->byte, step->size), step->size);
    free(bytes);
}

long hip_stand_in_fail(long nth)
{
    long left = countdown;
    countdown = nth;
    return left;
}

long hip_stand_in_events(void)
{
    return event_count;
}

const char *hipGetErrorString(hipError_t error)
{
    return error == hipErrorUnknown ? "unknown error" : "some error";
}

hipError_t hipGetLastError(void)
{
    hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}

hipError_t hipPeekAtLastError(void)
{
    return last_error;
}

hipError_t hipGetDevice(int *device)
{
    CALL();
    *device = 0;
    return leave(hipSuccess);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
    CALL();
    struct stream *vacant = streams;
    while (vacant->is_live)
        require(++vacant < streams + MOST_STREAMS, "the stand-in has no room for more streams");
    require(flags == hipStreamNonBlocking, "the stand-in has no blocking streams");
    *vacant = (struct stream){.is_live = true};
    *stream = (hipStream_t)vacant;
    return leave(hipSuccess);
}

hipError_t hipStreamDestroy(hipStream_t stream)
{
    CALL();
    stream_of(stream)->is_live = false;
    return leave(hipSuccess);
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *status)
{
    CALL();
    stream_of(stream);
    *status = hipStreamCaptureStatusNone;
    return leave(hipSuccess);
}

hipError_t hipStreamSynchronize(hipStream_t stream)
{
    CALL();
    finish(stream_of(stream)->tail);
    return leave(hipSuccess);
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags)
{
    CALL();
    require(flags == 0, "hipStreamWaitEvent takes no flags");
    enqueue(stream_of(stream), (struct step){.after[1] = event->step});
    return leave(hipSuccess);
}

/* The tests' only callback is a pause, which is not needed here. */
hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *userData,
                                unsigned flags)
{
    (void)stream, (void)callback, (void)userData, (void)flags;
    return hipSuccess;
}

hipError_t hipMemsetAsync(void *dst, int value, size_t sizeBytes, hipStream_t stream)
{
    CALL();
    enqueue(stream_of(stream), (struct step){.to = dst, .size = sizeBytes, .byte = value});
    return leave(hipSuccess);
}

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
    CALL();
    *event = calloc(1, sizeof **event);
    require(*event && flags == hipEventDisableTiming, "the stand-in's events keep no time");
    event_count++;
    return leave(hipSuccess);
}

hipError_t hipEventDestroy(hipEvent_t event)
{
    CALL();
    free(event);
    event_count--;
    return leave(hipSuccess);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
    CALL();
    require(steps[event->step].is_done, "an event is recorded again while it is pending");
    event->step = stream_of(stream)->tail;
    return leave(hipSuccess);
}

hipError_t hipEventQuery(hipEvent_t event)
{
    CALL();
    return leave(steps[event->step].is_done ? hipSuccess : hipErrorNotReady);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
    CALL();
    finish(event->step);
    return leave(hipSuccess);
}
