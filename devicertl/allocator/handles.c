/* The host's allocators are in its mirror. One that a kernel makes has the same record in the
 * global pool, and its address for a handle. */
#include "allocator/handles.h"

#include "base/message.h"
#include "base/numbers.h"
#include "base/services.h"
#include "memory/pool.h"

enum { CGROUP_SPACE = 5, NEW_DEFAULT_SPACE = 99, ACCESS_ALL_OF_6_0 = 19 };

/* These numbers are both handles and spaces. */
enum { TARGET_HOST = 100, TARGET_SHARED = 101, TARGET_DEVICE = 102 };
enum { GNU_MANAGED_SPACE = 200, GNU_PINNED_HANDLE = 200, GNU_MANAGED_HANDLE = 201 };

#define DEFINE_HANDLE(name, value)                                                                 \
    const oa_allocator omp_##name = value;                                                         \
    const oa_allocator oa_##name = value

DEFINE_HANDLE(null_allocator, OA_NULL_HANDLE);
DEFINE_HANDLE(default_mem_alloc, OA_DEFAULT_HANDLE);
DEFINE_HANDLE(large_cap_mem_alloc, 2);
DEFINE_HANDLE(const_mem_alloc, 3);
DEFINE_HANDLE(high_bw_mem_alloc, OA_HIGH_BW_HANDLE);
DEFINE_HANDLE(low_lat_mem_alloc, OA_LOW_LAT_HANDLE);
DEFINE_HANDLE(cgroup_mem_alloc, 6);
DEFINE_HANDLE(pteam_mem_alloc, 7);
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
    if (space != TARGET_HOST && space != TARGET_SHARED && space != GNU_MANAGED_SPACE)
        return false;
    OA_WARN_ONCE("a kernel cannot allocate memory that the host can reach (space %lu), so the "
                 "fallback decides",
                 space, 0);
    return true;
}

static bool predefined_policy(oa_allocator handle, struct oa_policy *policy)
{
    *policy = (struct oa_policy){.alignment = OA_LEAST_ALIGNMENT, .fallback = OA_FALLBACK_NULL};
    if (handle >= OA_LOW_LAT_HANDLE && handle <= OA_THREAD_HANDLE)
        policy->uses_team_pool = true;
    else if (handle <= OA_HIGH_BW_HANDLE || handle == TARGET_DEVICE || handle == GNU_PINNED_HANDLE)
        policy->uses_global_pool = true;
    else if (!is_for_the_host(handle == GNU_MANAGED_HANDLE ? GNU_MANAGED_SPACE : handle))
        return false;
    if (!policy->uses_global_pool)
        policy->fallback = OA_FALLBACK_DEFAULT_MEM;
    return handle != OA_NULL_HANDLE;
}

bool oa_policy_of(oa_allocator handle, struct oa_policy *policy)
{
    if (handle < OA_FIRST_USER_INDEX)
        return predefined_policy(handle, policy);
    struct oa_mirrored_allocator *record = record_of(handle);
    if (!record)
        return false;
    const struct oa_descriptor *descriptor = &record->descriptor;
    bool is_near = descriptor->space == OA_SPACE_LOW_LAT || descriptor->space == CGROUP_SPACE;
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

static bool is_between(uint64_t value, uint64_t least, uint64_t most)
{
    return value >= least && value <= most;
}

static bool apply_trait(struct oa_descriptor *descriptor, int key, uint64_t value)
{
    struct oa_policy unused;
    switch (key) {
    case OA_TRAIT_SYNC_HINT:
        return is_between(value, OA_SYNC_CONTENDED, OA_SYNC_PRIVATE);
    case OA_TRAIT_ALIGNMENT:
        descriptor->alignment = value;
        return oa_count_bits(value) == 1 && value <= OA_LARGEST_ALIGNMENT;
    case OA_TRAIT_ACCESS:
        descriptor->access = value == ACCESS_ALL_OF_6_0 ? OA_ACCESS_ALL : value;
        return value == ACCESS_ALL_OF_6_0 || is_between(value, OA_ACCESS_ALL, OA_ACCESS_CGROUP);
    case OA_TRAIT_POOL_SIZE:
        descriptor->pool_size = value;
        return value > 0;
    case OA_TRAIT_FALLBACK:
        descriptor->fallback = value;
        return is_between(value, OA_FALLBACK_DEFAULT_MEM, OA_FALLBACK_ALLOCATOR);
    case OA_TRAIT_FB_DATA:
        descriptor->fallback_allocator = value;
        return oa_policy_of(value, &unused);
    case OA_TRAIT_PINNED:
        return value <= 1;
    case OA_TRAIT_PARTITION:
        return is_between(value, OA_PARTITION_ENVIRONMENT, OA_PARTITION_INTERLEAVED);
    case OA_TRAIT_PART_SIZE:
        return value > 0;
    default:
        return false;
    }
}

oa_allocator oa_handle_create(oa_space space, int trait_count, const struct oa_trait *traits)
{
    struct oa_descriptor descriptor = {
        .space = space, .access = OA_ACCESS_ALL, .fallback = OA_FALLBACK_DEFAULT_MEM};
    if (space > CGROUP_SPACE && !is_between(space, NEW_DEFAULT_SPACE, TARGET_DEVICE)) {
        OA_WARN_ONCE("omp_init_allocator: %lu is not a memory space of a kernel", space, 0);
        return OA_NULL_HANDLE;
    }
    for (int i = 0; i < trait_count; i++) {
        if (traits[i].value == OA_TRAIT_DEFAULT ||
            apply_trait(&descriptor, traits[i].key, traits[i].value))
            continue;
        OA_WARN_ONCE("omp_init_allocator: trait %ld cannot be %lu", traits[i].key, traits[i].value);
        return OA_NULL_HANDLE;
    }
    if (descriptor.fallback == OA_FALLBACK_ALLOCATOR && !descriptor.fallback_allocator) {
        OA_WARN_ONCE("omp_init_allocator: allocator_fb needs fb_data", 0, 0);
        return OA_NULL_HANDLE;
    }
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
