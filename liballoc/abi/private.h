/* What libomptarget needs from libompalloc.so beyond ompalloc.h. Private to the libraries of one
 * version. */
#ifndef OA_ABI_PRIVATE_H
#define OA_ABI_PRIVATE_H

#include <ompalloc.h>
#include <ompalloc/descriptor.h>
#include <stdbool.h>

#include "gpu/gpu.h"

/* A GPU below oa_gpu_count(DRIVER), which need not be open. */
OA_PUBLIC const struct oa_gpu *oa_private_gpu_at(enum oa_gpu_driver driver, int ordinal);

/* Opens a GPU below oa_gpu_count(DRIVER), for good. Prints nothing. */
OA_PUBLIC oa_status oa_private_gpu_open(enum oa_gpu_driver driver, int ordinal,
                                        const struct oa_gpu **gpu, struct oa_complaint *complaint);

/* True in a child that was forked after a driver was loaded, which must not call the driver. */
OA_PUBLIC bool oa_private_gpus_are_lost(void);

/* Says what OpenMP's device NUMBER is: a GPU, or NULL for one with ordinary memory. */
OA_PUBLIC void oa_private_set_device(int number, const struct oa_gpu *gpu);

/* The address that GPU's copies take for a range of host memory that ompalloc has pinned or had
 * from its driver, or NULL if the range is anything else. */
OA_PUBLIC void *oa_private_gpu_address(const struct oa_gpu *gpu, const void *host, size_t size);

/* The GPU whose space POINTER lies in, and which of its spaces. NULL for any other pointer. */
OA_PUBLIC const struct oa_gpu *oa_private_gpu_of(const void *pointer, enum oa_gpu_memory *memory);

/* For the GPUs' mirrors of the allocators: oa_handles_edition and oa_handles_read. */
OA_PUBLIC uint64_t oa_private_handles_edition(void);
OA_PUBLIC size_t oa_private_handles_read(size_t *first, uint64_t since,
                                         struct oa_descriptor *descriptors);

#endif
