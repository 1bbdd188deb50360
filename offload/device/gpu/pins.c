#include "offload/device/gpu/pins.h"

#include "abi/private.h"
#include "offload/base/index.h"
#include "offload/base/records.h"
#include "offload/device/gpu/gpu.h"

struct pin {
    size_t count;
    uintptr_t shift; /* to the GPU's address */
    bool is_ours;    /* it was not pinned before */
};

/* A driver registers a range for all its GPUs at once. The lock is held across its calls. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct oa_index pins[OA_GPU_DRIVERS];

static oa_status add_pin(const struct oa_gpu *gpu, struct oa_range range, struct pin **result,
                         struct oa_complaint *complaint)
{
    void *start = (void *)range.begin;
    void *address = oa_private_gpu_address(gpu, start, oa_range_size(range));
    bool was_pinned = address;
    if (!was_pinned)
        OA_TRY(
            gpu->operations->register_range(gpu, start, oa_range_size(range), &address, complaint));
    *result = oa_records_require(NULL, sizeof **result);
    **result = (struct pin){.shift = address ? (uintptr_t)address - range.begin : 0,
                            .is_ours = !was_pinned && address};
    oa_index_require(&pins[gpu->driver], range, *result);
    return OA_OK;
}

oa_status oa_gpu_pin(const struct oa_device *device, void *start, size_t size, void **address,
                     struct oa_complaint *complaint)
{
    const struct oa_gpu *gpu = device->gpu->gpu;
    struct oa_range range = oa_range_at((uintptr_t)start, size), found;
    oa_status status = OA_OK;
    OA_TRY(oa_gpu_device_start(device->gpu, complaint));
    pthread_mutex_lock(&lock);
    struct pin *pin = oa_index_next(&pins[gpu->driver], range.begin, &found);
    if (!pin || found.begin >= range.end)
        status = add_pin(gpu, range, &pin, complaint);
    else if (!oa_range_covers(found, range))
        status = oa_complain(complaint, OA_BAD_ARGUMENT,
                             "the range overlaps a pinned one without lying within it");
    if (status == OA_OK && pin) {
        pin->count++;
        *address = (void *)(range.begin + pin->shift);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

oa_status oa_gpu_unpin(const struct oa_device *device, void *start, struct oa_complaint *complaint)
{
    const struct oa_gpu *gpu = device->gpu->gpu;
    struct oa_range found;
    oa_status status = OA_OK;
    OA_TRY(oa_gpu_device_start(device->gpu, complaint));
    pthread_mutex_lock(&lock);
    struct pin *pin = oa_index_next(&pins[gpu->driver], (uintptr_t)start, &found);
    if (!pin || found.begin > (uintptr_t)start) {
        status = oa_complain(complaint, OA_BAD_POINTER, "%p was not pinned in this way", start);
    } else if (--pin->count == 0) {
        if (pin->is_ours)
            status = gpu->operations->unregister_range(gpu, (void *)found.begin, complaint);
        oa_index_remove(&pins[gpu->driver], found);
        oa_free(pin);
    }
    pthread_mutex_unlock(&lock);
    return status;
}
