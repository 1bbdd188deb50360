/* What a back end gives to gpu.c. */
#ifndef OA_GPU_DRIVER_H
#define OA_GPU_DRIVER_H

#include "gpu/types.h"

/* One look at a driver. It starts zeroed, and lies at the head of the back end's own record. */
struct oa_roster {
    void *library;
    int count;
    struct oa_gpu *gpus[OA_MAX_GPUS];
    struct oa_complaint absence; /* why the count is zero */
};

struct oa_driver {
    const char *file; /* NULL if the back end was left out of the build */
    size_t roster_size;

    /* Starts the driver and lists its GPUs, or fills in the absence. It may be called again. */
    oa_status (*survey)(struct oa_roster *roster);

    /* The ordinal of the GPU that the program uses through LIBRARY, or -1. Starts nothing. */
    int (*ordinal_of_program)(void *library);
};

extern const struct oa_driver oa_cuda_driver, oa_hsa_driver;

#endif
