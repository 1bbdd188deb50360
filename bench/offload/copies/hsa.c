#include <err.h>
#include <hsa/hsa_ext_amd.h>

#include "driver.h"

#define CALL(function, ...) check(#function, function(__VA_ARGS__))

static hsa_agent_t gpu;
static hsa_signal_t done;

static void check(const char *call, hsa_status_t result)
{
    if (result != HSA_STATUS_SUCCESS)
        errx(1, "%s gives %#x", call, result);
}

void start_driver(void *device)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    CALL(hsa_amd_pointer_info, device, &info, NULL, NULL, NULL);
    CALL(hsa_signal_create, 0, 0, NULL, &done);
    gpu = info.agentOwner;
}

void copy_with_driver(void *to, const void *from, size_t size)
{
    hsa_signal_value_t value;
    hsa_signal_store_screlease(done, 1);
    CALL(hsa_amd_memory_async_copy, to, gpu, from, gpu, size, 0, NULL, done);
    do
        value = hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                          HSA_WAIT_STATE_ACTIVE);
    while (value > 0);
    if (value < 0)
        errx(1, "hsa_amd_memory_async_copy: the copy has failed");
}
