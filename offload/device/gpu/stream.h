/* A queue's stream, and the pinned memory through which its ordinary host memory goes.
 *
 * A queue borrows an idle stream at its first operation, and gives it back at its wait. The staging
 * memory is two buffers, so that the CPU fills or empties one while the GPU works on the other. A
 * queue that fits in one waits just once. Both start small, since a program may have a stream for
 * each of hundreds of threads that only pass scalars. */
#ifndef OA_OFFLOAD_DEVICE_GPU_STREAM_H
#define OA_OFFLOAD_DEVICE_GPU_STREAM_H

#include "offload/device/gpu/gpu.h"

#define OA_STAGING_BYTES (4 * OA_MIB)

struct oa_gpu_stream {
    struct oa_gpu_stream *next_idle;
    void *driver;  /* the vendor's record */
    void *scratch; /* device memory to be freed after the wait */
    bool has_launched;
    bool wants_large_buffers;
    /* The latest staged copy, while it may still take in its neighbours. Its size is otherwise
     * zero. */
    struct oa_open_copy {
        uintptr_t device;
        char *room;
        size_t size;
        enum oa_direction direction;
    } open_copy;
    int current; /* the buffer that is being filled, whose mark has the same number */
    struct oa_staging {
        char *bytes;
        size_t used, capacity;
        struct oa_delivery *deliveries;
        size_t delivery_count, delivery_capacity;
    } buffers[OA_MARKS];
};

/* The queue's stream, after its open copy has gone to the driver. NULL if the queue has failed, now
 * or before. */
struct oa_gpu_stream *oa_gpu_stream_of(struct oa_queue *queue);

/* Up to OA_STAGING_BYTES of pinned memory, at the same address for the GPU, for the next operation
 * on the queue. Once that is done, the bytes are copied to DESTINATION unless it is NULL. NULL if
 * the queue has failed. */
char *oa_gpu_stage(struct oa_queue *queue, size_t size, void *destination);

/* Lets the open copy from the device go on to OFFSET + SIZE, and delivers those last SIZE bytes to
 * DESTINATION. False, with nothing done, if its buffer is too small. */
bool oa_gpu_stage_more(struct oa_gpu_stream *stream, size_t offset, size_t size, void *destination);

/* Whether a wait would return at once. That is so after a failure too. */
bool oa_gpu_stream_is_done(struct oa_queue *queue);

/* Waits for the queue's work, and returns how the wait itself went. */
oa_status oa_gpu_stream_wait(struct oa_queue *queue);

/* After that wait, delivers what came back, and leaves the queue without a stream. */
void oa_gpu_stream_give_back(struct oa_queue *queue, oa_status of_wait);

/* Calls the vendor on the stream of a queue that has one and has not failed. */
#define OA_ON_STREAM(queue, operation, ...)                                                        \
    ((queue)->status = (queue)->device->gpu->vendor->operation(                                    \
         ((struct oa_gpu_stream *)(queue)->stream)->driver, __VA_ARGS__, &(queue)->complaint))

#endif
