/* The sizes of slots: each multiple of 16 up to 512, then 16 sizes to a doubling. A request that is
 * a multiple of a power of two gets a size that is one too, which aligns its slots. */
#ifndef OA_DEVICERTL_MEMORY_CLASSES_H
#define OA_DEVICERTL_MEMORY_CLASSES_H

#include "memory/layout.h"

enum { OA_CLASS_STEPS = 16 };

static inline uint32_t oa_pool_class_for(uint32_t size)
{
    uint32_t units = (size - 1) / OA_LEAST_ALIGNMENT;
    uint32_t doublings = __builtin_clz(OA_CLASS_STEPS) - __builtin_clz(units | OA_CLASS_STEPS);
    return doublings * OA_CLASS_STEPS + (units >> doublings) + 1;
}

static inline uint32_t oa_pool_class_size(uint32_t class)
{
    uint32_t doublings = class <= OA_CLASS_STEPS ? 0 : (class - 1) / OA_CLASS_STEPS - 1;
    return (class - doublings * OA_CLASS_STEPS) * OA_LEAST_ALIGNMENT << doublings;
}

static inline uint32_t oa_class_slots(uint32_t class)
{
    return OA_PAGE / oa_pool_class_size(class);
}

#endif
