/* The functions of ompalloc/gpu.h. */
#include "allocator/backends.h"
#include "allocator/devices.h"
#include "allocator/process.h"
#include "allocator/streams.h"

static bool check_driver(enum oa_gpu_driver driver)
{
    oa_start();
    if ((unsigned)driver < OA_GPU_DRIVERS)
        return true;
    oa_refuse(OA_BAD_ARGUMENT, "%d is neither OA_GPU_CUDA nor OA_GPU_HSA", (int)driver);
    return false;
}

int oa_gpu_count(enum oa_gpu_driver driver)
{
    return check_driver(driver) ? oa_driver_gpu_count(driver) : 0;
}

const char *oa_gpu_absence(enum oa_gpu_driver driver)
{
    return check_driver(driver) ? oa_driver_absence(driver) : "ompalloc knows no such driver";
}

oa_status oa_gpu_space(enum oa_gpu_driver driver, int ordinal, enum oa_gpu_memory memory,
                       oa_space *space)
{
    if (!check_driver(driver))
        return OA_BAD_ARGUMENT;
    if (!space)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot find a GPU's space: no place for the result");
    if ((unsigned)memory >= OA_GPU_MEMORIES)
        return oa_refuse(OA_BAD_ARGUMENT, "%d is not a kind of GPU memory", (int)memory);
    const char *name = oa_gpu_driver_name(driver), *absence = oa_driver_absence(driver);
    const struct oa_gpu *gpu = oa_driver_gpu(driver, ordinal);
    if (absence)
        return oa_refuse(OA_UNAVAILABLE, "there is no GPU %s:%d: %s", name, ordinal, absence);
    if (!gpu)
        return oa_refuse(OA_UNAVAILABLE, "there is no GPU %s:%d: the last is %s:%d", name, ordinal,
                         name, oa_driver_gpu_count(driver) - 1);
    if (!gpu->has[memory])
        return oa_refuse(OA_UNAVAILABLE, "GPU %s:%d has no %s memory", name, ordinal,
                         oa_gpu_memory_name(memory));
    *space = oa_space_of_gpu(gpu, memory);
    return OA_OK;
}

size_t oa_gpu_reserved(oa_space space)
{
    return oa_gpu_space_reserved(space);
}

void *oa_gpu_alloc_async(size_t size, oa_allocator allocator, void *stream)
{
    return oa_allocate_on_stream(size, allocator, stream, OA_CALLER);
}

oa_status oa_gpu_free_async(void *block, void *stream)
{
    return oa_release_on_stream(block, stream, OA_CALLER);
}
