#include "abi/private.h"

#include "allocator/allocate.h"
#include "allocator/counters.h"
#include "allocator/devices.h"
#include "allocator/handles.h"
#include "allocator/notation.h"
#include "allocator/process.h"
#include "allocator/spaces.h"
#include "base/settings.h"
#include "gpu/provider.h"
#include "gpu/registration.h"
#include "heap/page_map.h"
#include "heap/region.h"

bool oa_private_owns(const void *block)
{
    return oa_page_map_get(block) != NULL;
}

bool oa_private_is_inside(void)
{
    return oa_locks_held > 0;
}

bool oa_private_malloc_settings(oa_allocator *allocator, size_t *min_size)
{
    const char *text = oa_setting_raw(OA_SETTING_MALLOC);
    struct oa_descriptor descriptor;
    struct oa_complaint complaint;
    oa_start();
    if (oa_text_from(text).length == 0)
        return false;
    if (oa_malloc_settings_from_text(text, oa_setting_raw(OA_SETTING_MALLOC_MIN_SIZE), &descriptor,
                                     min_size, &complaint) != OA_OK) {
        oa_warn("OMPALLOC_MALLOC: %s; the heap is not placed", complaint.text);
        return false;
    }
    if (descriptor.space == OA_SPACE_TARGET_DEVICE) {
        oa_warn("OMPALLOC_MALLOC: the CPU cannot reach a device's memory; the heap is not placed");
        return false;
    }
    *allocator = descriptor.handle;
    return *allocator != 0 || (oa_handle_create(&descriptor, NULL, allocator) == OA_OK &&
                               oa_allocator_set_name(*allocator, "malloc") == OA_OK);
}

void *oa_private_alloc(size_t alignment, size_t size, bool zeroed, oa_allocator allocator,
                       const void *caller)
{
    return zeroed ? oa_allocate_zeroed(alignment, 1, size, allocator, caller)
                  : oa_allocate_aligned(alignment, size, allocator, caller);
}

void *oa_private_realloc(void *block, size_t size, oa_allocator allocator, const void *caller)
{
    return oa_reallocate(block, size, allocator, 0, caller);
}

void oa_private_free(void *block, const void *caller)
{
    struct oa_slot slot = {0};
    if (oa_fast_free(block, &slot))
        return;
    if (slot.slab)
        oa_release_from_slot(block, 0, caller, slot);
    else
        oa_release_slowly(block, 0, caller);
}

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
