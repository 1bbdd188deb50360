/* Host memory that the program asks to have pinned. device.h has the contracts. */
#ifndef OA_OFFLOAD_DEVICE_GPU_PINS_H
#define OA_OFFLOAD_DEVICE_GPU_PINS_H

#include "offload/device/device.h"

oa_status oa_gpu_pin(const struct oa_device *device, void *start, size_t size, void **address,
                     struct oa_complaint *complaint);
oa_status oa_gpu_unpin(const struct oa_device *device, void *start, struct oa_complaint *complaint);

#endif
