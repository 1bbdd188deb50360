/* The device that a directive names. */
#ifndef OA_OFFLOAD_ABI_CHOICE_H
#define OA_OFFLOAD_ABI_CHOICE_H

#include "offload/base/libomp.h"
#include "offload/image/binaries.h"

/* NUMBER is no device's. Returns only if the directive may be left to the host. */
void oa_check_host(const struct oa_location *location, int64_t number, bool is_default);

/* What the compiler passes for a directive without a device clause. */
enum { OA_DEFAULT_DEVICE = -1 };

/* NULL for the host. */
static inline struct oa_target *oa_numbered_target(const struct oa_location *location,
                                                   int64_t number, bool is_default)
{
    if (OA_UNLIKELY(number < 0 || number >= oa_target_count())) {
        oa_check_host(location, number, is_default);
        return NULL;
    }
    oa_target_prepare(&oa_targets[number]);
    return &oa_targets[number];
}

static inline struct oa_target *oa_choose_target(const struct oa_location *location, int64_t number)
{
    bool is_default = number == OA_DEFAULT_DEVICE;
    return oa_numbered_target(location, is_default ? oa_libomp_default_device() : number,
                              is_default);
}

#endif
