/* The operations of device.h that are the same for every vendor. */
#ifndef OA_OFFLOAD_DEVICE_GPU_OPERATIONS_H
#define OA_OFFLOAD_DEVICE_GPU_OPERATIONS_H

#include "offload/device/gpu/copy.h"
#include "offload/device/gpu/image.h"
#include "offload/device/gpu/launch.h"
#include "offload/device/gpu/pins.h"
#include "offload/device/gpu/stream.h"

oa_status oa_gpu_device_open(struct oa_device *device, enum oa_gpu_driver driver,
                             const struct oa_gpu_vendor *vendor, struct oa_complaint *complaint);
int oa_gpu_count_processors(const struct oa_device *device);
void oa_gpu_wait(struct oa_queue *queue);

#define OA_GPU_OPERATIONS                                                                          \
    .reaches = oa_gpu_device_reaches, .load = oa_gpu_image_load, .find = oa_gpu_image_find,        \
    .start = oa_gpu_image_start, .stop = oa_gpu_image_stop, .unload = oa_gpu_image_unload,         \
    .copy = oa_gpu_copy, .copy_from_peer = oa_gpu_copy_from_peer, .fill = oa_gpu_fill,             \
    .launch = oa_gpu_launch, .count_processors = oa_gpu_count_processors,                          \
    .is_done = oa_gpu_stream_is_done, .wait = oa_gpu_wait, .pin = oa_gpu_pin,                      \
    .unpin = oa_gpu_unpin

#endif
