/* An omp_interop_t that is not omp_interop_none. */
#ifndef OA_OFFLOAD_ABI_INTEROP_H
#define OA_OFFLOAD_ABI_INTEROP_H

#include <stdatomic.h>

#include "offload/device/device.h"

struct oa_interop {
    const struct oa_device *device;
    struct oa_driver_view view;
    atomic_uint holders; /* the program until `destroy`, and each task that waits for the stream */
};

#endif
