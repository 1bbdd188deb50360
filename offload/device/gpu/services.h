/* What ompalloc's device runtime gets from the host: the global pool, the mirror of the allocators
 * and the mailbox. All images on a GPU share them, and each is made when the first needs it. */
#ifndef OA_OFFLOAD_DEVICE_GPU_SERVICES_H
#define OA_OFFLOAD_DEVICE_GPU_SERVICES_H

#include "devicertl/interface.h"
#include "offload/device/gpu/gpu.h"

struct oa_services *oa_services_create(void);

/* Fills in the record for an image. */
oa_status oa_services_provide(struct oa_gpu_device *gpu, bool uses_pool,
                              struct oa_device_services *record, struct oa_complaint *complaint);

/* Before each launch of such an image: the GPU learns of the allocators that have come and gone. */
oa_status oa_services_update(struct oa_gpu_device *gpu, struct oa_complaint *complaint);

/* Prints what kernels have written, and after a failure also why one has stopped. */
void oa_services_print(struct oa_gpu_device *gpu, bool has_failed);

#endif
