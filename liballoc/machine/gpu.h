/* The GPUs, whatever their driver. A driver is loaded on first need and never unloaded, and a GPU
 * that was opened stays open, so every record here lasts as long as the process. */
#ifndef OA_MACHINE_GPU_H
#define OA_MACHINE_GPU_H

#include <ompalloc/gpu.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/message.h"

enum { OA_GPU_DRIVERS = 2, OA_GPU_MEMORIES = 3, OA_MAX_GPUS = 64 /* of one driver */ };

/* The first member of its driver's own record: see cuda_driver.h and hsa_driver.h. */
struct oa_gpu {
    const struct oa_gpu_operations *operations;
    void *library; /* for oa_calls_resolve */
    enum oa_gpu_driver driver;
    int ordinal;
    char name[64];
    char uid[48];          /* such as "GPU-" and its UUID */
    char architecture[64]; /* such as "sm_90" or "gfx90a" */
    size_t memory_bytes;
    bool has[OA_GPU_MEMORIES];
    atomic_bool is_open;
};

enum { OA_FIRST_GPU_SPACE = 512, OA_SPACES_PER_GPU = 4 };

static inline oa_space oa_space_of_gpu(const struct oa_gpu *gpu, enum oa_gpu_memory memory)
{
    oa_space index = (oa_space)gpu->driver * OA_MAX_GPUS + (oa_space)gpu->ordinal;
    return OA_FIRST_GPU_SPACE + index * OA_SPACES_PER_GPU + memory;
}

#endif
