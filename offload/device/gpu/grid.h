/* How many teams and threads a region gets. */
#ifndef OA_OFFLOAD_DEVICE_GPU_GRID_H
#define OA_OFFLOAD_DEVICE_GPU_GRID_H

#include "devicertl/interface.h"
#include "offload/device/gpu/vendor.h"

/* An ompx_bare kernel has no environment, which shows as mode 0, and gets exactly what it asks. */
oa_status oa_grid_choose(const struct oa_gpu_limits *limits, const struct oa_gpu_code *code,
                         const struct oa_kernel_environment *environment,
                         const struct oa_region_arguments *region, struct oa_grid *grid,
                         struct oa_complaint *complaint);

#endif
