#include "offload/device/gpu/module.h"

#include <string.h>

#include "offload/device/gpu/copy.h"

oa_status oa_gpu_image_read(const struct oa_gpu_image *image, const char *name, void *value,
                            size_t size, struct oa_range *range, struct oa_complaint *complaint)
{
    struct oa_queue queue;
    OA_TRY(image->gpu->vendor->find_variable(image->module, name, range, complaint));
    oa_queue_start(&queue, image->gpu->device);
    oa_gpu_copy(&queue, memset(value, 0, size), (void *)range->begin,
                oa_min(size, oa_range_size(*range)), OA_FROM_DEVICE);
    return oa_queue_conclude(&queue, complaint);
}
