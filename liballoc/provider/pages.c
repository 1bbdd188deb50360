/* Anonymous pages straight from the kernel. */
#include "machine/neighbourhood.h"
#include "provider/host.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    *base = large || alignment > self->page_size ? oa_map_pages(size, alignment)
                                                 : oa_neighbourhood_map(size);
    if (!*base)
        return OA_OUT_OF_MEMORY;
    /* Under "always", one small block would otherwise cost a whole huge page. */
    oa_advise_huge_pages(*base, size, large);
    return OA_OK;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    (void)self;
    oa_neighbourhood_unmap(base, size);
}

oa_status oa_pages_commit(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    (void)use;
    return oa_treatment_commit(&oa_host_provider(self)->treatment, base, size);
}

void oa_pages_decommit(struct oa_provider *self, void *base, size_t size)
{
    oa_treatment_decommit(&oa_host_provider(self)->treatment, base, size);
}

void oa_pages_open(struct oa_host_provider *provider)
{
    static const struct oa_provider_operations plain = {.map = map,
                                                        .unmap = unmap,
                                                        .decommit = oa_pages_decommit},
                                               treated = {.map = map,
                                                          .unmap = unmap,
                                                          .commit = oa_pages_commit,
                                                          .decommit = oa_pages_decommit};
    oa_treatment_describe(&provider->treatment, &provider->base);
    provider->base.operations = provider->base.scarce ? &treated : &plain;
}
