#include "allocator/lifecycle.h"

#include <inttypes.h>

#include "allocator/backends.h"
#include "allocator/observed.h"
#include "allocator/placement.h"
#include "allocator/predefined.h"
#include "allocator/process.h"
#include "allocator/spaces.h"
#include "allocator/task.h"
#include "gpu/stream_cache.h"
#include "heap/block.h"
#include "heap/region.h"
#include "machine/openmp.h"

static oa_status describe(oa_space space, size_t trait_count, const struct oa_trait *traits,
                          struct oa_descriptor *descriptor, struct oa_complaint *complaint)
{
    oa_start();
    bool is_space = oa_space_check(&space);
    *descriptor = oa_default_descriptor(space);
    if (!is_space)
        return oa_complain(complaint, OA_BAD_SPACE, "%" PRIu64 " is not a memory space", space);
    oa_status status = oa_traits_apply(descriptor, trait_count, traits, complaint);
    if (status == OA_OK && descriptor->fallback == OA_FALLBACK_ALLOCATOR &&
        !oa_handle_find(descriptor->fallback_allocator))
        return oa_complain(complaint, OA_BAD_TRAIT, "fb_data %#" PRIx64 " is not a live allocator",
                           descriptor->fallback_allocator);
    return status;
}

static oa_status enter(const struct oa_descriptor *descriptor, struct oa_placement *placement,
                       const char *backing, const void *caller, uint64_t *handle,
                       struct oa_complaint *complaint)
{
    oa_status status = oa_handle_create(descriptor, placement, handle);
    struct oa_allocator *allocator = status == OA_OK ? oa_handle_find(*handle) : NULL;
    if (allocator) {
        allocator->backing = backing;
        allocator->creator = caller;
    }
    if (status == OA_TOO_MANY)
        return oa_complain(complaint, status, "at most %d can exist at once", OA_MAX_ALLOCATORS);
    return status == OA_OK ? OA_OK : oa_complain(complaint, status, "%s", oa_status_text(status));
}

oa_status oa_allocator_create(oa_space space, size_t trait_count, const struct oa_trait *traits,
                              const void *caller, uint64_t *handle, struct oa_complaint *complaint)
{
    struct oa_descriptor descriptor;
    *handle = OA_NULL_HANDLE;
    oa_status status = describe(space, trait_count, traits, &descriptor, complaint);
    return status == OA_OK ? enter(&descriptor, NULL, NULL, caller, handle, complaint) : status;
}

static oa_status open_buffer(struct oa_host_provider *provider, void *buffer, size_t size,
                             struct oa_complaint *complaint)
{
    struct oa_region region;
    if (!buffer || (uintptr_t)buffer > OA_BLOCK_MAX - size)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "%p is no buffer of %zu bytes", buffer,
                           size);
    if (!oa_buffer_open(provider, buffer, size))
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "the buffer of %zu bytes at %p holds no whole page", size, buffer);
    if (oa_region_find(provider->buffer, provider->base.region_size, &region) ||
        oa_backends_use_buffer(provider->buffer, provider->base.region_size))
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "the buffer at %p overlaps memory that ompalloc already manages",
                           buffer);
    return OA_OK;
}

oa_status oa_allocator_create_over(const char *path, void *buffer, size_t size, size_t trait_count,
                                   const struct oa_trait *traits, const void *caller,
                                   uint64_t *handle, struct oa_complaint *complaint)
{
    struct oa_descriptor descriptor;
    *handle = OA_NULL_HANDLE;
    oa_status status = describe(OA_SPACE_DEFAULT, trait_count, traits, &descriptor, complaint);
    if (status != OA_OK)
        return status;
    if (descriptor.partition != OA_PARTITION_ENVIRONMENT)
        return oa_complain(complaint, OA_BAD_TRAIT, "a file or buffer cannot have a partition");
    if (size == 0 || size > OA_BLOCK_MAX)
        return oa_complain(complaint, OA_BAD_ARGUMENT, "the size cannot be %zu", size);
    struct oa_host_provider provider = {.policy.pinned = descriptor.pinned};
    if (!path)
        status = open_buffer(&provider, buffer, size, complaint);
    else if (oa_forced_provider() != OA_PROVIDER_MEMKIND ||
             !oa_memkind_open_file(&provider, path, size))
        status = oa_file_open(&provider, path, size, complaint);
    if (status != OA_OK)
        return status;
    struct oa_placement *placement = oa_placement_create(&provider, path != NULL);
    status = placement ? enter(&descriptor, placement, path ? "file" : "buffer", caller, handle,
                               complaint)
                       : oa_complain(complaint, OA_OUT_OF_MEMORY, "out of memory");
    if (status != OA_OK)
        oa_placement_release(placement);
    return status;
}

static oa_status refuse_handle(uint64_t handle, const char *action)
{
    /* A runtime's own handles are addresses. */
    bool foreign = handle >> OA_HANDLE_BITS != 0;
    const char *winner = foreign ? oa_runtime_bypass() : NULL;
    if (winner)
        return oa_refuse(OA_BAD_ALLOCATOR,
                         "%s: allocator %#" PRIx64 " was not made by ompalloc, which is bypassed: "
                         "omp_init_allocator comes from %s. Put -lompalloc before that library on "
                         "the link line, or use 'ompalloc run'",
                         action, handle, winner);
    return oa_refuse(OA_BAD_ALLOCATOR, "%s: allocator %#" PRIx64 " %s", action, handle,
                     foreign ? "was not made by ompalloc" : "was destroyed, or never made");
}

struct oa_allocator *oa_allocator_require(uint64_t handle, const char *action)
{
    oa_start();
    struct oa_allocator *allocator = oa_handle_find(handle);
    if (!allocator)
        refuse_handle(handle, action);
    return allocator;
}

oa_status oa_allocator_destroy(uint64_t handle, const void *caller)
{
    oa_start();
    if (handle == OA_NULL_HANDLE)
        return OA_OK;
    if (handle < OA_FIRST_USER_INDEX && oa_handle_find(handle))
        return oa_refuse(OA_BAD_ALLOCATOR, "cannot destroy: allocator %" PRIu64 " is predefined",
                         handle);
    if (!oa_stream_cache_drain(handle))
        return oa_refuse(OA_DRIVER_ERROR,
                         "cannot destroy: a stream may still use blocks of allocator %#" PRIx64,
                         handle);
    struct oa_allocator *allocator = oa_handle_revoke(handle);
    if (!allocator)
        return refuse_handle(handle, "cannot destroy");
    oa_allocator_close(allocator, caller);
    oa_pools_destroy(&allocator->pools);
    /* Acquire: see where fallback.c stores it. */
    oa_placement_release(atomic_load_explicit(&allocator->placement, memory_order_acquire));
    oa_handle_recycle(allocator);
    return OA_OK;
}

oa_status oa_allocator_set_default(uint64_t handle)
{
    /* As both runtimes do. */
    if (handle == OA_NULL_HANDLE)
        handle = OA_DEFAULT_HANDLE;
    if (!oa_allocator_require(handle, "cannot set the default"))
        return OA_BAD_ALLOCATOR;
    oa_set_task_default(handle);
    return OA_OK;
}

uint64_t oa_allocator_get_default(void)
{
    oa_start();
    uint64_t common = oa_default_if_common();
    return common != OA_NULL_HANDLE ? common : oa_task_default();
}
