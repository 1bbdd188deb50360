/* A device, behind one table of operations. Its memory is not among them: that comes from the
 * device's allocator. A back end knows nothing of mappings, and may be called from any thread. */
#ifndef OA_OFFLOAD_DEVICE_DEVICE_H
#define OA_OFFLOAD_DEVICE_DEVICE_H

#include <stdbool.h>

#include "base/message.h"
#include "offload/base/compiler.h"

enum { OA_MAX_DEVICES = 64, OA_FIT_UNKNOWN = -1 };

#define OA_NO_GPU_AFTER_FORK                                                                       \
    "a forked child cannot use a GPU: the driver's state stays with the parent"

struct oa_device {
    const struct oa_device_operations *operations;
    int number;  /* OpenMP's */
    int ordinal; /* among the devices of its back end */
    oa_allocator memory;
    oa_allocator host_memory, shared_memory; /* for llvm_omp_target_alloc_host and _shared */
    struct oa_gpu_device *gpu;               /* NULL if the device's memory is the CPU's */
    char uid[48];
    const char *kind; /* such as "sm_90" */
};

/* The work of one construct or routine, done in order. An operation may return before its work is
 * done, so both ends of a copy stay as they are until the queue is finished, and host memory that
 * one copy writes is no source for another. An operation that fails leaves its cause here, and
 * oa_queue_finish reports it. */
struct oa_queue {
    const struct oa_device *device;
    void *stream; /* the back end's; NULL while nothing is under way */
    oa_status status;
    uint32_t granted_teams; /* of the latest launch; zero where the kernel decides for itself */
    struct oa_complaint complaint;
};

enum oa_direction { OA_TO_DEVICE, OA_FROM_DEVICE, OA_WITHIN_DEVICE };

struct oa_launch {
    void *kernel;
    /* The program's, without the launch environment before them. They need not outlive the call. */
    const uintptr_t *arguments;
    size_t argument_count;
    const struct oa_region_arguments *region; /* teams, threads and trip count */
};

/* An image, as a binary offers it. */
struct oa_offer {
    const void *bytes;
    size_t size;
    bool shares_memory; /* the binary requires unified_shared_memory */
};

/* A function that is `declare target indirect`. */
struct oa_function_pair {
    uint64_t host, device;
};

/* What an image's code may ask about the rest of the program. */
struct oa_surroundings {
    int device_count;
    const struct oa_function_pair *functions; /* by host address, ascending */
    size_t function_count;
};

/* What an interop object shows of a GPU's driver. The numbers and the types are those of OpenMP's
 * "Additional Definitions". */
struct oa_driver_view {
    int runtime, vendor;
    const char *runtime_name, *vendor_name;
    struct oa_driver_handle {
        const char *type; /* NULL if the driver has no such thing */
        void *value;
        bool is_number;
    } device, context, stream;
    void *record; /* the back end's */
};

struct oa_device_operations {
    /* Whether the image is of the back end's kind. */
    bool (*accepts)(const void *bytes, size_t size);

    /* How many devices there are, or why there is none. The first call may load a driver, and is
     * made with no lock held. */
    int (*count)(struct oa_complaint *why_none);

    /* How well an accepted image suits a device, which need not be open: the more the better. Zero,
     * with the reason, if the device cannot run it, and OA_FIT_UNKNOWN if the driver has failed. */
    int (*fit)(int ordinal, const struct oa_offer *offer, struct oa_complaint *why_not);

    /* Fills in the members after `ordinal`. It is quick: a device starts when it is first used. */
    oa_status (*open)(struct oa_device *device, struct oa_complaint *complaint);

    /* Its CPUs or multiprocessors, or zero if it fails to start. */
    int (*count_processors)(const struct oa_device *device);

    /* Whether a GPU's kernels can use this block of ompalloc's at this very address. */
    bool (*reaches)(const struct oa_device *device, const void *block);

    /* Only a GPU has these. A range within one that is pinned counts as another pin of that. */
    oa_status (*pin)(const struct oa_device *device, void *start, size_t size, void **address,
                     struct oa_complaint *complaint);
    oa_status (*unpin)(const struct oa_device *device, void *start, struct oa_complaint *complaint);

    /* Only a GPU has these too: a stream for the program's own calls of the driver. */
    oa_status (*open_view)(const struct oa_device *device, struct oa_driver_view *view,
                           struct oa_complaint *complaint);
    oa_status (*wait_for_view)(void *record, struct oa_complaint *complaint);
    oa_status (*close_view)(void *record, struct oa_complaint *complaint);

    /* Each load has globals of its own. BYTES need not outlive the call. These five are called
     * with no lock held, so they may enter the dynamic loader. */
    oa_status (*load)(const struct oa_device *device, const void *bytes, size_t size, void **image,
                      struct oa_complaint *complaint);
    /* A kernel for `launch`, or the device address of a variable. NULL if the image has none. */
    oa_status (*find)(void *image, const char *name, bool is_kernel, void **found,
                      struct oa_complaint *complaint);
    /* They run the constructors and the destructors, and are NULL where `load` and `unload` do. */
    oa_status (*start)(void *image, const struct oa_surroundings *surroundings,
                       struct oa_complaint *complaint);
    void (*stop)(void *image);
    void (*unload)(void *image);

    void (*copy)(struct oa_queue *queue, void *to, const void *from, size_t size,
                 enum oa_direction direction);
    /* From another GPU of this back end. False, with nothing done, if there is no direct way. */
    bool (*copy_from_peer)(struct oa_queue *queue, void *to, const struct oa_device *peer,
                           const void *from, size_t size);
    /* Only a GPU has it. */
    void (*fill)(struct oa_queue *queue, void *to, int byte, size_t size);
    void (*launch)(struct oa_queue *queue, const struct oa_launch *launch);
    /* Whether `wait` would return at once. Called only on a queue that has a stream. */
    bool (*is_done)(struct oa_queue *queue);
    /* Waits, and sets the stream to NULL. Called only on a queue that has one. */
    void (*wait)(struct oa_queue *queue);
};

/* One that was left out of the build accepts no image. */
extern const struct oa_device_operations oa_cuda_device_operations, oa_hsa_device_operations,
    oa_host_device_operations;

static inline void oa_queue_start(struct oa_queue *queue, const struct oa_device *device)
{
    queue->device = device;
    queue->stream = NULL;
    queue->status = OA_OK;
    queue->granted_teams = 0;
}

static inline void oa_queue_copy(struct oa_queue *queue, uintptr_t to, uintptr_t from, size_t size,
                                 enum oa_direction direction)
{
    queue->device->operations->copy(queue, (void *)to, (const void *)from, size, direction);
}

static inline bool oa_queue_is_done(struct oa_queue *queue)
{
    return !queue->stream || queue->device->operations->is_done(queue);
}

/* The queue can be used again afterwards. */
static inline oa_status oa_queue_finish(struct oa_queue *queue)
{
    if (queue->stream)
        queue->device->operations->wait(queue);
    return queue->status;
}

/* Finishes the queue, and hands on the cause if it has failed. */
static inline oa_status oa_queue_conclude(struct oa_queue *queue, struct oa_complaint *complaint)
{
    if (oa_queue_finish(queue) != OA_OK)
        *complaint = queue->complaint;
    return queue->status;
}

#endif
