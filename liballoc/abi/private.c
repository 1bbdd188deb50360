#include "abi/private.h"

#include "allocator/devices.h"
#include "allocator/handles.h"
#include "allocator/process.h"
#include "gpu/provider.h"
#include "gpu/registration.h"
#include "heap/page_heap.h"
#include "heap/region.h"

const struct oa_gpu *oa_private_gpu_at(enum oa_gpu_driver driver, int ordinal)
{
    oa_start();
    return oa_driver_gpu(driver, ordinal);
}

oa_status oa_private_gpu_open(enum oa_gpu_driver driver, int ordinal, const struct oa_gpu **gpu,
                              struct oa_complaint *complaint)
{
    oa_start();
    struct oa_gpu *found = oa_driver_gpu(driver, ordinal);
    *gpu = found;
    return found ? oa_gpu_start_using(found, complaint)
                 : oa_complain(complaint, OA_UNAVAILABLE, "%s", oa_driver_absence(driver));
}

bool oa_private_gpus_are_lost(void)
{
    return oa_gpus_are_lost();
}

void oa_private_set_device(int number, const struct oa_gpu *gpu)
{
    oa_device_set(number, gpu);
}

void *oa_private_gpu_address(const struct oa_gpu *gpu, const void *host, size_t size)
{
    struct oa_region region;
    if (!oa_region_find(host, 1, &region) ||
        size > (size_t)(region.base + region.size - (const char *)host))
        return NULL;
    const struct oa_provider *provider = region.page_heap->provider;
    if (provider->pinned)
        return oa_registered_address(gpu->driver, host, size);
    return provider->gpu && provider->gpu->driver == gpu->driver && !provider->unreachable
               ? (void *)host
               : NULL;
}

const struct oa_gpu *oa_private_gpu_of(const void *pointer, enum oa_gpu_memory *memory)
{
    struct oa_region region;
    if (!oa_region_find(pointer, 1, &region) || !region.page_heap->provider->gpu)
        return NULL;
    *memory = oa_gpu_provider(region.page_heap->provider)->memory;
    return region.page_heap->provider->gpu;
}

uint64_t oa_private_handles_edition(void)
{
    return oa_handles_edition();
}

size_t oa_private_handles_read(size_t *first, uint64_t since, struct oa_descriptor *descriptors)
{
    return oa_handles_read(first, since, descriptors);
}
