/* Memory that the caller owns. Unless it is to be pinned, it is never read or written here, so it
 * need not be memory that the CPU can reach. */
#include <sys/mman.h>

#include "base/bits.h"
#include "machine/system.h"
#include "provider/demand.h"
#include "provider/host.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    (void)alignment, (void)large;
    struct oa_host_provider *provider = oa_host_provider(self);
    *base = provider->buffer;
    return oa_demand_place_region(&provider->policy, *base, size, self->page_size);
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    if (oa_host_provider(self)->policy.pinned)
        munlock(base, size);
}

bool oa_buffer_open(struct oa_host_provider *provider, void *buffer, size_t size)
{
    static const struct oa_provider_operations operations = {.map = map, .unmap = unmap};
    size_t page = oa_page_size(), gap = oa_min(oa_gap_to_alignment(buffer, page), size);
    provider->buffer = (char *)buffer + gap;
    provider->base = oa_scarce_provider(&operations, (size - gap) / page * page);
    provider->base.single_region = true;
    return provider->base.region_size > 0;
}
