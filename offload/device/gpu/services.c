#include "offload/device/gpu/services.h"

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/base/settings.h"
#include "offload/device/gpu/copy.h"
#include "offload/device/gpu/mailbox.h"
#include "offload/device/gpu/mirror.h"

struct oa_services {
    /* Held while any of the three is made or the mirror changes, until the GPU has the change. */
    pthread_mutex_t lock;
    void *pool;
    struct oa_mirror mirror;
    _Atomic uint64_t mirrored_edition;
    _Atomic(struct oa_mailbox *) mailbox;
};

struct oa_services *oa_services_create(void)
{
    struct oa_services *services = oa_records_require(NULL, sizeof *services);
    *services = (struct oa_services){.lock = PTHREAD_MUTEX_INITIALIZER};
    return services;
}

/* SIZE bytes of device memory, of which the first CLEARED are zeros. */
static oa_status reserve(const struct oa_device *device, size_t size, size_t cleared,
                         const char *purpose, void **result, struct oa_complaint *complaint)
{
    struct oa_queue queue;
    void *block;
    OA_TRY(oa_gpu_allocate(device->memory, size, purpose, &block, complaint));
    oa_queue_start(&queue, device);
    oa_gpu_fill(&queue, block, 0, cleared);
    OA_TRY(oa_queue_conclude(&queue, complaint));
    *result = block;
    return OA_OK;
}

static oa_status provide(struct oa_gpu_device *gpu, size_t pool_size,
                         struct oa_device_services *record, struct oa_complaint *complaint)
{
    struct oa_services *services = gpu->services;
    /* Relaxed: the lock is held. */
    struct oa_mailbox *mailbox = atomic_load_explicit(&services->mailbox, memory_order_relaxed);
    if (!mailbox) {
        OA_TRY(oa_mailbox_create(gpu, &mailbox, complaint));
        /* Release, with the acquire in oa_services_print: the mailbox is empty when it is seen. */
        atomic_store_explicit(&services->mailbox, mailbox, memory_order_release);
    }
    if (!services->mirror.directory)
        OA_TRY(reserve(gpu->device, OA_MIRROR_DIRECTORY_BYTES, OA_MIRROR_DIRECTORY_BYTES,
                       "the allocators' descriptors", &services->mirror.directory, complaint));
    if (!services->pool && pool_size > 0)
        OA_TRY(reserve(gpu->device, pool_size, oa_device_pool_records_size(pool_size),
                       "the kernels' heap, whose size OMPALLOC_DEVICE_HEAP sets", &services->pool,
                       complaint));
    record->pool = pool_size > 0 ? (uintptr_t)services->pool : 0;
    record->pool_size = pool_size;
    record->mirror = (uintptr_t)services->mirror.directory;
    record->mailbox = oa_mailbox_address(mailbox);
    return OA_OK;
}

oa_status oa_services_provide(struct oa_gpu_device *gpu, bool uses_pool,
                              struct oa_device_services *record, struct oa_complaint *complaint)
{
    pthread_mutex_lock(&gpu->services->lock);
    oa_status status =
        provide(gpu, uses_pool ? oa_gpu_settings()->pool_bytes : 0, record, complaint);
    pthread_mutex_unlock(&gpu->services->lock);
    return status;
}

oa_status oa_services_update(struct oa_gpu_device *gpu, struct oa_complaint *complaint)
{
    struct oa_services *services = gpu->services;
    /* Acquire, with the release below: the copies are done before this thread's kernel starts. */
    if (OA_LIKELY(atomic_load_explicit(&services->mirrored_edition, memory_order_acquire) ==
                  oa_private_handles_edition()))
        return OA_OK;
    pthread_mutex_lock(&services->lock);
    uint64_t edition = oa_private_handles_edition();
    /* Relaxed: the lock is held. */
    uint64_t since = atomic_load_explicit(&services->mirrored_edition, memory_order_relaxed);
    oa_status status = oa_mirror_update(&services->mirror, since, gpu->device, complaint);
    if (status == OA_OK)
        atomic_store_explicit(&services->mirrored_edition, edition, memory_order_release);
    pthread_mutex_unlock(&services->lock);
    return status;
}

void oa_services_print(struct oa_gpu_device *gpu, bool has_failed)
{
    struct oa_mailbox *mailbox =
        atomic_load_explicit(&gpu->services->mailbox, memory_order_acquire);
    if (mailbox)
        oa_mailbox_print(mailbox, has_failed);
}
