/* HSA has no streams: copies and kernels go to different engines, and only signals order them. So
 * each step of a stream has a signal, which falls from 1 to 0, and depends on that of the step
 * before. Steps are numbered from 1, and take their signals from a ring. */
#include "offload/base/records.h"
#include "offload/device/hsa/context.h"

enum { SIGNALS = 256 };

struct stream {
    struct oa_hsa_context *context;
    struct oa_hsa_queue *queue;
    uint64_t issued, finished; /* the latest step, and the latest that is known to be done */
    uint64_t latest_kernel;
    bool expects_faults;
    hsa_signal_value_t failure; /* of a copy, until it is reported */
    uint64_t marks[OA_MARKS];
    hsa_signal_t signals[SIGNALS]; /* made on first need */
};

oa_status oa_hsa_create_stream(void *record, void **result, struct oa_complaint *complaint)
{
    (void)complaint;
    struct oa_hsa_context *context = record;
    /* Relaxed: it only spreads streams over the queues. */
    unsigned number = atomic_fetch_add_explicit(&context->stream_count, 1, memory_order_relaxed);
    struct stream *stream = oa_records_require(NULL, sizeof *stream);
    *stream = (struct stream){context, .queue = &context->queues[number % OA_HSA_QUEUES]};
    *result = stream;
    return OA_OK;
}

/* ---- Waiting ---- */

static oa_status check_queue(const struct stream *stream, struct oa_complaint *complaint)
{
    OA_TRY(oa_hsa_check_memory(stream->context, complaint));
    /* Acquire: see note_fault. */
    return oa_hsa_check(stream->context->gpu->calls, "a kernel on the GPU's queue",
                        atomic_load_explicit(&stream->queue->fault, memory_order_acquire),
                        complaint);
}

static oa_status check_copies(struct stream *stream, struct oa_complaint *complaint)
{
    long long value = stream->failure;
    stream->failure = 0;
    return value == 0 ? OA_OK
                      : oa_complain(complaint, OA_DRIVER_ERROR,
                                    "hsa_amd_memory_async_copy: the copy has failed, and left %lld "
                                    "in its signal",
                                    value);
}

/* Takes note of the steps that are done, up to LAST. A copy that fails leaves a negative value, and
 * what depends on it never starts. Later copies are let go, so that the stream can empty. A kernel
 * is not, since it would follow pointers that have not arrived. */
static oa_status advance(struct stream *stream, uint64_t last, struct oa_complaint *complaint)
{
    const struct oa_hsa_calls *calls = stream->context->gpu->calls;
    for (; stream->finished < last; stream->finished++) {
        hsa_signal_t signal = stream->signals[(stream->finished + 1) % SIGNALS];
        hsa_signal_value_t value = calls->hsa_signal_load_scacquire(signal);
        bool has_kernel = stream->latest_kernel > stream->finished;
        if (value > 0)
            return has_kernel ? check_queue(stream, complaint)
                              : oa_hsa_check_memory(stream->context, complaint);
        if (value == 0)
            continue;
        stream->failure = value;
        if (has_kernel)
            return check_copies(stream, complaint);
        calls->hsa_signal_store_screlease(signal, 0);
    }
    return OA_OK;
}

/* It spins for 2 ms, since waking costs more than most kernels take. Then it sleeps, and looks for
 * faults 20 times a second. */
static oa_status wait_for(struct stream *stream, uint64_t step, struct oa_complaint *complaint)
{
    const struct oa_hsa_context *context = stream->context;
    for (bool spins = true; stream->finished < step; spins = false) {
        context->gpu->calls->hsa_signal_wait_scacquire(
            stream->signals[step % SIGNALS], HSA_SIGNAL_CONDITION_LT, 1,
            context->ticks_per_second / (spins ? 500 : 20),
            spins ? HSA_WAIT_STATE_ACTIVE : HSA_WAIT_STATE_BLOCKED);
        OA_TRY(advance(stream, step, complaint));
    }
    return check_copies(stream, complaint);
}

oa_status oa_hsa_set_mark(void *record, int mark, struct oa_complaint *complaint)
{
    (void)complaint;
    struct stream *stream = record;
    stream->marks[mark] = stream->issued;
    return OA_OK;
}

oa_status oa_hsa_wait_for_mark(void *record, int mark, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    return wait_for(stream, stream->marks[mark], complaint);
}

static oa_status drain(struct stream *stream, struct oa_complaint *complaint)
{
    return wait_for(stream, stream->issued, complaint);
}

oa_status oa_hsa_poll(void *record, bool *is_done, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    OA_TRY(advance(stream, stream->issued, complaint));
    *is_done = stream->finished == stream->issued;
    return OA_OK;
}

oa_status oa_hsa_wait_for_stream(void *record, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    OA_TRY(drain(stream, complaint));
    /* Starting over keeps a stream of short constructs to a few signals. */
    stream->issued = stream->finished = stream->latest_kernel = 0;
    if (!stream->expects_faults)
        return OA_OK;
    stream->expects_faults = false;
    oa_hsa_expect_no_faults(stream->context);
    return oa_hsa_check_memory(stream->context, complaint);
}

/* ---- Steps ---- */

/* Gives the signals of the next step. AFTER is the null handle if there is nothing to wait for. */
static oa_status prepare_step(struct stream *stream, hsa_signal_t *after, hsa_signal_t *done,
                              struct oa_complaint *complaint)
{
    const struct oa_hsa_context *context = stream->context;
    /* A signal is free once the step after its own is done. */
    if (stream->issued - stream->finished >= SIGNALS - 1)
        OA_TRY(wait_for(stream, stream->issued - SIGNALS / 2, complaint));
    hsa_signal_t *signal = &stream->signals[(stream->issued + 1) % SIGNALS];
    *done = *signal;
    if (done->handle)
        context->gpu->calls->hsa_signal_store_screlease(*done, 1);
    else
        OA_TRY(OA_ON_AGENT(context, OA_SHARED, complaint, hsa_signal_create, 1, 0, NULL, done));
    *signal = *done;
    *after = stream->issued > stream->finished ? stream->signals[stream->issued % SIGNALS]
                                               : (hsa_signal_t){0};
    return OA_OK;
}

static oa_status copy(struct stream *stream, hsa_agent_t target, uintptr_t to, hsa_agent_t source,
                      uintptr_t from, size_t size, struct oa_complaint *complaint)
{
    hsa_signal_t after, done;
    OA_TRY(prepare_step(stream, &after, &done, complaint));
    OA_TRY(OA_ON_AGENT(stream->context, OA_SHARED, complaint, hsa_amd_memory_async_copy, (void *)to,
                       target, (const void *)from, source, size, after.handle ? 1 : 0,
                       after.handle ? &after : NULL, done));
    stream->issued++;
    return OA_OK;
}

oa_status oa_hsa_copy(void *record, uintptr_t to, uintptr_t from, size_t size,
                      enum oa_direction direction, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    const struct oa_hsa_gpu *gpu = stream->context->gpu;
    return copy(stream, oa_hsa_agent_at(gpu, direction == OA_FROM_DEVICE), to,
                oa_hsa_agent_at(gpu, direction == OA_TO_DEVICE), from, size, complaint);
}

oa_status oa_hsa_copy_from_peer(void *record, uintptr_t to, void *peer_context, uintptr_t from,
                                size_t size, struct oa_complaint *complaint)
{
    struct stream *stream = record;
    const struct oa_hsa_context *peer = peer_context;
    uintptr_t source, target;
    OA_TRY(oa_hsa_reach(stream->context, from, size, &source, complaint));
    OA_TRY(oa_hsa_reach(peer_context, to, size, &target, complaint));
    if (source != from || target != to)
        return OA_UNAVAILABLE;
    return copy(stream, stream->context->gpu->agent, to, peer->gpu->agent, from, size, complaint);
}

/* The runtime's fill takes no signals, and returns when it is done. */
oa_status oa_hsa_fill(void *record, uintptr_t to, uint32_t word, size_t count,
                      struct oa_complaint *complaint)
{
    struct stream *stream = record;
    OA_TRY(drain(stream, complaint));
    return OA_ON_AGENT(stream->context, OA_SHARED, complaint, hsa_amd_memory_fill, (void *)to, word,
                       count);
}

oa_status oa_hsa_launch(void *record, void *module, const struct oa_gpu_code *code,
                        const struct oa_grid *grid, struct oa_gpu_arguments arguments,
                        struct oa_complaint *complaint)
{
    struct stream *stream = record;
    struct oa_hsa_dispatch dispatch = {module, code, grid, .arguments = arguments};
    OA_TRY(check_queue(stream, complaint));
    OA_TRY(
        oa_hsa_prepare_dispatch(stream->context, stream->queue, code, grid, arguments, complaint));
    if (!stream->expects_faults)
        OA_TRY(oa_hsa_expect_faults(stream->context, complaint));
    stream->expects_faults = true;
    OA_TRY(prepare_step(stream, &dispatch.after, &dispatch.done, complaint));
    if (!oa_hsa_dispatch(stream->queue, &dispatch))
        return check_queue(stream, complaint);
    stream->latest_kernel = ++stream->issued;
    return OA_OK;
}
