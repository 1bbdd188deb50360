/* A GPU as an offload device, whatever its vendor. */
#ifndef OA_OFFLOAD_DEVICE_GPU_GPU_H
#define OA_OFFLOAD_DEVICE_GPU_GPU_H

#include <pthread.h>

#include "offload/device/gpu/vendor.h"

/* It lasts as long as the process, as do its streams: other threads may use them during exit. */
struct oa_gpu_device {
    const struct oa_device *device;
    const struct oa_gpu_vendor *vendor;
    const struct oa_gpu *gpu;
    oa_allocator staging_memory;

    /* Guards starting, and the idle streams. No other lock of the runtime is taken under it. */
    pthread_mutex_t lock;
    struct oa_gpu_stream *idle_streams;

    /* The two after it are constant once it is set. */
    atomic_bool has_started;
    void *context;
    struct oa_gpu_limits limits;

    struct oa_services *services;
};

int oa_gpu_device_count(enum oa_gpu_driver driver, struct oa_complaint *why_none);
bool oa_gpu_device_reaches(const struct oa_device *device, const void *block);

/* Whatever calls the driver comes here first. The first time, that makes the GPU's context. */
oa_status oa_gpu_device_start(struct oa_gpu_device *gpu, struct oa_complaint *complaint);

/* A block for oa_free from one of the GPU's allocators. PURPOSE is for the complaint. */
oa_status oa_gpu_allocate(oa_allocator allocator, size_t size, const char *purpose, void **block,
                          struct oa_complaint *complaint);

/* The two reasons for which an image does not fit. Both return zero. */
int oa_gpu_refuse_architecture(const struct oa_gpu *gpu, const char *of_image, const char *own,
                               struct oa_complaint *why_not);
int oa_gpu_refuse_sharing(const struct oa_gpu *gpu, const char *remedy,
                          struct oa_complaint *why_not);

#endif
