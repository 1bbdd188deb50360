/* A target region: map, launch, unmap. */
#ifndef OA_OFFLOAD_MAP_REGION_H
#define OA_OFFLOAD_MAP_REGION_H

#include "offload/image/targets.h"

/* The target is prepared. Ends the program if the region cannot run on it. */
void oa_region_run(struct oa_target *target, const struct oa_location *location, const void *marker,
                   const struct oa_region_arguments *region);

#endif
