/* What a region reads of the device's memory that it should not. */
#ifndef OA_OFFLOAD_CHECK_REGION_H
#define OA_OFFLOAD_CHECK_REGION_H

#include "offload/base/events.h"

/* The shadows are up to date. Arms the traps, with so many single steps. */
void oa_region_check_begin(const struct oa_directive *region, const void *kernel, size_t steps);

/* The traps are disarmed by now. */
void oa_region_check_end(const struct oa_directive *region);

#endif
