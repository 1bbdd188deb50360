#include <err.h>
#include <hsa/hsa_ext_amd.h>

#include "driver.h"

#define CALL(function, ...) check(#function, function(__VA_ARGS__))

static hsa_agent_t gpu, cpu;
static const void *device_block;
static hsa_signal_t done;

static void check(const char *call, hsa_status_t result)
{
    if (result != HSA_STATUS_SUCCESS)
        errx(1, "%s gives %#x", call, result);
}

static hsa_status_t take_first_cpu(hsa_agent_t agent, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    CALL(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_CPU && cpu.handle == 0)
        cpu = agent;
    return HSA_STATUS_SUCCESS;
}

void start_driver(void *device)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    CALL(hsa_amd_pointer_info, device, &info, NULL, NULL, NULL);
    CALL(hsa_signal_create, 0, 0, NULL, &done);
    CALL(hsa_iterate_agents, take_first_cpu, NULL);
    gpu = info.agentOwner;
    device_block = device;
}

void copy_with_driver(void *to, const void *from, size_t size)
{
    hsa_signal_value_t value;
    hsa_signal_store_screlease(done, 1);
    CALL(hsa_amd_memory_async_copy, to, to == device_block ? gpu : cpu, from,
         to == device_block ? cpu : gpu, size, 0, NULL, done);
    do
        value = hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                          HSA_WAIT_STATE_ACTIVE);
    while (value > 0);
    if (value < 0)
        errx(1, "hsa_amd_memory_async_copy: the copy has failed");
}
