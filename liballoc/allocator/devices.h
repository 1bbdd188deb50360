/* From a space to a GPU's memory. A GPU's own spaces name it. LLVM's three spaces for offloading
 * and GCC's managed space stand for memory of whichever device is the calling task's default.
 *
 * These functions may load a driver, and so must be called with no lock held. */
#ifndef OA_ALLOCATOR_DEVICES_H
#define OA_ALLOCATOR_DEVICES_H

#include <ompalloc/descriptor.h>

#include "gpu/gpu.h"
#include "heap/backend.h"

/* ---- OpenMP's device numbers ---- */

/* For ompalloc's libomptarget, which numbers its devices from 0 on. Under any other runtime, the
 * numbers are taken to count NVIDIA's GPUs and then AMD's. */
void oa_device_set(int number, const struct oa_gpu *gpu);

/* Also the host's number. */
int oa_device_count(void);

/* NULL for a device with ordinary memory. NUMBER is below the count. */
const struct oa_gpu *oa_device_gpu(int number);

/* ---- Memory ---- */

/* Opens the GPU, and has pinned memory registered with its driver from then on. */
oa_status oa_gpu_start_using(struct oa_gpu *gpu, struct oa_complaint *complaint);

/* The same for a GPU that the program uses without ompalloc. Quick when there is none. */
void oa_gpus_notice_program(void);

/* The backend that serves an allocator now, or NULL if that is not a GPU's and its placement
 * decides. *DEVICE is zero if the answer holds for good, and otherwise tells one device from
 * another. */
oa_status oa_device_backend(const struct oa_descriptor *traits, struct oa_backend **backend,
                            int *device);

/* In a forked child, once no lock is held. */
void oa_devices_after_fork(void);

#endif
