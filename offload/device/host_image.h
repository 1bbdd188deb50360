/* A host device's images: shared objects, loaded from memory. device.h has the contracts. */
#ifndef OA_OFFLOAD_DEVICE_HOST_IMAGE_H
#define OA_OFFLOAD_DEVICE_HOST_IMAGE_H

#include "offload/device/device.h"

bool oa_host_image_fits(const void *bytes, size_t size);
oa_status oa_host_image_load(const struct oa_device *device, const void *bytes, size_t size,
                             void **result, struct oa_complaint *complaint);
void oa_host_image_unload(void *loaded);
oa_status oa_host_image_find(void *loaded, const char *name, bool is_kernel, void **found,
                             struct oa_complaint *complaint);

#endif
