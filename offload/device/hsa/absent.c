/* In place of the back end, in a build that lacks what it needs. */
#include "offload/device/device.h"

static bool accepts(const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    return false;
}

const struct oa_device_operations oa_hsa_device_operations = {.accepts = accepts};
