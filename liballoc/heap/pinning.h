/* Keeping pinned memory registered with the drivers of the GPUs in use.
 *
 * A driver wants a copy to lie within one registered range, and a range to be unregistered whole
 * before any of its pages go. So the unit is the region where its pages all come and go together,
 * and otherwise the extent that is in use. The inline functions need the store's lock. */
#ifndef OA_HEAP_PINNING_H
#define OA_HEAP_PINNING_H

#include "heap/extent.h"
#include "heap/region.h"
#include "machine/registration.h"

static inline void oa_pinning_add_region(const struct oa_provider *provider,
                                         const struct oa_region *region)
{
    if (provider->pinned && !provider->operations->decommit)
        oa_register(region->base, region->size);
}

static inline void oa_pinning_remove_region(const struct oa_provider *provider,
                                            const struct oa_region *region)
{
    if (provider->pinned && !provider->operations->decommit)
        oa_unregister(region->base);
}

static inline void oa_pinning_add_extent(const struct oa_provider *provider,
                                         const struct oa_extent *extent)
{
    if (provider->pinned && provider->operations->decommit)
        oa_register(extent->base, extent->size);
}

static inline void oa_pinning_remove_extent(const struct oa_provider *provider,
                                            const struct oa_extent *extent)
{
    if (provider->pinned && provider->operations->decommit)
        oa_unregister(extent->base);
}

/* Registers what was pinned before a driver came into use. */
void oa_pinning_catch_up(void);

#endif
