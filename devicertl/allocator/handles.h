/* From a handle to what a kernel needs to know of its allocator. */
#ifndef OA_DEVICERTL_ALLOCATOR_HANDLES_H
#define OA_DEVICERTL_ALLOCATOR_HANDLES_H

#include <ompalloc/trait_check.h>

#include "arch/arch.h"

struct oa_policy {
    uint64_t alignment, pool_size, fallback_allocator;
    oa_word *used; /* of the device's pool_size; NULL for a predefined allocator */
    uint8_t access, fallback;
    bool uses_team_pool, uses_global_pool;
};

/* False if it is no live allocator's. */
bool oa_policy_of(oa_allocator handle, struct oa_policy *policy);

/* For allocators that a kernel makes. The first gives OA_NULL_HANDLE, with a message. */
oa_allocator oa_device_handle_create(oa_space space, int trait_count,
                                     const struct oa_trait *traits);
void oa_handle_destroy(oa_allocator handle);

#endif
