/* A target region: map, launch, unmap. The target is prepared, and a region that cannot run on it
 * ends the program. */
#ifndef OA_OFFLOAD_MAP_REGION_H
#define OA_OFFLOAD_MAP_REGION_H

#include "offload/image/targets.h"

void oa_region_run(struct oa_target *target, const struct oa_location *location, const void *marker,
                   const struct oa_region_arguments *region);

/* A region on a GPU that no thread waits for. It holds its mappings, but none of their locks. */
struct oa_flight;

/* Returns when the copies to the device are done and the kernel is queued. */
struct oa_flight *oa_region_start(struct oa_target *target, const struct oa_location *location,
                                  const void *marker, const struct oa_region_arguments *region);

/* If the kernel has ended, this ends the region, frees the flight and gives true. Any thread may
 * ask, one at a time. */
bool oa_region_poll(struct oa_flight *flight);

#endif
