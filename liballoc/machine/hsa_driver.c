/* Finding AMD's GPUs and their pools. The runtime is never shut down: that is the safe order at
 * exit, and other users in the process count their own references. */
#include "machine/hsa_driver.h"

#include "base/bits.h"
#include "machine/driver.h"

enum { MOST_HOPS = 8 };

struct roster {
    struct oa_roster base;
    struct oa_hsa_calls calls;
    struct oa_hsa_gpu gpus[OA_MAX_GPUS];
};

/* ---- Pools ---- */

/* A walk over the pools of one agent after another, on behalf of GPU. */
struct search {
    struct oa_hsa_gpu *gpu;
    hsa_agent_t owner;
    uint64_t best[OA_GPU_MEMORIES]; /* the cost of each pool that is chosen so far */
};

/* Zero for a pool that cannot be allocated from. */
static uint32_t flags_of(const struct oa_hsa_calls *calls, hsa_amd_memory_pool_t pool)
{
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GROUP;
    bool allowed = false;
    uint32_t flags = 0;
    calls->hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    calls->hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
                                        &allowed);
    if (segment == HSA_AMD_SEGMENT_GLOBAL && allowed)
        calls->hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    return flags;
}

static uint64_t distance_to(const struct oa_hsa_gpu *gpu, hsa_amd_memory_pool_t pool)
{
    uint32_t hops = 0;
    hsa_amd_memory_pool_link_info_t links[MOST_HOPS] = {{0}};
    gpu->calls->hsa_amd_agent_memory_pool_get_info(
        gpu->agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &hops);
    if (hops > 0 && hops <= MOST_HOPS)
        gpu->calls->hsa_amd_agent_memory_pool_get_info(
            gpu->agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links);
    uint64_t distance = 0;
    for (size_t hop = 0; hop < MOST_HOPS; hop++)
        distance += links[hop].numa_distance;
    return distance;
}

static bool offer(struct search *search, enum oa_gpu_memory memory, hsa_amd_memory_pool_t pool,
                  uint64_t cost)
{
    struct oa_hsa_gpu *gpu = search->gpu;
    if (gpu->base.has[memory] && cost >= search->best[memory])
        return false;
    gpu->base.has[memory] = true;
    gpu->pools[memory] = pool;
    search->best[memory] = cost;
    return true;
}

static hsa_status_t consider_own_pool(hsa_amd_memory_pool_t pool, void *context)
{
    struct search *search = context;
    struct oa_hsa_gpu *gpu = search->gpu;
    if (!(flags_of(gpu->calls, pool) & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) ||
        !offer(search, OA_GPU_DEVICE, pool, 0))
        return HSA_STATUS_SUCCESS;
    return gpu->calls->hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE,
                                                    &gpu->base.memory_bytes);
}

/* The nearest CPU wins. Its pool for kernel arguments serves as managed memory only if it has no
 * other fine-grained one. */
static hsa_status_t consider_host_pool(hsa_amd_memory_pool_t pool, void *context)
{
    struct search *search = context;
    struct oa_hsa_gpu *gpu = search->gpu;
    uint32_t flags = flags_of(gpu->calls, pool);
    if (!(flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) || !oa_hsa_may_reach(gpu, pool))
        return HSA_STATUS_SUCCESS;
    bool takes_arguments = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
    uint64_t distance = distance_to(gpu, pool);
    offer(search, OA_GPU_MANAGED, pool, 2 * distance + takes_arguments);
    if (takes_arguments && offer(search, OA_GPU_PINNED, pool, distance))
        gpu->host = search->owner;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t consider_owner(hsa_agent_t agent, void *context)
{
    struct search *search = context;
    const struct oa_hsa_calls *calls = search->gpu->calls;
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    hsa_status_t result = calls->hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    search->owner = agent;
    if (type == HSA_DEVICE_TYPE_CPU)
        return calls->hsa_amd_agent_iterate_memory_pools(agent, consider_host_pool, search);
    if (agent.handle == search->gpu->agent.handle)
        return calls->hsa_amd_agent_iterate_memory_pools(agent, consider_own_pool, search);
    return result;
}

/* ---- GPUs ---- */

static hsa_status_t list_agent(hsa_agent_t agent, void *context)
{
    struct roster *roster = context;
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    hsa_status_t result = roster->calls.hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU && roster->base.count < OA_MAX_GPUS) {
        struct oa_hsa_gpu *gpu = &roster->gpus[roster->base.count];
        gpu->base.operations = &oa_hsa_operations;
        gpu->calls = &roster->calls;
        gpu->agent = agent;
        gpu->roster = &roster->base;
        roster->base.gpus[roster->base.count++] = &gpu->base;
    }
    return result;
}

static oa_status describe(struct oa_hsa_gpu *gpu, struct oa_complaint *complaint)
{
    /* The runtime writes up to 64 bytes of each name, and 21 of the UUID. */
    const struct {
        int key;
        char *text;
    } texts[] = {{HSA_AGENT_INFO_NAME, gpu->base.architecture},
                 {HSA_AMD_AGENT_INFO_PRODUCT_NAME, gpu->base.name},
                 {HSA_AMD_AGENT_INFO_UUID, gpu->base.uid}};
    for (size_t i = 0; i < OA_COUNT(texts); i++)
        if (OA_HSA_CALL(gpu, gpu->calls, complaint, hsa_agent_get_info, gpu->agent,
                        (hsa_agent_info_t)texts[i].key, texts[i].text) != OA_OK)
            return OA_DRIVER_ERROR;
    gpu->base.name[sizeof gpu->base.name - 1] = '\0';
    struct search search = {.gpu = gpu};
    return OA_HSA_CALL(gpu, gpu->calls, complaint, hsa_iterate_agents, consider_owner, &search);
}

static oa_status survey(struct oa_roster *self)
{
    struct roster *roster = (struct roster *)self;
    const struct oa_hsa_calls *calls = &roster->calls;
    struct oa_complaint *complaint = &self->absence;
    oa_status status =
        oa_calls_resolve(self->library, OA_HSA_CALLS(OA_CALL_NAME), &roster->calls, complaint);
    if (status == OA_OK)
        status = oa_hsa_check(calls, "hsa_init", calls->hsa_init(), complaint);
    if (status == OA_OK)
        status = oa_hsa_check(calls, "hsa_iterate_agents",
                              calls->hsa_iterate_agents(list_agent, roster), complaint);
    for (int ordinal = 0; status == OA_OK && ordinal < self->count; ordinal++)
        status = describe(&roster->gpus[ordinal], complaint);
    return status;
}

/* The runtime has no current GPU, and any will do to register memory for all. */
static int ordinal_of_program(void *library)
{
    __typeof__(hsa_system_get_info) *get_info = NULL;
    struct oa_complaint unused;
    uint16_t version;
    bool started = oa_calls_resolve(library, OA_CALL_NAME(hsa_system_get_info), (void *)&get_info,
                                    &unused) == OA_OK &&
                   get_info(HSA_SYSTEM_INFO_VERSION_MAJOR, &version) == HSA_STATUS_SUCCESS;
    return started ? 0 : -1;
}

const struct oa_driver oa_hsa_driver = {"libhsa-runtime64.so.1", sizeof(struct roster), survey,
                                        ordinal_of_program};
