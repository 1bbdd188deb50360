#include "heap/pinning.h"

#include "heap/page_map.h"
#include "heap/source.h"

/* An extent that is being committed is registered by its taker, who locks the store after this. */
static void register_region(struct oa_region *region)
{
    const struct oa_provider *provider = region->store->provider;
    oa_pinning_add_region(provider, region);
    for (const char *at = region->base; provider->pinned && at < region->base + region->size;) {
        const struct oa_extent *extent = oa_page_map_get(at);
        if (extent->state >= OA_EXTENT_BLOCK)
            oa_pinning_add_extent(provider, extent);
        at += extent->size;
    }
}

void oa_pinning_catch_up(void)
{
    oa_sources_visit_regions(register_region);
}
