/* A GPU's copy of the allocators' descriptors, by which a handle made on the host works in a
 * kernel. devicertl/interface.h has the layout. */
#ifndef OA_OFFLOAD_DEVICE_GPU_MIRROR_H
#define OA_OFFLOAD_DEVICE_GPU_MIRROR_H

#include "devicertl/interface.h"
#include "offload/device/device.h"

#define OA_MIRROR_DIRECTORY_BYTES (OA_MIRROR_CHUNKS * sizeof(uint64_t))

struct oa_mirror {
    void *directory; /* in device memory, and all zeros at first */
    struct oa_mirror_chunk *chunks[OA_MIRROR_CHUNKS];
};

/* Copies the entries that have changed after edition SINCE, and waits. Callers take turns. */
oa_status oa_mirror_update(struct oa_mirror *mirror, uint64_t since, const struct oa_device *device,
                           struct oa_complaint *complaint);

#endif
