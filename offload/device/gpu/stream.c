#include "offload/device/gpu/stream.h"

#include <string.h>

#include "offload/base/records.h"

#define FIRST_STAGING_BYTES (64 * OA_KIB)

/* The CPU and the GPU then never write to one cache line, and kernel arguments are aligned. */
#define ROOM_ALIGNMENT (2 * (size_t)OA_CACHE_LINE)

struct oa_delivery {
    void *to;
    const char *from;
    size_t size;
};

static struct oa_gpu_stream *take_idle(struct oa_gpu_device *gpu)
{
    pthread_mutex_lock(&gpu->lock);
    struct oa_gpu_stream *stream = gpu->idle_streams;
    if (stream)
        gpu->idle_streams = stream->next_idle;
    pthread_mutex_unlock(&gpu->lock);
    return stream;
}

static void make_idle(struct oa_gpu_device *gpu, struct oa_gpu_stream *stream)
{
    pthread_mutex_lock(&gpu->lock);
    stream->next_idle = gpu->idle_streams;
    gpu->idle_streams = stream;
    pthread_mutex_unlock(&gpu->lock);
}

static oa_status borrow(struct oa_queue *queue)
{
    struct oa_gpu_device *gpu = queue->device->gpu;
    OA_TRY(oa_gpu_device_start(gpu, &queue->complaint));
    struct oa_gpu_stream *stream = take_idle(gpu);
    if (!stream) {
        void *driver;
        OA_TRY(gpu->vendor->create_stream(gpu->context, &driver, &queue->complaint));
        stream = oa_records_require(NULL, sizeof *stream);
        *stream = (struct oa_gpu_stream){.driver = driver};
    }
    queue->stream = stream;
    return OA_OK;
}

static void close_copy(struct oa_queue *queue)
{
    struct oa_open_copy *open = &((struct oa_gpu_stream *)queue->stream)->open_copy;
    if (open->size > 0 && queue->status == OA_OK) {
        if (open->direction == OA_TO_DEVICE)
            OA_ON_STREAM(queue, copy, open->device, (uintptr_t)open->room, open->size,
                         OA_TO_DEVICE);
        else
            OA_ON_STREAM(queue, copy, (uintptr_t)open->room, open->device, open->size,
                         OA_FROM_DEVICE);
    }
    open->size = 0;
}

struct oa_gpu_stream *oa_gpu_stream_of(struct oa_queue *queue)
{
    if (queue->stream)
        close_copy(queue);
    else if (queue->status == OA_OK)
        queue->status = borrow(queue);
    return queue->status == OA_OK ? queue->stream : NULL;
}

/* ---- Staging ---- */

/* The GPU has finished with the buffer. */
static void empty(struct oa_staging *buffer, bool delivers)
{
    for (size_t i = 0; delivers && i < buffer->delivery_count; i++)
        memcpy(buffer->deliveries[i].to, buffer->deliveries[i].from, buffer->deliveries[i].size);
    buffer->used = buffer->delivery_count = 0;
}

static oa_status change_buffers(struct oa_queue *queue, struct oa_gpu_stream *stream)
{
    OA_TRY(OA_ON_STREAM(queue, set_mark, stream->current));
    stream->current = !stream->current;
    if (stream->buffers[stream->current].used > 0) {
        OA_TRY(OA_ON_STREAM(queue, wait_for_mark, stream->current));
        empty(&stream->buffers[stream->current], true);
    }
    return OA_OK;
}

static void add_delivery(struct oa_staging *buffer, struct oa_delivery delivery)
{
    if (buffer->delivery_count == buffer->delivery_capacity) {
        buffer->delivery_capacity = 2 * buffer->delivery_capacity + 16;
        buffer->deliveries =
            oa_records_require(buffer->deliveries, buffer->delivery_capacity * sizeof delivery);
    }
    buffer->deliveries[buffer->delivery_count++] = delivery;
}

/* Leaves SIZE free bytes in the current buffer. Only an empty one can grow. */
static oa_status make_room(struct oa_queue *queue, struct oa_gpu_stream *stream, size_t size)
{
    struct oa_staging *buffer = &stream->buffers[stream->current];
    stream->wants_large_buffers |= buffer->used + size > FIRST_STAGING_BYTES;
    if (buffer->used > 0 && buffer->used + size > buffer->capacity) {
        OA_TRY(change_buffers(queue, stream));
        buffer = &stream->buffers[stream->current];
    }
    size_t capacity = stream->wants_large_buffers ? OA_STAGING_BYTES : FIRST_STAGING_BYTES;
    if (buffer->used > 0 || buffer->capacity == capacity)
        return OA_OK;
    void *block;
    OA_TRY(oa_gpu_allocate(queue->device->gpu->staging_memory, capacity, "pinned staging memory",
                           &block, &queue->complaint));
    oa_free(buffer->bytes);
    buffer->bytes = block;
    buffer->capacity = capacity;
    return OA_OK;
}

char *oa_gpu_stage(struct oa_queue *queue, size_t size, void *destination)
{
    struct oa_gpu_stream *stream = oa_gpu_stream_of(queue);
    if (!stream || (queue->status = make_room(queue, stream, size)) != OA_OK)
        return NULL;
    struct oa_staging *buffer = &stream->buffers[stream->current];
    char *room = buffer->bytes + buffer->used;
    buffer->used += oa_round_up(size, ROOM_ALIGNMENT);
    if (destination)
        add_delivery(buffer, (struct oa_delivery){destination, room, size});
    return room;
}

bool oa_gpu_stage_more(struct oa_gpu_stream *stream, size_t offset, size_t size, void *destination)
{
    struct oa_staging *buffer = &stream->buffers[stream->current];
    char *room = stream->open_copy.room;
    size_t end = (size_t)(room - buffer->bytes) + offset + size;
    if (end > buffer->capacity)
        return false;
    buffer->used = oa_round_up(end, ROOM_ALIGNMENT);
    stream->open_copy.size = offset + size;
    add_delivery(buffer, (struct oa_delivery){destination, room + offset, size});
    return true;
}

/* ---- Waiting ---- */

bool oa_gpu_stream_is_done(struct oa_queue *queue)
{
    bool is_done = false;
    return !oa_gpu_stream_of(queue) || OA_ON_STREAM(queue, poll, &is_done) != OA_OK || is_done;
}

oa_status oa_gpu_stream_wait(struct oa_queue *queue)
{
    struct oa_gpu_stream *stream = queue->stream;
    struct oa_complaint later;
    close_copy(queue);
    /* The first failure is the one that is reported. */
    oa_status status = queue->device->gpu->vendor->wait(
        stream->driver, queue->status == OA_OK ? &queue->complaint : &later);
    if (queue->status == OA_OK)
        queue->status = status;
    return status;
}

void oa_gpu_stream_give_back(struct oa_queue *queue, oa_status of_wait)
{
    struct oa_gpu_device *gpu = queue->device->gpu;
    struct oa_gpu_stream *stream = queue->stream;
    struct oa_complaint later;
    queue->stream = NULL;
    /* A failed wait does not say whether the work is over. If a second one cannot either, the GPU
     * may still be using the stream's memory, so that is never used again. */
    if (of_wait != OA_OK && gpu->vendor->wait(stream->driver, &later) != OA_OK)
        return;
    empty(&stream->buffers[!stream->current], queue->status == OA_OK);
    empty(&stream->buffers[stream->current], queue->status == OA_OK);
    if (stream->scratch)
        oa_free(stream->scratch);
    stream->scratch = NULL;
    stream->has_launched = false;
    stream->current = 0;
    make_idle(gpu, stream);
}
