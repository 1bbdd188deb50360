/* Finding AMD's GPUs and their pools. If there are any, the runtime is never shut down: that is the
 * safe order at exit, and other users in the process count their own references. */
#include "gpu/hsa_calls.h"

#include <errno.h>
#include <unistd.h>

#include "base/bits.h"
#include "gpu/driver.h"

enum { MOST_HOPS = 8 };

struct roster {
    struct oa_roster base;
    struct oa_hsa_calls calls;
    struct oa_hsa_gpu gpus[OA_MAX_GPUS];
};

/* A walk over agents and pools. After the first failure no further call is made. */
struct search {
    struct roster *roster;
    oa_status status;
    struct oa_hsa_gpu *gpu; /* whose pools are sought */
    hsa_agent_t owner;
    uint64_t best[OA_GPU_MEMORIES]; /* the cost of each pool that is chosen so far */
};

static void note(struct search *search, const char *call, hsa_status_t result)
{
    struct roster *roster = search->roster;
    if (search->status == OA_OK)
        search->status = oa_hsa_check(&roster->calls, call, result, &roster->base.absence);
}

#define ASK(function, ...)                                                                         \
    (search->status == OA_OK                                                                       \
         ? note(search, #function, search->roster->calls.function(__VA_ARGS__))                    \
         : (void)0)

/* ---- Pools ---- */

/* Zero for a pool that cannot be allocated from. */
static uint32_t flags_of(struct search *search, hsa_amd_memory_pool_t pool)
{
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GROUP;
    bool allowed = false;
    uint32_t flags = 0;
    ASK(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    ASK(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED,
        &allowed);
    if (segment == HSA_AMD_SEGMENT_GLOBAL && allowed)
        ASK(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags);
    return flags;
}

/* Whether the agent has access to POOL, or can be given it. */
static bool may_reach(struct search *search, hsa_agent_t agent, hsa_amd_memory_pool_t pool)
{
    hsa_amd_memory_pool_access_t access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
    ASK(hsa_amd_agent_memory_pool_get_info, agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS,
        &access);
    return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

static uint64_t distance_to(struct search *search, hsa_amd_memory_pool_t pool)
{
    uint32_t hops = 0;
    hsa_amd_memory_pool_link_info_t links[MOST_HOPS] = {{0}};
    ASK(hsa_amd_agent_memory_pool_get_info, search->gpu->agent, pool,
        HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &hops);
    if (hops > 0 && hops <= MOST_HOPS)
        ASK(hsa_amd_agent_memory_pool_get_info, search->gpu->agent, pool,
            HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links);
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
    if ((flags_of(search, pool) & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED) &&
        offer(search, OA_GPU_DEVICE, pool, 0))
        ASK(hsa_amd_memory_pool_get_info, pool, HSA_AMD_MEMORY_POOL_INFO_SIZE,
            &search->gpu->base.memory_bytes);
    return HSA_STATUS_SUCCESS;
}

/* The nearest CPU wins. Its pool for kernel arguments serves as managed memory only if it has no
 * other fine-grained one. */
static hsa_status_t consider_host_pool(hsa_amd_memory_pool_t pool, void *context)
{
    struct search *search = context;
    uint32_t flags = flags_of(search, pool);
    if (!(flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED) ||
        !may_reach(search, search->gpu->agent, pool))
        return HSA_STATUS_SUCCESS;
    bool takes_arguments = flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT;
    uint64_t distance = distance_to(search, pool);
    offer(search, OA_GPU_MANAGED, pool, 2 * distance + takes_arguments);
    if (takes_arguments && offer(search, OA_GPU_PINNED, pool, distance))
        search->gpu->host = search->owner;
    return HSA_STATUS_SUCCESS;
}

static hsa_device_type_t type_of(struct search *search, hsa_agent_t agent)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    ASK(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    return type;
}

static hsa_status_t consider_owner(hsa_agent_t agent, void *context)
{
    struct search *search = context;
    search->owner = agent;
    if (type_of(search, agent) == HSA_DEVICE_TYPE_CPU)
        ASK(hsa_amd_agent_iterate_memory_pools, agent, consider_host_pool, search);
    else if (agent.handle == search->gpu->agent.handle)
        ASK(hsa_amd_agent_iterate_memory_pools, agent, consider_own_pool, search);
    return HSA_STATUS_SUCCESS;
}

static void find_sharers(struct search *search, enum oa_gpu_memory memory)
{
    struct oa_hsa_gpu *gpu = search->gpu;
    for (int ordinal = 0; ordinal < search->roster->base.count; ordinal++) {
        const struct oa_hsa_gpu *each = &search->roster->gpus[ordinal];
        if (each == gpu || may_reach(search, each->agent, gpu->pools[memory]))
            gpu->sharers[memory] |= UINT64_C(1) << ordinal;
    }
}

/* ---- GPUs ---- */

static hsa_status_t list_agent(hsa_agent_t agent, void *context)
{
    struct search *search = context;
    struct roster *roster = search->roster;
    if (type_of(search, agent) == HSA_DEVICE_TYPE_GPU && roster->base.count < OA_MAX_GPUS) {
        struct oa_hsa_gpu *gpu = &roster->gpus[roster->base.count];
        gpu->base.operations = &oa_hsa_operations;
        gpu->calls = &roster->calls;
        gpu->agent = agent;
        gpu->roster = &roster->base;
        roster->base.gpus[roster->base.count++] = &gpu->base;
    }
    return HSA_STATUS_SUCCESS;
}

static void describe(struct search *search, struct oa_hsa_gpu *gpu)
{
    /* The runtime writes up to 64 bytes of each name, and 21 of the UUID. */
    const struct {
        int key;
        char *text;
    } texts[] = {{HSA_AGENT_INFO_NAME, gpu->base.architecture},
                 {HSA_AMD_AGENT_INFO_PRODUCT_NAME, gpu->base.name},
                 {HSA_AMD_AGENT_INFO_UUID, gpu->base.uid}};
    for (size_t i = 0; i < OA_COUNT(texts); i++)
        ASK(hsa_agent_get_info, gpu->agent, (hsa_agent_info_t)texts[i].key, texts[i].text);
    gpu->base.name[sizeof gpu->base.name - 1] = '\0';
    search->gpu = gpu;
    ASK(hsa_iterate_agents, consider_owner, search);
    for (int memory = 0; memory < OA_GPU_MEMORIES; memory++)
        if (gpu->base.has[memory])
            find_sharers(search, memory);
}

/* The runtime speaks at length of resources where the kernel's driver is missing or forbidden. */
static void add_cause(struct oa_complaint *absence)
{
    static const char device[] = "/dev/kfd";
    struct oa_complaint own = *absence;
    if (access(device, R_OK | W_OK) != 0)
        oa_complain(absence, OA_UNAVAILABLE, "%.*s (%s: %s)", (int)strcspn(own.text, "."), own.text,
                    device, strerror(errno));
}

static oa_status survey(struct oa_roster *self)
{
    struct roster *roster = (struct roster *)self;
    struct search *search = &(struct search){.roster = roster};
    search->status =
        oa_calls_resolve(self->library, OA_HSA_CALLS(OA_CALL_NAME), &roster->calls, &self->absence);
    if (search->status != OA_OK)
        return search->status;
    note(search, "hsa_init", roster->calls.hsa_init());
    if (search->status != OA_OK) {
        add_cause(&self->absence);
        return search->status;
    }
    ASK(hsa_iterate_agents, list_agent, search);
    for (int ordinal = 0; ordinal < self->count; ordinal++)
        describe(search, &roster->gpus[ordinal]);
    if (search->status != OA_OK || self->count == 0)
        roster->calls.hsa_shut_down();
    return search->status;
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
