/* `nowait` regions that leave their thread free while the kernel runs. */
#ifndef OA_OFFLOAD_ABI_NOWAIT_H
#define OA_OFFLOAD_ABI_NOWAIT_H

#include "offload/image/targets.h"

/* False, with nothing done, if the caller has to run the region itself and wait. */
bool oa_nowait_run(struct oa_target *target, const struct oa_location *location, const void *marker,
                   const struct oa_region_arguments *region);

#endif
