#include "heap/size_class.h"

enum { STEPS = 4, LINEAR_CLASSES = 2 * STEPS };

uint16_t oa_class_table[OA_SMALL_MAX / OA_MIN_ALIGNMENT];

size_t oa_class_size(unsigned size_class)
{
    if (size_class < LINEAR_CLASSES)
        return (size_t)(size_class + 1) * OA_MIN_ALIGNMENT;
    size_t step = (size_t)OA_MIN_ALIGNMENT << (size_class / STEPS - 1);
    return step * (STEPS + 1 + size_class % STEPS);
}

void oa_size_classes_init(void)
{
    size_t index = 0;
    for (unsigned size_class = 0; size_class < OA_CLASS_COUNT; size_class++)
        for (; index < oa_class_size(size_class) / OA_MIN_ALIGNMENT; index++)
            oa_class_table[index] = (uint16_t)(size_class * OA_BIN_BYTES);
}
