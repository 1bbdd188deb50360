#include "offload/device/gpu/gpu.h"

#include "abi/private.h"

int oa_gpu_device_count(enum oa_gpu_driver driver, struct oa_complaint *why_none)
{
    int count = oa_gpu_count(driver);
    if (count == 0)
        oa_complain(why_none, OA_UNAVAILABLE, "there is no %s GPU: %s",
                    driver == OA_GPU_CUDA ? "NVIDIA" : "AMD", oa_gpu_absence(driver));
    return count;
}

int oa_gpu_refuse_architecture(const struct oa_gpu *gpu, const char *of_image, const char *own,
                               struct oa_complaint *why_not)
{
    oa_complain(
        why_not, OA_UNAVAILABLE,
        "no image fits GPU %d (%s), which is %s, while one is for %s; build with --offload-arch=%s",
        gpu->ordinal, gpu->name, own, of_image, gpu->architecture);
    return 0;
}

int oa_gpu_refuse_sharing(const struct oa_gpu *gpu, const char *remedy,
                          struct oa_complaint *why_not)
{
    oa_complain(why_not, OA_UNAVAILABLE,
                "it requires unified_shared_memory, and GPU %d (%s) cannot reach ordinary host "
                "memory; %s",
                gpu->ordinal, gpu->name, remedy);
    return 0;
}

bool oa_gpu_device_reaches(const struct oa_device *device, const void *block)
{
    enum oa_gpu_memory memory;
    const struct oa_gpu *gpu = device->gpu->gpu, *owner = oa_private_gpu_of(block, &memory);
    if (!owner)
        return oa_private_gpu_address(gpu, block, 1) == block;
    return memory == OA_GPU_DEVICE ? owner == gpu : owner->driver == gpu->driver;
}

/* Starting enters the dynamic loader, whose lock a thread holds while a library's constructor runs
 * a region. So threads that race each start the GPU, and the first to finish publishes. */
static oa_status start(struct oa_gpu_device *gpu, struct oa_complaint *complaint)
{
    const struct oa_gpu *opened;
    void *context;
    struct oa_gpu_limits limits;
    OA_TRY(oa_private_gpu_open(gpu->gpu->driver, gpu->gpu->ordinal, &opened, complaint));
    OA_TRY(gpu->vendor->start(opened, &context, &limits, complaint));
    pthread_mutex_lock(&gpu->lock);
    /* Relaxed: the lock is held. */
    bool is_first = !atomic_load_explicit(&gpu->has_started, memory_order_relaxed);
    if (is_first) {
        gpu->context = context;
        gpu->limits = limits;
        /* Release, with the acquire below: whoever sees it sees the context and the limits. */
        atomic_store_explicit(&gpu->has_started, true, memory_order_release);
    }
    pthread_mutex_unlock(&gpu->lock);
    if (!is_first)
        oa_free(context);
    return OA_OK;
}

oa_status oa_gpu_device_start(struct oa_gpu_device *gpu, struct oa_complaint *complaint)
{
    /* This comes before every lock in this folder, so a child never meets one that is held. */
    if (OA_UNLIKELY(oa_private_gpus_are_lost()))
        return oa_complain(complaint, OA_UNAVAILABLE, OA_NO_GPU_AFTER_FORK);
    if (OA_LIKELY(atomic_load_explicit(&gpu->has_started, memory_order_acquire)))
        return OA_OK;
    return start(gpu, complaint);
}

oa_status oa_gpu_allocate(oa_allocator allocator, size_t size, const char *purpose, void **block,
                          struct oa_complaint *complaint)
{
    /* Whole pages start on a page, as the global pool must. */
    *block = oa_aligned_alloc(oa_min(4096, oa_lowest_bit(size)), size, allocator);
    return *block ? OA_OK
                  : oa_complain(complaint, OA_OUT_OF_MEMORY, "cannot get %zu bytes for %s: %s",
                                size, purpose, oa_status_text(oa_last_status()));
}
