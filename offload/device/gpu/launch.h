/* Kernels, and launching them. */
#ifndef OA_OFFLOAD_DEVICE_GPU_LAUNCH_H
#define OA_OFFLOAD_DEVICE_GPU_LAUNCH_H

#include "devicertl/interface.h"
#include "offload/device/gpu/vendor.h"

/* The driver is asked for a kernel at its first launch, since a large program uses few of its
 * kernels, and CUDA loads each one only then. */
struct oa_gpu_kernel {
    struct oa_gpu_kernel *next; /* of its image */
    struct oa_gpu_image *image;
    atomic_bool is_known; /* the two after it are then constant */
    struct oa_gpu_code code;
    struct oa_kernel_environment environment;
    char name[];
};

void oa_gpu_launch(struct oa_queue *queue, const struct oa_launch *launch);

/* Launches a kernel that has no arguments, on one thread. */
void oa_gpu_launch_alone(struct oa_queue *queue, const struct oa_gpu_image *image,
                         const char *name);

#endif
