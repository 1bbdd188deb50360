/* Which GPUs the process has opened, and whether it may still use them. */
#ifndef OA_GPU_OPEN_H
#define OA_GPU_OPEN_H

#include "gpu/types.h"

oa_status oa_gpu_open(struct oa_gpu *gpu, struct oa_complaint *complaint);

/* The driver's first GPU to be opened, or NULL. Loads nothing. */
const struct oa_gpu *oa_driver_gpu_in_use(enum oa_gpu_driver driver);

/* A child cannot use the driver of the parent that forked it, and must not even free through it. */
void oa_gpus_after_fork(void);
bool oa_gpus_are_lost(void);

#define OA_GPUS_ARE_LOST "the process was forked after a driver was loaded"

/* For gpu.c. */
void oa_gpus_note_driver_loaded(void);
bool oa_gpus_are_inherited(void);

#endif
