/* Memory pools, access grants and locked host memory. */
#include "runtime.h"

enum {
    KERNARG = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
    FINE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED,
    COARSE = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
    /* Every pool has a flag of some later release, so that a test for equality fails. */
    FUTURE_FLAG = 1 << 10,
    FIRST_POOL = 0x900100
};

/* A search that takes the first pool it meets gets a useless one. */
static const struct pool {
    bool is_of_gpu;
    hsa_amd_segment_t segment;
    uint32_t flags;
    enum stand_in_memory kind; /* PAGEABLE if nothing can be allocated in it */
} pools[] = {
    {false, HSA_AMD_SEGMENT_GLOBAL, FINE | KERNARG, STAND_IN_PAGEABLE},
    {false, HSA_AMD_SEGMENT_GLOBAL, FINE, STAND_IN_MANAGED},
    {false, HSA_AMD_SEGMENT_GLOBAL, FINE | KERNARG, STAND_IN_PINNED},
    {false, HSA_AMD_SEGMENT_GLOBAL, COARSE, STAND_IN_PINNED},
    {true, HSA_AMD_SEGMENT_GROUP, 0, STAND_IN_PAGEABLE},
    {true, HSA_AMD_SEGMENT_GLOBAL, COARSE, STAND_IN_PAGEABLE},
    {true, HSA_AMD_SEGMENT_GLOBAL, COARSE, STAND_IN_DEVICE},
};

static hsa_status_t find_pool(hsa_amd_memory_pool_t handle, const struct pool **pool, int *device)
{
    uint64_t number = handle.handle - FIRST_POOL;
    REQUIRE(number < (HOST + 1) * COUNT(pools), (hsa_status_t)HSA_STATUS_ERROR_INVALID_MEMORY_POOL,
            "%#lx is no pool", handle.handle);
    *pool = &pools[number % COUNT(pools)];
    *device = (int)(number / COUNT(pools));
    return HSA_STATUS_SUCCESS;
}

#define POOL_CALL(handle)                                                                          \
    STARTED_CALL();                                                                                \
    const struct pool *pool;                                                                       \
    int owner;                                                                                     \
    TRY(find_pool(handle, &pool, &owner))

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t memory_pool, void *data),
    void *data)
{
    int device;
    {
        STARTED_CALL();
        TRY(find_agent(agent, &device));
        REQUIRE_ARGUMENT(callback);
    }
    for (size_t i = 0; i < COUNT(pools); i++)
        if (pools[i].is_of_gpu == (device != HOST) &&
            (pools[i].kind != STAND_IN_MANAGED || settings.has_managed))
            TRY(callback((hsa_amd_memory_pool_t){FIRST_POOL + device * COUNT(pools) + i}, data));
    return HSA_STATUS_SUCCESS;
}

static size_t size_of(const struct pool *pool)
{
    if (pool->segment == HSA_AMD_SEGMENT_GROUP)
        return GROUP_SEGMENT_SIZE;
    return pool->is_of_gpu ? settings.memory : settings.host_memory;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value)
{
    POOL_CALL(memory_pool);
    REQUIRE_ARGUMENT(value);
    bool allocates = pool->kind != STAND_IN_PAGEABLE;
    if (attribute == HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS &&
        pool->segment != HSA_AMD_SEGMENT_GLOBAL)
        stop("only a pool of the global segment has global flags");
    switch (attribute) {
        // NOLINTBEGIN(bugprone-branch-clone): it is a table
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_SEGMENT, hsa_amd_segment_t, pool->segment);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, uint32_t, pool->flags | FUTURE_FLAG);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_SIZE, size_t, size_of(pool));
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, bool, allocates);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE, size_t,
               allocates ? settings.alignment : 0);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT, size_t,
               allocates ? settings.alignment : 0);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL, bool, !pool->is_of_gpu);
        ANSWER(HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE, size_t, allocates ? size_of(pool) : 0);
        // NOLINTEND(bugprone-branch-clone)
    default:
        stop("the stand-in has no answer for attribute %#x", attribute);
    }
}

/* As on a machine without a large BAR, the CPU never reaches a GPU's memory. */
static hsa_amd_memory_pool_access_t access_to(int device, int owner)
{
    if (device == owner)
        return HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT;
    if (owner == HOST || (device != HOST && settings.has_peer))
        return HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT;
    return HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent,
                                                hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value)
{
    POOL_CALL(memory_pool);
    int device;
    TRY(find_agent(agent, &device));
    REQUIRE_ARGUMENT(value);
    switch (attribute) {
        ANSWER(HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, hsa_amd_memory_pool_access_t,
               access_to(device, owner));
        ANSWER(HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, uint32_t,
               access_to(device, owner) == HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT);
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO:
        /* It is an array with a member for each hop. */
        if (access_to(device, owner) == HSA_AMD_MEMORY_POOL_ACCESS_DISALLOWED_BY_DEFAULT)
            *(hsa_amd_memory_pool_link_info_t *)value = (hsa_amd_memory_pool_link_info_t){
                .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE, .numa_distance = 20};
        return HSA_STATUS_SUCCESS;
    default:
        stop("the stand-in has no answer for attribute %#x", attribute);
    }
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **ptr)
{
    POOL_CALL(memory_pool);
    REQUIRE_ARGUMENT(ptr && size > 0 && flags == 0);
    REQUIRE(pool->kind != STAND_IN_PAGEABLE, HSA_STATUS_ERROR_INVALID_ALLOCATION,
            "the pool does not allow allocation");
    /* It is undefined after a failure. */
    *ptr = (void *)(uintptr_t)FIRST_POOL;
    if (size > size_of(pool))
        return HSA_STATUS_ERROR_INVALID_ALLOCATION;
    size = (size + settings.alignment - 1) & -settings.alignment;
    struct allocation *allocation = allocate(pool->kind, owner, size, RUNTIME);
    if (!allocation)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    allocation->tag = (int)pool->flags;
    *ptr = (void *)allocation->span.start;
    return HSA_STATUS_SUCCESS;
}

static struct allocation *allocated_as(const void *pointer)
{
    struct allocation *allocation = allocation_at((uintptr_t)pointer);
    if (!allocation || allocation->object.kind != MEMORY ||
        allocation->span.start != (uintptr_t)pointer)
        stop("%p was not allocated, or is freed already", pointer);
    return allocation;
}

hsa_status_t hsa_amd_memory_pool_free(void *ptr)
{
    STARTED_CALL();
    if (ptr)
        release(allocated_as(ptr));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t collect_access(const hsa_agent_t *agents, uint32_t count, int owner,
                                   unsigned *access)
{
    *access = bit(owner);
    for (uint32_t i = 0; i < count; i++) {
        int device;
        TRY(find_agent(agents[i], &device));
        REQUIRE(access_to(device, owner) != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED,
                HSA_STATUS_ERROR_INVALID_ARGUMENT, "agent %u of the list can never reach the pool",
                i);
        *access |= bit(device);
    }
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_agents_allow_access(uint32_t num_agents, const hsa_agent_t *agents,
                                         const uint32_t *flags, const void *ptr)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(num_agents > 0 && agents && !flags);
    struct allocation *allocation = allocated_as(ptr);
    unsigned access;
    TRY(collect_access(agents, num_agents, allocation->device, &access));
    allocation->access = access;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock(void *host_ptr, size_t size, hsa_agent_t *agents, int num_agent,
                                 void **agent_ptr)
{
    STARTED_CALL();
    REQUIRE_ARGUMENT(host_ptr && size > 0 && agent_ptr && (agents ? num_agent > 0 : !num_agent));
    unsigned access = EVERYONE;
    if (agents)
        TRY(collect_access(agents, num_agent, HOST, &access));
    struct allocation *lock = register_range((struct span){(uintptr_t)host_ptr, size}, RUNTIME);
    if (!lock)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    lock->access = access;
    lock->tag = COARSE;
    *agent_ptr = (void *)lock->span.start;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_unlock(void *host_ptr)
{
    STARTED_CALL();
    struct allocation *lock = NULL;
    for (struct allocation *each = oldest_object(REGISTRATION); each; each = newer_object(each))
        if (each->host == (uintptr_t)host_ptr)
            lock = each;
    if (!lock)
        stop("%p is not the host's address of locked memory", host_ptr);
    release(lock);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                  hsa_agent_t **accessible)
{
    hsa_agent_t agents[HOST + 1];
    uint32_t count = 0;
    {
        STARTED_CALL();
        REQUIRE_ARGUMENT(ptr && info && info->size >= sizeof *info);
        const struct allocation *it = allocation_known_as((uintptr_t)ptr);
        info->type = HSA_EXT_POINTER_TYPE_UNKNOWN;
        bool is_locked = it && it->kind == STAND_IN_REGISTERED;
        /* With SVM, a lock only sets attributes in the kernel, and the runtime keeps no record. */
        if (!it || (is_locked && settings.has_svm))
            return HSA_STATUS_SUCCESS;
        *info = (hsa_amd_pointer_info_t){
            .size = sizeof *info,
            .type = is_locked ? HSA_EXT_POINTER_TYPE_LOCKED : HSA_EXT_POINTER_TYPE_HSA,
            .agentBaseAddress = (void *)it->span.start,
            .hostBaseAddress = (void *)it->host,
            .sizeInBytes = it->span.size,
            .agentOwner = agent_of(it->device),
            .global_flags = it->tag,
        };
        for (int device = 0; device < settings.devices; device++)
            if (it->access & bit(device))
                agents[count++] = agent_of(device);
    }
    if (!alloc || !num_agents_accessible || !accessible)
        return HSA_STATUS_SUCCESS;
    *accessible = alloc(count * sizeof *agents);
    if (!*accessible)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    memcpy(*accessible, agents, count * sizeof *agents);
    *num_agents_accessible = count;
    return HSA_STATUS_SUCCESS;
}
