#include "heap/size_class.h"

enum { STEPS = 4, LINEAR_CLASSES = 2 * STEPS };

uint16_t oa_private_bin_offsets[OA_SMALL_MAX / OA_MIN_ALIGNMENT];
uint32_t oa_private_class_sizes[OA_CLASS_COUNT];

static uint32_t natural_size(unsigned size_class)
{
    if (size_class < LINEAR_CLASSES)
        return (size_class + 1) * OA_MIN_ALIGNMENT;
    uint32_t step = (uint32_t)OA_MIN_ALIGNMENT << (size_class / STEPS - 1);
    return step * (STEPS + 1 + size_class % STEPS);
}

void oa_size_classes_init(void)
{
    size_t index = 0;
    for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++) {
        bool is_staggered = size_class >= OA_FIRST_STAGGERED_CLASS;
        uint32_t size =
            is_staggered
                ? natural_size(size_class - OA_FIRST_STAGGERED_CLASS + OA_NATURAL_CLASS_OF_4_KIB) +
                      OA_CACHE_LINE
                : natural_size(size_class);
        oa_private_class_sizes[size_class] = size;
        if (is_staggered || size <= OA_UNSTAGGERED_MAX)
            for (; index < oa_min(size, OA_SMALL_MAX) / OA_MIN_ALIGNMENT; index++)
                oa_private_bin_offsets[index] = (uint16_t)(size_class * OA_BIN_BYTES);
    }
}
