/* Pages from the kernel's hugetlb pool (vm.nr_hugepages). The heap carves them more finely than the
 * kernel can, so a region is placed and faulted in whole, and given back whole. */
#include <sys/mman.h>

#include "base/bits.h"
#include "machine/system.h"
#include "provider/demand.h"
#include "provider/host.h"

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    (void)large;
    size_t huge = oa_huge_page_size();
    size = oa_round_up(size, huge);
    /* Reserve the addresses first: aligning by over-mapping would draw on the pool. */
    *base = oa_map_pages(size, oa_max(alignment, huge));
    if (!*base)
        return OA_OUT_OF_MEMORY;
    void *place = *base;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | (int)oa_log2(huge) << MAP_HUGE_SHIFT;
    /* Not MAP_FIXED, which on failure may or may not have unmapped the reservation. */
    oa_unmap_pages(place, size);
    *base = mmap(place, size, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (*base == MAP_FAILED)
        return OA_SPACE_FULL;
    oa_status status =
        oa_gap_to_alignment(*base, alignment) == 0
            ? oa_demand_place_region(&oa_host_provider(self)->policy, *base, size, huge)
            : OA_OUT_OF_MEMORY;
    /* Under a cpuset the reservation is no promise, and a later touch would raise SIGBUS. */
    if (status == OA_OK)
        status = oa_populate(*base, size);
    if (status != OA_OK)
        oa_unmap_pages(*base, size);
    return status;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    (void)self;
    oa_unmap_pages(base, oa_round_up(size, oa_huge_page_size()));
}

void oa_huge_pages_open(struct oa_host_provider *provider)
{
    static const struct oa_provider_operations operations = {.map = map, .unmap = unmap};
    provider->base = oa_scarce_provider(&operations, oa_huge_page_size());
    provider->base.holds_links = true;
    provider->base.retain_limit = oa_huge_page_size();
}
