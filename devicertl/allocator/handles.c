/* The host's allocators are in its mirror. One that a kernel makes has the same record in the
 * global pool, and its address for a handle. */
#include "allocator/handles.h"

#include "base/message.h"
#include "base/numbers.h"
#include "base/services.h"
#include "memory/pool.h"

_Static_assert(OA_TARGET_HOST_HANDLE == OA_SPACE_TARGET_HOST &&
                   OA_TARGET_SHARED_HANDLE == OA_SPACE_TARGET_SHARED,
               "LLVM gives these allocators their spaces' numbers");

#define DEFINE_HANDLE(name, value)                                                                 \
    const oa_allocator omp_##name = value;                                                         \
    const oa_allocator oa_##name = value

DEFINE_HANDLE(null_allocator, OA_NULL_HANDLE);
DEFINE_HANDLE(default_mem_alloc, OA_DEFAULT_HANDLE);
DEFINE_HANDLE(large_cap_mem_alloc, OA_LARGE_CAP_HANDLE);
DEFINE_HANDLE(const_mem_alloc, OA_CONST_HANDLE);
DEFINE_HANDLE(high_bw_mem_alloc, OA_HIGH_BW_HANDLE);
DEFINE_HANDLE(low_lat_mem_alloc, OA_LOW_LAT_HANDLE);
DEFINE_HANDLE(cgroup_mem_alloc, OA_CGROUP_HANDLE);
DEFINE_HANDLE(pteam_mem_alloc, OA_PTEAM_HANDLE);
DEFINE_HANDLE(thread_mem_alloc, OA_THREAD_HANDLE);

_Static_assert(sizeof omp_null_allocator == 8 && sizeof(void *) == 8 &&
                   sizeof(struct oa_trait) == 16,
               "handles and traits are as on the host");

static struct oa_mirrored_allocator *record_of(oa_allocator handle)
{
    struct oa_mirrored_allocator *record = NULL;
    if (handle >> OA_HANDLE_BITS) {
        if (oa_pool_covers((void *)handle) && oa_pool_size_of((void *)handle) >= sizeof *record)
            record = (struct oa_mirrored_allocator *)handle;
    } else if (oa_services.mirror) {
        uint32_t index = handle & oa_low_bits(OA_HANDLE_INDEX_BITS);
        record = ((struct oa_mirrored_allocator **)oa_services.mirror)[index / OA_MIRROR_CHUNK];
        record = record ? record + index % OA_MIRROR_CHUNK : NULL;
    }
    return record && record->descriptor.handle == handle ? record : NULL;
}

static bool is_for_the_host(oa_space space)
{
    bool is_gpus_own = oa_space_is_of_one_gpu(space) ? space % OA_SPACES_PER_GPU == OA_GPU_DEVICE
                                                     : space == OA_SPACE_TARGET_DEVICE;
    if (!oa_space_is_for_gpus(space) || is_gpus_own)
        return false;
    OA_WARN_ONCE("a kernel cannot allocate memory that the host can reach (space %lu), so the "
                 "fallback decides",
                 space, 0);
    return true;
}

_Static_assert(OA_FIRST_GPU_SPACE % OA_SPACES_PER_GPU == 0, "a space's remainder is its memory");

static bool predefined_policy(oa_allocator handle, struct oa_policy *policy)
{
    *policy = (struct oa_policy){.alignment = OA_LEAST_ALIGNMENT, .fallback = OA_FALLBACK_NULL};
    if (handle >= OA_LOW_LAT_HANDLE && handle <= OA_THREAD_HANDLE)
        policy->uses_team_pool = true;
    else if (handle <= OA_HIGH_BW_HANDLE || handle == OA_TARGET_DEVICE_HANDLE ||
             handle == OA_GNU_PINNED_HANDLE)
        policy->uses_global_pool = true;
    else if (handle == OA_TARGET_HOST_HANDLE || handle == OA_TARGET_SHARED_HANDLE)
        is_for_the_host(handle);
    else if (handle == OA_GNU_MANAGED_HANDLE)
        is_for_the_host(OA_SPACE_GNU_MANAGED);
    else
        return false;
    if (!policy->uses_global_pool)
        policy->fallback = OA_FALLBACK_DEFAULT_MEM;
    return handle != OA_NULL_HANDLE;
}

OA_OUTLINE bool oa_policy_of(oa_allocator handle, struct oa_policy *policy)
{
    if (handle < OA_FIRST_USER_INDEX)
        return predefined_policy(handle, policy);
    struct oa_mirrored_allocator *record = record_of(handle);
    if (!record)
        return false;
    const struct oa_descriptor *descriptor = &record->descriptor;
    bool is_near = descriptor->space == OA_SPACE_LOW_LAT || descriptor->space == OA_SPACE_CGROUP;
    bool is_possible = !is_for_the_host(descriptor->space);
    *policy = (struct oa_policy){.alignment = oa_greater(descriptor->alignment, OA_LEAST_ALIGNMENT),
                                 .pool_size = descriptor->pool_size,
                                 .fallback_allocator = descriptor->fallback_allocator,
                                 .used = &record->used,
                                 .access = descriptor->access,
                                 .fallback = descriptor->fallback,
                                 .uses_team_pool = is_possible &&
                                                   (is_near || descriptor->access != OA_ACCESS_ALL),
                                 .uses_global_pool = is_possible && !is_near};
    return true;
}

static bool is_a_space(oa_space space)
{
    return space <= OA_SPACE_CGROUP || space == OA_SPACE_NEW_DEFAULT || oa_space_is_for_gpus(space);
}

static bool describe(struct oa_descriptor *descriptor, int count, const struct oa_trait *traits)
{
    struct oa_trait culprit = {0};
    struct oa_policy unused;
    if (count < 0 || (count > 0 && !traits)) {
        OA_WARN_ONCE("omp_init_allocator: there are no %ld traits at %#lx", count,
                     (uintptr_t)traits);
        return false;
    }
    enum oa_trait_fault fault = oa_traits_check(descriptor, count, traits, &culprit);
    if (fault == OA_UNKNOWN_KEY)
        OA_WARN_ONCE("omp_init_allocator: %ld is not a trait key", culprit.key, 0);
    else if (fault == OA_KEY_GIVEN_TWICE)
        OA_WARN_ONCE("omp_init_allocator: trait %ld is given twice, with different values",
                     culprit.key, 0);
    else if (fault == OA_BAD_VALUE)
        OA_WARN_ONCE("omp_init_allocator: trait %ld cannot be %lu", culprit.key, culprit.value);
    else if (fault == OA_NO_FB_DATA)
        OA_WARN_ONCE("omp_init_allocator: allocator_fb needs fb_data", 0, 0);
    else if (descriptor->fallback_allocator &&
             !oa_policy_of(descriptor->fallback_allocator, &unused))
        OA_WARN_ONCE("omp_init_allocator: fb_data %#lx is not an allocator",
                     descriptor->fallback_allocator, 0);
    else
        return true;
    return false;
}

oa_allocator oa_device_handle_create(oa_space space, int trait_count, const struct oa_trait *traits)
{
    struct oa_descriptor descriptor = oa_default_descriptor(space);
    if (!is_a_space(space)) {
        OA_WARN_ONCE("omp_init_allocator: %lu is not a memory space of a kernel", space, 0);
        return OA_NULL_HANDLE;
    }
    if (!describe(&descriptor, trait_count, traits))
        return OA_NULL_HANDLE;
    struct oa_mirrored_allocator *record = oa_pool_allocate(sizeof *record, OA_LEAST_ALIGNMENT);
    if (!record) {
        OA_WARN_ONCE("omp_init_allocator: the kernels' heap has no room; raise "
                     "OMPALLOC_DEVICE_HEAP",
                     0, 0);
        return OA_NULL_HANDLE;
    }
    descriptor.handle = (uintptr_t)record;
    *record = (struct oa_mirrored_allocator){.descriptor = descriptor};
    return descriptor.handle;
}

void oa_handle_destroy(oa_allocator handle)
{
    if (handle < OA_FIRST_USER_INDEX)
        return;
    struct oa_mirrored_allocator *record = handle >> OA_HANDLE_BITS ? record_of(handle) : NULL;
    if (!record) {
        OA_WARN_ONCE("omp_destroy_allocator: %#lx is not an allocator that a kernel made", handle,
                     0);
        return;
    }
    record->descriptor.handle = OA_NULL_HANDLE;
    oa_pool_free(record);
}
