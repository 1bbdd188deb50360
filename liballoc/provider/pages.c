/* Anonymous pages straight from the kernel. */
#include "base/bits.h"
#include "machine/neighbourhood.h"
#include "provider/host.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    enum oa_huge_page_use use = oa_huge_page_use();
    bool all_huge = use == OA_HUGE_PAGES_ALWAYS && (large || !self->scarce);
    if (all_huge && size >= oa_huge_page_size())
        alignment = oa_max(alignment, oa_huge_page_size());
    *base = large || alignment > self->page_size ? oa_map_pages(size, alignment)
                                                 : oa_neighbourhood_map(size);
    if (!*base)
        return OA_OUT_OF_MEMORY;
    if (self->spread)
        return OA_OK;
    /* Where the system uses huge pages unasked, one small block would otherwise cost a whole one.
     * Large lazy blocks get what the system gives to malloc's, until the heap knows better. */
    if (use == OA_HUGE_PAGES_NEVER || (!large && !all_huge))
        oa_advise_huge_pages(*base, size, false);
    else if (all_huge || self->resident)
        oa_advise_huge_pages(*base, size, true);
    return OA_OK;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    (void)self;
    oa_neighbourhood_unmap(base, size);
}

void oa_pages_open(struct oa_host_provider *provider)
{
    oa_anonymous_open(provider, &(struct oa_provider_operations){.map = map, .unmap = unmap});
    provider->base.anonymous = true;
}
