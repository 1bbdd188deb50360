#include "allocator/predefined.h"

#include "allocator/spaces.h"

const oa_allocator oa_null_allocator = OA_NULL_HANDLE;
const oa_allocator oa_default_mem_alloc = OA_DEFAULT_HANDLE;
const oa_allocator oa_large_cap_mem_alloc = 2;
const oa_allocator oa_const_mem_alloc = 3;
const oa_allocator oa_high_bw_mem_alloc = 4;
const oa_allocator oa_low_lat_mem_alloc = 5;
const oa_allocator oa_cgroup_mem_alloc = 6;
const oa_allocator oa_pteam_mem_alloc = 7;
const oa_allocator oa_thread_mem_alloc = 8;
const oa_allocator oa_pinned_mem_alloc = OA_GNU_PINNED_HANDLE;

/* The cgroup, pteam and thread allocators have no pool, so their access trait changes nothing. */
const struct oa_predefined oa_predefined_allocators[] = {
    {"omp_default_mem", "default", OA_DEFAULT_HANDLE, OA_SPACE_DEFAULT, true},
    {"omp_large_cap_mem", "large_cap", 2, OA_SPACE_LARGE_CAP, true},
    {"omp_const_mem", "const", 3, OA_SPACE_CONST, true},
    {"omp_high_bw_mem", "high_bw", 4, OA_SPACE_HIGH_BW, true},
    {"omp_low_lat_mem", "low_lat", 5, OA_SPACE_LOW_LAT, true},
    {"omp_cgroup_mem", "cgroup", 6, OA_SPACE_DEFAULT, true},
    {"omp_pteam_mem", "pteam", 7, OA_SPACE_DEFAULT, false},
    {"omp_thread_mem", "thread", 8, OA_SPACE_DEFAULT, false},
    {"llvm_omp_target_host_mem", "target_host", 100, OA_SPACE_TARGET_HOST, true},
    {"llvm_omp_target_shared_mem", "target_shared", 101, OA_SPACE_TARGET_SHARED, true},
    {"llvm_omp_target_device_mem", "target_device", 102, OA_SPACE_TARGET_DEVICE, true},
    {"ompx_gnu_pinned_mem", "pinned", OA_GNU_PINNED_HANDLE, OA_SPACE_DEFAULT, false},
    {"ompx_gnu_managed_mem", "managed", 201, OA_SPACE_GNU_MANAGED, true},
    {0},
};

const char *oa_predefined_stem(uint64_t handle)
{
    const struct oa_predefined *each = oa_predefined_allocators;
    while (each->stem && each->handle != handle)
        each++;
    return each->stem;
}

struct oa_descriptor oa_predefined_descriptor(const struct oa_predefined *predefined)
{
    struct oa_descriptor descriptor = oa_default_descriptor(predefined->space);
    descriptor.handle = predefined->handle;
    descriptor.pinned = predefined->handle == OA_GNU_PINNED_HANDLE;
    if (descriptor.pinned || predefined->handle == OA_DEFAULT_HANDLE)
        descriptor.fallback = OA_FALLBACK_NULL;
    return descriptor;
}
