#include "provider/per_region.h"

#include "base/bits.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    struct oa_provider *inner = ((struct oa_per_region_provider *)self)->inner;
    oa_status status = inner->operations->map(inner, size, alignment, large, base);
    if (status != OA_OK)
        return status;
    status = inner->operations->commit(inner, *base, size, OA_FOR_BLOCK);
    if (status != OA_OK)
        inner->operations->unmap(inner, *base, size);
    return status;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    struct oa_provider *inner = ((struct oa_per_region_provider *)self)->inner;
    inner->operations->unmap(inner, base, size);
}

struct oa_provider *oa_per_region_wrap(struct oa_per_region_provider *record,
                                       struct oa_provider *inner)
{
    static const struct oa_provider_operations operations = {.map = map, .unmap = unmap};
    if (!inner->operations->commit || inner->spread)
        return inner;
    record->inner = inner;
    record->base =
        (struct oa_provider){.operations = &operations,
                             .page_size = inner->page_size,
                             .region_size = OA_MIB,
                             .scarce = true,
                             .keeps_regions = true,
                             .holds_links = inner->holds_links,
                             .fresh_from = SIZE_MAX,
                             .retain_limit = oa_min(inner->retain_limit, OA_KEPT_ON_HOST)};
    return &record->base;
}
