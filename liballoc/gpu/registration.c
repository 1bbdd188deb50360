#include "gpu/registration.h"

#include <search.h>
#include <stdlib.h>

#include "heap/backend.h"
#include "heap/page_map.h"
#include "heap/region.h"

struct range {
    char *base;
    size_t size;
    void *addresses[OA_GPU_DRIVERS]; /* NULL where it is not registered */
};

/* A child never takes it, so it may be held across a fork. */
static oa_mutex lock = OA_MUTEX(OA_RANK_DRIVER);
static void *ranges;

bool oa_registration_is_wanted(void)
{
    for (int driver = 0; driver < OA_GPU_DRIVERS; driver++)
        if (oa_driver_gpu_in_use(driver))
            return true;
    return false;
}

/* Ranges that overlap are equal. */
static int compare(const void *first, const void *second)
{
    const struct range *a = first, *b = second;
    return ((uintptr_t)a->base >= (uintptr_t)b->base + b->size) -
           ((uintptr_t)b->base >= (uintptr_t)a->base + a->size);
}

static struct range *find(const void *address)
{
    struct range key = {.base = (char *)address, .size = 1};
    struct range **node = (struct range **)tfind(&key, &ranges, compare);
    return node ? *node : NULL;
}

static struct range *add(void *base, size_t size)
{
    struct range *range = malloc(sizeof *range);
    if (!range)
        return NULL;
    *range = (struct range){.base = base, .size = size};
    if (tsearch(range, &ranges, compare))
        return range;
    free(range);
    return NULL;
}

static void drop(struct range *range)
{
    for (int driver = 0; driver < OA_GPU_DRIVERS; driver++) {
        const struct oa_gpu *gpu = oa_driver_gpu_in_use(driver);
        if (range->addresses[driver])
            OA_GIVE_UP("cannot unregister pinned memory", gpu->operations->unregister_range, gpu,
                       range->base);
    }
    tdelete(range, &ranges, compare);
    free(range);
}

static void register_with(const struct oa_gpu *gpu, struct range *range)
{
    struct oa_complaint complaint;
    void *address = NULL;
    if (gpu->operations->register_range(gpu, range->base, range->size, &address, &complaint) ==
        OA_OK)
        range->addresses[gpu->driver] = address;
    else
        OA_WARN_ONCE(
            "cannot register %zu pinned bytes, so their copies are slower (said only once): %s",
            range->size, complaint.text);
}

/* It may be repeated, for a driver that came later or a range that has grown. */
static void attach(void *base, size_t size)
{
    if (!oa_registration_is_wanted())
        return;
    oa_lock(&lock);
    struct range *range = find(base);
    if (range && range->size != size) {
        drop(range);
        range = NULL;
    }
    if (!range)
        range = add(base, size);
    for (int driver = 0; range && driver < OA_GPU_DRIVERS; driver++) {
        const struct oa_gpu *gpu = oa_driver_gpu_in_use(driver);
        if (gpu && !range->addresses[driver])
            register_with(gpu, range);
    }
    oa_unlock(&lock);
}

static void detach(void *base)
{
    if (!oa_registration_is_wanted())
        return;
    oa_lock(&lock);
    struct range *range = find(base);
    if (range)
        drop(range);
    oa_unlock(&lock);
}

void oa_registration_follow(struct oa_provider *provider)
{
    static const struct oa_provider_hooks hooks = {.attach = attach, .detach = detach};
    provider->pinned = true;
    provider->hooks = &hooks;
}

/* An extent that is being committed is registered by its taker, who locks the page heap after this.
 */
static void attach_all_in(struct oa_region *region)
{
    const struct oa_provider *provider = region->page_heap->provider;
    oa_provider_attach(provider, OA_RANGE_REGION, region->base, region->size);
    for (const char *at = region->base; provider->pinned && at < region->base + region->size;) {
        const struct oa_extent *extent = oa_page_map_get(at);
        if (extent->state >= OA_EXTENT_BLOCK)
            oa_provider_attach(provider, OA_RANGE_EXTENT, extent->base, extent->size);
        at += extent->size;
    }
}

void oa_registration_catch_up(void)
{
    oa_page_heaps_visit_regions(attach_all_in);
}

void *oa_registered_address(enum oa_gpu_driver driver, const void *base, size_t size)
{
    if (!oa_registration_is_wanted())
        return NULL;
    char *address = NULL;
    oa_lock(&lock);
    const struct range *range = find(base);
    size_t offset = range ? (size_t)((const char *)base - range->base) : 0;
    if (range && range->addresses[driver] && size <= range->size - offset)
        address = (char *)range->addresses[driver] + offset;
    oa_unlock(&lock);
    return address;
}
