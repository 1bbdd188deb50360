/* The stream-ordered allocator. Each device has its default pool, which retains nothing. */
#include "driver.h"

struct step {
    struct work work;
    uint64_t allocation;
};

static cuuint64_t release_thresholds[MAX_DEVICES];

static void run_allocation(struct work *work)
{
    struct allocation *allocation = find_object(MEMORY, work->uses[0]);
    if (allocation)
        allocation->is_premature = false;
}

static void run_free(struct work *work)
{
    struct allocation *allocation = find_object(MEMORY, ((struct step *)work)->allocation);
    if (allocation)
        release(allocation);
}

/* The real pool reuses a block whose free is only queued; here the free has to happen first. */
static void finish_frees(void)
{
    for (const struct work *work = oldest_object(WORK); work;) {
        bool has_run = work->run == run_free && finish(work->object.id);
        work = has_run ? oldest_object(WORK) : newer_object(work);
    }
}

CUresult cuMemAllocAsync(CUdeviceptr *dptr, size_t bytesize, CUstream hStream)
{
    STREAM_CALL(hStream);
    struct allocation *allocation;
    if (!settings.has_async)
        return CUDA_ERROR_NOT_SUPPORTED;
    REQUIRE_VALUE(dptr);
    context = context_of(&stream->object);
    if (bytesize > settings.memory - bytes_in_use(STAND_IN_DEVICE, context->device))
        finish_frees();
    TRY(allocate_in(context, STAND_IN_DEVICE, bytesize, &allocation));
    allocation->tag = STREAM_ORDERED;
    allocation->access = bit(context->device);
    allocation->is_premature = true;
    struct work *work = create_work(sizeof *work, 0, run_allocation);
    work->uses[0] = allocation->object.id;
    enqueue(stream, work);
    *dptr = allocation->span.start;
    return CUDA_SUCCESS;
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream)
{
    STREAM_CALL(hStream);
    struct allocation *allocation;
    if (!settings.has_async)
        return CUDA_ERROR_NOT_SUPPORTED;
    TRY(find_to_free(dptr, false, &allocation));
    allocation->is_doomed = true;
    struct step *step = create_work(sizeof *step, 0, run_free);
    step->allocation = allocation->object.id;
    enqueue(stream, &step->work);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool_out, CUdevice dev)
{
    STARTED_CALL();
    TRY(check_device(dev));
    REQUIRE_VALUE(pool_out);
    if (!settings.has_async)
        return CUDA_ERROR_NOT_SUPPORTED;
    *pool_out = (CUmemoryPool)&release_thresholds[dev];
    return CUDA_SUCCESS;
}

#define POOL_CALL(pool)                                                                            \
    STARTED_CALL();                                                                                \
    size_t device = ((uintptr_t)(pool) - (uintptr_t)release_thresholds) / sizeof(cuuint64_t);      \
    REQUIRE(device < MAX_DEVICES, CUDA_ERROR_INVALID_VALUE, "%p is no pool", (void *)(pool))

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void *value)
{
    POOL_CALL(pool);
    REQUIRE_VALUE(value);
    if (attr != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        stop("the stand-in cannot set attribute %d", attr);
    release_thresholds[device] = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attr, void *value)
{
    POOL_CALL(pool);
    REQUIRE_VALUE(value);
    if (attr != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        stop("the stand-in has no answer for attribute %d", attr);
    *(cuuint64_t *)value = release_thresholds[device];
    return CUDA_SUCCESS;
}

CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t minBytesToKeep)
{
    POOL_CALL(pool);
    (void)minBytesToKeep;
    return CUDA_SUCCESS;
}
