#include "base/services.h"

OA_KEPT OA_HOST_WRITTEN struct oa_device_services oa_services = {.version =
                                                                     OA_DEVICE_INTERFACE_VERSION};
OA_KEPT OA_HOST_WRITTEN struct oa_device_environment oa_environment = {.device_count = 1};
