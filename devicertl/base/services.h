/* What the host has written into the image. */
#ifndef OA_DEVICERTL_BASE_SERVICES_H
#define OA_DEVICERTL_BASE_SERVICES_H

#include "arch/arch.h"
#include "interface.h"

#define OA_HOST_WRITTEN __attribute__((visibility("protected"))) OA_CONSTANT

extern OA_HOST_WRITTEN struct oa_device_services oa_services __asm__(OA_DEVICE_SERVICES_SYMBOL);
extern OA_HOST_WRITTEN struct oa_device_environment
    oa_environment __asm__(OA_DEVICE_ENVIRONMENT_SYMBOL);

#endif
