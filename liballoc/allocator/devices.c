#include "allocator/devices.h"

#include "allocator/backends.h"
#include "allocator/spaces.h"
#include "gpu/registration.h"
#include "heap/region.h"
#include "heap/thread.h"
#include "machine/openmp.h"
#include "machine/system.h"

/* ---- OpenMP's device numbers ---- */

/* The count is stored with release and loaded with acquire, and the entries below it never change.
 * Devices past the table are none of them GPUs. */
static const struct oa_gpu *told[4 * OA_MAX_GPUS];
static atomic_int told_count;

void oa_device_set(int number, const struct oa_gpu *gpu)
{
    if ((size_t)number < OA_COUNT(told))
        told[number] = gpu;
    atomic_store_explicit(&told_count, number + 1, memory_order_release);
}

int oa_device_count(void)
{
    int count = atomic_load_explicit(&told_count, memory_order_acquire);
    const struct oa_runtime *runtime = count == 0 ? oa_runtime_find() : NULL;
    return runtime && runtime->get_initial_device ? runtime->get_initial_device() : count;
}

/* Counts through the drivers in turn, and loads no more of them than it takes. */
static const struct oa_gpu *nth_gpu(int number)
{
    for (int driver = 0; driver < OA_GPU_DRIVERS; number -= oa_driver_gpu_count(driver++))
        if (number < oa_driver_gpu_count(driver))
            return oa_driver_gpu(driver, number);
    return NULL;
}

const struct oa_gpu *oa_device_gpu(int number)
{
    if (atomic_load_explicit(&told_count, memory_order_acquire) == 0)
        return nth_gpu(number);
    return (size_t)number < OA_COUNT(told) ? told[number] : NULL;
}

/* Where OpenMP's default device is the host, its regions run on the CPU and LLVM's spaces must be
 * ordinary memory. Managed memory suits the CPU too, so GCC's space then takes the first GPU. */
static const struct oa_gpu *default_gpu(oa_space space, int *number)
{
    const struct oa_runtime *runtime = oa_runtime_find();
    *number = runtime && runtime->get_default_device ? runtime->get_default_device() : 0;
    if (!runtime)
        return nth_gpu(0);
    int count = oa_device_count();
    if (*number < 0 || *number > count)
        *number = count;
    const struct oa_gpu *gpu = *number < count ? oa_device_gpu(*number) : NULL;
    return gpu || space != OA_SPACE_GNU_MANAGED ? gpu : nth_gpu(0);
}

/* ---- Coming into use ---- */

/* Relaxed: they only spare work that may be done twice. */
static atomic_bool registers[OA_GPU_DRIVERS];

oa_status oa_gpu_start_using(struct oa_gpu *gpu, struct oa_complaint *complaint)
{
    oa_status status = oa_gpu_open(gpu, complaint);
    if (status != OA_OK || atomic_load_explicit(&registers[gpu->driver], memory_order_relaxed))
        return status;
    if (oa_backends_renew_pinned())
        oa_threads_unbind();
    oa_registration_catch_up();
    atomic_store_explicit(&registers[gpu->driver], true, memory_order_relaxed);
    return OA_OK;
}

void oa_gpus_notice_program(void)
{
    for (int driver = 0; driver < OA_GPU_DRIVERS; driver++) {
        struct oa_gpu *gpu = oa_driver_gpu_in_use(driver) ? NULL : oa_driver_gpu_of_program(driver);
        /* The program has not asked ompalloc for this GPU, and will hear of its faults itself. */
        struct oa_complaint unused;
        if (gpu)
            oa_gpu_start_using(gpu, &unused);
    }
}

/* ---- Backends ---- */

static oa_status backend_of(oa_space space, struct oa_backend **backend)
{
    enum oa_gpu_memory memory;
    struct oa_gpu *gpu = oa_gpu_of_space(space, &memory);
    struct oa_complaint complaint;
    if (!gpu->has[memory])
        return OA_UNAVAILABLE;
    if (!oa_gpu_backend_exists(space)) {
        oa_status status = oa_gpu_start_using(gpu, &complaint);
        if (status != OA_OK) {
            oa_warn("%s: %s", gpu->space_names[memory], complaint.text);
            return status;
        }
    }
    *backend = oa_backend_of_gpu(space);
    return *backend ? OA_OK : OA_OUT_OF_MEMORY;
}

oa_status oa_device_backend(const struct oa_descriptor *traits, struct oa_backend **backend,
                            int *device)
{
    enum oa_gpu_memory memory;
    const struct oa_gpu *gpu = oa_gpu_of_space(traits->space, &memory);
    *backend = NULL;
    *device = 0;
    if (oa_space_follows_device(traits->space, &memory)) {
        gpu = default_gpu(traits->space, device);
        ++*device;
    }
    if (!gpu)
        return OA_OK;
    if (oa_gpus_are_lost())
        return OA_UNAVAILABLE;
    /* Managed memory that must not move is pinned memory. */
    oa_space space =
        oa_space_of_gpu(gpu, traits->pinned && memory == OA_GPU_MANAGED ? OA_GPU_PINNED : memory);
    return backend_of(space, backend);
}

/* ---- Forking ---- */

/* A driver's mappings are absent in the child, but the heap still has their addresses on record. */
static void keep_addresses(struct oa_region *region)
{
    if (region->page_heap->provider->gpu)
        oa_occupy_addresses(region->base, region->size);
}

void oa_devices_after_fork(void)
{
    if (oa_gpus_are_lost())
        oa_page_heaps_visit_regions(keep_addresses);
}
