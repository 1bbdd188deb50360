/* Copying and filling a GPU's memory. device.h has the contracts. */
#ifndef OA_OFFLOAD_DEVICE_GPU_COPY_H
#define OA_OFFLOAD_DEVICE_GPU_COPY_H

#include "offload/device/device.h"

void oa_gpu_copy(struct oa_queue *queue, void *to, const void *from, size_t size,
                 enum oa_direction direction);
bool oa_gpu_copy_from_peer(struct oa_queue *queue, void *to, const struct oa_device *peer,
                           const void *from, size_t size);
void oa_gpu_fill(struct oa_queue *queue, void *to, int byte, size_t size);

/* A copy to the device that has read its source by the time it returns. */
void oa_gpu_send(struct oa_queue *queue, uintptr_t to, const void *from, size_t size);

#endif
