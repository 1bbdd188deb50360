/* An image as the driver has loaded it: what both starting it and launching its kernels need. */
#ifndef OA_OFFLOAD_DEVICE_GPU_MODULE_H
#define OA_OFFLOAD_DEVICE_GPU_MODULE_H

#include "offload/device/gpu/gpu.h"
#include "offload/device/gpu/symbols.h"

struct oa_gpu_image {
    struct oa_gpu_device *gpu;
    void *module;
    struct oa_gpu_symbols symbols;
    struct oa_gpu_kernel *kernels;
    void *indirect_table; /* in device memory */
    bool has_our_runtime;
    pthread_mutex_t lock; /* held while a kernel is looked up */
};

/* Reads up to SIZE bytes of a variable, and gives zeros for the rest. *RANGE is empty if the image
 * has no such variable. */
oa_status oa_gpu_image_read(const struct oa_gpu_image *image, const char *name, void *value,
                            size_t size, struct oa_range *range, struct oa_complaint *complaint);

#endif
