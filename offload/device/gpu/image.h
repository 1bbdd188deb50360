/* An image on a GPU. device.h has the contracts of its operations. */
#ifndef OA_OFFLOAD_DEVICE_GPU_IMAGE_H
#define OA_OFFLOAD_DEVICE_GPU_IMAGE_H

#include "offload/device/device.h"

oa_status oa_gpu_image_load(const struct oa_device *device, const void *bytes, size_t size,
                            void **result, struct oa_complaint *complaint);
oa_status oa_gpu_image_find(void *loaded, const char *name, bool is_kernel, void **found,
                            struct oa_complaint *complaint);
oa_status oa_gpu_image_start(void *loaded, const struct oa_surroundings *surroundings,
                             struct oa_complaint *complaint);
void oa_gpu_image_stop(void *loaded);
void oa_gpu_image_unload(void *loaded);

#endif
