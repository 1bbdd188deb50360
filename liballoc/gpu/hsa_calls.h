/* A GPU of the HSA runtime, for the code that calls the runtime itself. */
#ifndef OA_GPU_HSA_CALLS_H
#define OA_GPU_HSA_CALLS_H

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "gpu/calls.h"
#include "gpu/types.h"

/* clang-format off */
#define OA_HSA_CALLS(each)                                                                         \
    each(hsa_init) each(hsa_shut_down) each(hsa_status_string)                                     \
    each(hsa_iterate_agents) each(hsa_agent_get_info)                                              \
    each(hsa_amd_agent_iterate_memory_pools) each(hsa_amd_memory_pool_get_info)                    \
    each(hsa_amd_agent_memory_pool_get_info)                                                       \
    each(hsa_amd_memory_pool_allocate) each(hsa_amd_memory_pool_free)                              \
    each(hsa_amd_agents_allow_access) each(hsa_amd_memory_lock) each(hsa_amd_memory_unlock)        \
    each(hsa_amd_memory_async_copy) each(hsa_amd_memory_fill)                                      \
    each(hsa_signal_create) each(hsa_signal_destroy) each(hsa_signal_store_screlease)              \
    each(hsa_signal_load_scacquire) each(hsa_signal_wait_scacquire)                                \
    each(hsa_queue_add_write_index_relaxed) each(hsa_queue_load_read_index_scacquire)
/* clang-format on */

struct oa_hsa_calls {
    OA_HSA_CALLS(OA_CALL_MEMBER)
};

/* Every GPU that may be given access to a pool has it, to all that ompalloc takes from the pool. */
struct oa_hsa_gpu {
    struct oa_gpu base;
    const struct oa_hsa_calls *calls;
    hsa_agent_t agent;
    hsa_agent_t host;                             /* the CPU that owns the host's pools below */
    hsa_amd_memory_pool_t pools[OA_GPU_MEMORIES]; /* OA_GPU_PINNED's is fit for kernel arguments */
    uint64_t sharers[OA_GPU_MEMORIES];            /* a bit for each GPU that may reach the pool */
    const struct oa_roster *roster;               /* all of the runtime's GPUs */
};

extern const struct oa_gpu_operations oa_hsa_operations;

static inline const struct oa_hsa_gpu *oa_hsa_gpu(const struct oa_gpu *gpu)
{
    return (const struct oa_hsa_gpu *)gpu;
}

/* The agent to name for one end of a copy. The runtime goes by that and not by the address: only
 * with the CPU at the host's end does the copy get a copy engine, and leave the compute units free.
 */
static inline hsa_agent_t oa_hsa_agent_at(const struct oa_hsa_gpu *gpu, bool is_on_host)
{
    return is_on_host ? gpu->host : gpu->agent;
}

/* Turns the RESULT of CALL into a status, and a failure into a complaint in the runtime's words. */
static inline oa_status oa_hsa_check(const struct oa_hsa_calls *calls, const char *call,
                                     hsa_status_t result, struct oa_complaint *complaint)
{
    if (result == HSA_STATUS_SUCCESS || result == HSA_STATUS_INFO_BREAK)
        return OA_OK;
    const char *text = NULL;
    calls->hsa_status_string(result, &text);
    bool is_full = result == HSA_STATUS_ERROR_OUT_OF_RESOURCES ||
                   result == HSA_STATUS_ERROR_INVALID_ALLOCATION;
    oa_status status = is_full ? OA_SPACE_FULL : OA_DRIVER_ERROR;
    oa_complain(complaint, status, "%s (%#x): %s", call, result,
                text ? text : "the runtime has no text for this");
    return status;
}

/* Calls FUNCTION of any TABLE, and checks the result. */
#define OA_HSA_CALL(gpu, table, complaint, function, ...)                                          \
    oa_hsa_check((gpu)->calls, #function, (table)->function(__VA_ARGS__), complaint)

/* Waits until a signal that started at 1 is done, and gives its value: negative after a failure. */
static inline hsa_signal_value_t oa_hsa_wait(const struct oa_hsa_calls *calls, hsa_signal_t signal)
{
    hsa_signal_value_t value;
    do
        value = calls->hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                                 HSA_WAIT_STATE_BLOCKED);
    while (value >= 1);
    return value;
}

#endif
