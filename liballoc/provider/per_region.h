/* Another provider's pages, committed a region at a time. Pinned memory comes this way once a GPU
 * is in use, so that the driver is called for each region and not for each block. */
#ifndef OA_PROVIDER_PER_REGION_H
#define OA_PROVIDER_PER_REGION_H

#include "provider/provider.h"

struct oa_per_region_provider {
    struct oa_provider base;
    struct oa_provider *inner;
};

/* Gives INNER itself if it needs no wrapping, or cannot have it since each block's pages are placed
 * for that block. */
struct oa_provider *oa_per_region_wrap(struct oa_per_region_provider *record,
                                       struct oa_provider *inner);

#endif
