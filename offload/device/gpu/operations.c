#include "offload/device/gpu/operations.h"

#include <stdio.h>

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/device/gpu/services.h"

static oa_status create_allocator(const struct oa_gpu *gpu, enum oa_gpu_memory memory,
                                  oa_allocator *allocator, struct oa_complaint *complaint)
{
    oa_status status = oa_create_allocator(oa_space_of_gpu(gpu, memory), 0, NULL, allocator);
    return status == OA_OK ? OA_OK
                           : oa_complain(complaint, status, "GPU %d (%s): %s", gpu->ordinal,
                                         gpu->name, oa_status_text(status));
}

oa_status oa_gpu_device_open(struct oa_device *device, enum oa_gpu_driver driver,
                             const struct oa_gpu_vendor *vendor, struct oa_complaint *complaint)
{
    const struct oa_gpu *gpu = oa_private_gpu_at(driver, device->ordinal);
    oa_allocator staging_memory;
    OA_TRY(create_allocator(gpu, OA_GPU_DEVICE, &device->memory, complaint));
    OA_TRY(create_allocator(gpu, OA_GPU_PINNED, &device->host_memory, complaint));
    OA_TRY(create_allocator(gpu, OA_GPU_PINNED, &staging_memory, complaint));
    /* Without managed memory, pinned memory is what both sides can reach. */
    OA_TRY(create_allocator(gpu, gpu->has[OA_GPU_MANAGED] ? OA_GPU_MANAGED : OA_GPU_PINNED,
                            &device->shared_memory, complaint));
    device->gpu = oa_records_require(NULL, sizeof *device->gpu);
    *device->gpu = (struct oa_gpu_device){.device = device,
                                          .vendor = vendor,
                                          .gpu = gpu,
                                          .staging_memory = staging_memory,
                                          .lock = PTHREAD_MUTEX_INITIALIZER,
                                          .services = oa_services_create()};
    (void)snprintf(device->uid, sizeof device->uid, "%s", gpu->uid);
    device->kind = gpu->architecture;
    oa_private_set_device(device->number, gpu);
    return OA_OK;
}

int oa_gpu_count_processors(const struct oa_device *device)
{
    struct oa_complaint unused;
    return oa_gpu_device_start(device->gpu, &unused) == OA_OK ? (int)device->gpu->limits.units : 0;
}

void oa_gpu_wait(struct oa_queue *queue)
{
    const struct oa_gpu_stream *stream = queue->stream;
    oa_status status = oa_gpu_stream_wait(queue);
    /* Any call may be the one that learns of a kernel's end, another thread's too. */
    if (stream->has_launched || queue->status != OA_OK)
        oa_services_print(queue->device->gpu, queue->status != OA_OK);
    oa_gpu_stream_give_back(queue, status);
}
