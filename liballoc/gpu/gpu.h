/* The GPUs, whatever their driver. A driver is loaded on first need and never unloaded, and a GPU
 * that was opened stays open, so every record here lasts as long as the process. */
#ifndef OA_GPU_GPU_H
#define OA_GPU_GPU_H

#include "gpu/open.h"

/* Such as "cuda" and "device". */
const char *oa_gpu_driver_name(enum oa_gpu_driver driver);
const char *oa_gpu_memory_name(enum oa_gpu_memory memory);

/* These three load the driver, and so must be called with no lock held. */
int oa_driver_gpu_count(enum oa_gpu_driver driver);
const char *oa_driver_absence(enum oa_gpu_driver driver);
struct oa_gpu *oa_driver_gpu(enum oa_gpu_driver driver, int ordinal); /* NULL if there is none */

/* The GPU that the calling thread works with through a driver that the program itself has started,
 * or NULL. Loads and starts no driver, and in a forked child calls none. */
struct oa_gpu *oa_driver_gpu_of_program(enum oa_gpu_driver driver);

/* ---- Spaces ---- */

enum { OA_GPU_SPACES = OA_GPU_DRIVERS * OA_MAX_GPUS * OA_SPACES_PER_GPU };

static inline oa_space oa_space_of_gpu(const struct oa_gpu *gpu, enum oa_gpu_memory memory)
{
    oa_space index = (oa_space)gpu->driver * OA_MAX_GPUS + (oa_space)gpu->ordinal;
    return OA_FIRST_GPU_SPACE + index * OA_SPACES_PER_GPU + memory;
}

/* The reverse, or NULL. It loads nothing: no space is known before its driver is. */
struct oa_gpu *oa_gpu_of_space(oa_space space, enum oa_gpu_memory *memory);

/* Such as "cuda:0 device", or NULL. */
const char *oa_gpu_space_name(oa_space space);

#endif
