/* Host memory that a region uses through a pointer which nothing has mapped. */
#ifndef OA_OFFLOAD_CHECK_REACH_H
#define OA_OFFLOAD_CHECK_REACH_H

#include "offload/base/events.h"

/* Before the launch, with the shadows up to date. Each rehearsal gets TIME nanoseconds. */
void oa_reach_check(const struct oa_directive *region, const struct oa_launch *launch,
                    int64_t time);

#endif
