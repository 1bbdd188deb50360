/* A device, behind one table of operations. Its memory is not among them: that comes from the
 * device's allocator. A back end knows nothing of mappings, and may be called from any thread. */
#ifndef OA_OFFLOAD_DEVICE_DEVICE_H
#define OA_OFFLOAD_DEVICE_DEVICE_H

#include <stdbool.h>

#include "base/message.h"
#include "offload/base/compiler.h"

struct oa_device {
    const struct oa_device_operations *operations;
    int number;  /* OpenMP's */
    int ordinal; /* among the devices of its back end */
    oa_allocator memory;
    char uid[48];
};

/* The work of one construct or routine, done in order. An operation may return before its work is
 * done, so both ends of a copy stay as they are until the queue is finished. An operation that
 * fails leaves its cause here, and oa_queue_finish reports it. */
struct oa_queue {
    const struct oa_device *device;
    void *stream; /* the back end's; NULL while nothing is under way */
    oa_status status;
    struct oa_complaint complaint;
};

enum oa_direction { OA_TO_DEVICE, OA_FROM_DEVICE, OA_BETWEEN_DEVICES };

struct oa_launch {
    void *kernel;
    const uintptr_t *arguments; /* the program's, without the launch environment before them */
    size_t argument_count;
    const struct oa_region_arguments *region; /* teams, threads and trip count */
};

struct oa_device_operations {
    /* Whether the back end's devices can run this image. */
    bool (*accepts)(const void *bytes, size_t size);

    /* How many devices there are. Asked once, when the first such image is registered. */
    int (*count)(void);

    /* Fills in `memory` and `uid`. */
    oa_status (*open)(struct oa_device *device, struct oa_complaint *complaint);

    /* Each load has globals of its own. BYTES need not outlive the call. These three are called
     * with no lock held, so they may enter the dynamic loader. */
    oa_status (*load)(const struct oa_device *device, const void *bytes, size_t size, void **image,
                      struct oa_complaint *complaint);
    void (*unload)(void *image);
    /* A kernel for `launch`, or the device address of a variable. NULL if the image has none. */
    void *(*find)(void *image, const char *name, bool is_kernel);

    /* OA_BETWEEN_DEVICES is for two devices of this back end, or within one. */
    void (*copy)(struct oa_queue *queue, void *to, const void *from, size_t size,
                 enum oa_direction direction);
    void (*fill)(struct oa_queue *queue, void *to, int byte, size_t size);
    void (*launch)(struct oa_queue *queue, const struct oa_launch *launch);
    /* Waits, and sets the stream to NULL. Called only on a queue that has one. */
    void (*wait)(struct oa_queue *queue);
};

extern const struct oa_device_operations oa_host_device_operations;

static inline void oa_queue_start(struct oa_queue *queue, const struct oa_device *device)
{
    queue->device = device;
    queue->stream = NULL;
    queue->status = OA_OK;
}

static inline void oa_queue_copy(struct oa_queue *queue, uintptr_t to, uintptr_t from, size_t size,
                                 enum oa_direction direction)
{
    queue->device->operations->copy(queue, (void *)to, (const void *)from, size, direction);
}

/* The queue can be used again afterwards. */
static inline oa_status oa_queue_finish(struct oa_queue *queue)
{
    if (queue->stream)
        queue->device->operations->wait(queue);
    return queue->status;
}

#endif
