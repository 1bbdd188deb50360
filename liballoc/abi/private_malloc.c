#include "abi/private_malloc.h"

#include "allocator/allocate.h"
#include "allocator/counters.h"
#include "allocator/handles.h"
#include "allocator/notation.h"
#include "allocator/plan.h"
#include "allocator/pointers.h"
#include "allocator/process.h"
#include "allocator/spaces.h"
#include "base/settings.h"
#include "heap/page_heap_list.h"
#include "heap/page_map.h"
#include "heap/region.h"
#include "observe/stats.h"

/* ---- Settings ---- */

static oa_status read_request(struct oa_malloc_settings *settings, struct oa_complaint *complaint)
{
    struct oa_descriptor descriptor;
    oa_status status = oa_malloc_settings_from_text(oa_setting_raw(OA_SETTING_MALLOC),
                                                    oa_setting_raw(OA_SETTING_MALLOC_MIN_SIZE),
                                                    &descriptor, &settings->min_size, complaint);
    if (status != OA_OK)
        return status;
    if (descriptor.space == OA_SPACE_TARGET_DEVICE)
        return oa_complain(complaint, OA_BAD_SPACE, "the CPU cannot reach a device's memory");
    if (descriptor.handle == 0 &&
        (oa_handle_create(&descriptor, NULL, &descriptor.handle) != OA_OK ||
         oa_allocator_set_name(descriptor.handle, "malloc") != OA_OK))
        return oa_complain(complaint, OA_OUT_OF_MEMORY, "there is no memory for the allocator");
    settings->allocator = descriptor.handle;
    return OA_OK;
}

void oa_private_malloc_settings(struct oa_malloc_settings *settings)
{
    struct oa_complaint complaint;
    oa_start();
    *settings =
        (struct oa_malloc_settings){.allocator = oa_default_mem_alloc,
                                    .default_memory = oa_handle_last_resort()->descriptor.handle,
                                    .is_requested = oa_setting_text(OA_SETTING_MALLOC).length > 0,
                                    .is_observed = oa_is_observing()};
    if (settings->is_requested && read_request(settings, &complaint) != OA_OK)
        oa_warn("OMPALLOC_MALLOC: %s; the heap is not placed", complaint.text);
    settings->is_requested |= oa_has_plan;
    if (oa_plan_covers(settings->allocator))
        settings->allocator = oa_unplanned_default;
}

/* One block from the allocator and from each of its fallbacks leaves nothing to be loaded later. */
void oa_private_malloc_prepare(struct oa_malloc_settings *settings)
{
    for (oa_allocator allocator = settings->allocator; allocator != oa_null_allocator;) {
        const struct oa_descriptor *traits = &oa_handle_find(allocator)->descriptor;
        /* The spaces that a setting can name from this number on are all a GPU's. */
        settings->calls_drivers |= traits->pinned || traits->space >= OA_SPACE_TARGET_HOST;
        oa_free(oa_alloc(1, allocator));
        allocator = traits->fallback == OA_FALLBACK_ALLOCATOR ? traits->fallback_allocator
                                                              : oa_null_allocator;
    }
    if (oa_plan_load()) {
        settings->min_size = oa_plan_take_over_malloc(settings->allocator, settings->min_size);
        settings->allocator = OA_PLANNED_MALLOC;
        settings->is_observed = true;
    }
}

void oa_private_retain_all(void)
{
    oa_start();
    oa_retention_fix_limit(SIZE_MAX);
}

struct oa_malloc_usage oa_private_usage(void)
{
    size_t cached = oa_threads_cached_bytes();
    struct oa_page_heap_totals totals = oa_page_heaps_totals();
    return (struct oa_malloc_usage){.in_slabs = totals.taken - totals.large_bytes,
                                    .live_in_slabs = totals.lent - oa_min(cached, totals.lent),
                                    .retained = totals.retained,
                                    .in_large_blocks = totals.large_bytes,
                                    .large_blocks = totals.large_count};
}

/* ---- Blocks ---- */

bool oa_private_holds_locks(void)
{
    return oa_holds_locks();
}

bool oa_private_owns(const void *block)
{
    return oa_page_map_get(block) != NULL;
}

bool oa_private_manages(const void *pointer)
{
    struct oa_region region;
    return oa_region_find(pointer, 1, &region);
}

size_t oa_private_usable_size(const void *block)
{
    struct oa_block found;
    return oa_block_at(block, &found) ? oa_observed_size(&found) : 0;
}

void *oa_private_alloc(size_t size, size_t alignment, bool zeroed, oa_allocator allocator,
                       const void *caller)
{
    if (size > OA_BLOCK_MAX || alignment > OA_MAX_ALIGNMENT)
        return NULL;
    return zeroed ? oa_allocate_zeroed_slowly(alignment, 1, size, allocator, caller)
                  : oa_allocate_slowly(size, allocator, caller, alignment);
}

void *oa_private_realloc(void *block, size_t size, oa_allocator allocator, const void *caller)
{
    return size > OA_BLOCK_MAX ? NULL : oa_reallocate_slowly(block, size, allocator, 0, caller);
}

void oa_private_free(void *block, const void *caller)
{
    oa_release_slowly(block, 0, caller);
}

void oa_private_alias_malloc(oa_allocator allocator, size_t most)
{
    oa_bound_alias(OA_ALIAS_MALLOC, allocator, most);
}
