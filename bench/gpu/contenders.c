#include "contenders.h"

#include <cuda.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "gpu/calls.h"

enum { ALLOCATIONS_PER_WAIT = 1000, COPIES_PER_SAMPLE = 4 };

/* clang-format off */
#define CALLS(each)                                                                                \
    each(cuGetErrorString) each(cuDeviceGetAttribute) each(cuDevicePrimaryCtxRetain)               \
    each(cuCtxSetCurrent) each(cuStreamCreate) each(cuStreamSynchronize)                           \
    each(cuMemAlloc) each(cuMemFree) each(cuMemAllocAsync) each(cuMemFreeAsync)                    \
    each(cuDeviceGetDefaultMemPool) each(cuMemPoolSetAttribute) each(cuMemPoolTrimTo)              \
    each(cuMemHostAlloc) each(cuMemFreeHost) each(cuMemsetD8Async)                                 \
    each(cuMemcpyHtoDAsync) each(cuMemcpyDtoHAsync)
/* clang-format on */

#define CUDA(function, ...) check(#function, cuda.function(__VA_ARGS__))

static struct {
    CALLS(OA_CALL_MEMBER)
} cuda;

static oa_space device_space;
static oa_allocator device, pinned;
static CUstream stream;
static CUmemoryPool pool;

double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void give_up(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s: %s\n", program_invocation_short_name, what, why);
    exit(EXIT_FAILURE);
}

static void check(const char *call, CUresult result)
{
    const char *text = NULL;
    if (result == CUDA_SUCCESS)
        return;
    cuda.cuGetErrorString(result, &text);
    give_up(call, text ? text : "an unknown error");
}

static void *granted(void *block)
{
    if (!block)
        give_up("ompalloc", oa_status_text(oa_last_status()));
    return block;
}

/* ---- Starting ---- */

static oa_allocator allocator_for(enum oa_gpu_driver driver, enum oa_gpu_memory memory,
                                  oa_space *space)
{
    oa_allocator allocator;
    if (oa_gpu_space(driver, 0, memory, space) != OA_OK ||
        oa_create_allocator(*space, 0, NULL, &allocator) != OA_OK)
        give_up("ompalloc", oa_status_text(oa_last_status()));
    return allocator;
}

void start_contenders(enum oa_gpu_driver driver)
{
    device = allocator_for(driver, OA_GPU_DEVICE, &device_space);
    if (driver != OA_GPU_CUDA)
        return;
    pinned = allocator_for(driver, OA_GPU_PINNED, &(oa_space){0});
    struct oa_complaint complaint;
    if (oa_calls_resolve(dlopen("libcuda.so.1", RTLD_NOW), CALLS(OA_CALL_NAME), &cuda,
                         &complaint) != OA_OK)
        give_up("libcuda", complaint.text);
    CUcontext context;
    int has_pools = 0;
    CUDA(cuDevicePrimaryCtxRetain, &context, 0);
    CUDA(cuCtxSetCurrent, context);
    CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CUDA(cuDeviceGetAttribute, &has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED, 0);
    if (!has_pools)
        return;
    /* The driver's pool is at its best when it keeps all that is freed. */
    CUDA(cuDeviceGetDefaultMemPool, &pool, 0);
    CUDA(cuMemPoolSetAttribute, pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &(cuuint64_t){UINT64_MAX});
}

bool has_async_pair(void)
{
    return pool != NULL;
}

/* ---- ompalloc ---- */

static void *allocate(size_t size)
{
    return granted(oa_alloc(size, device));
}

static size_t reserved(void)
{
    return oa_gpu_reserved(device_space);
}

static void *allocate_in_order(size_t size)
{
    return granted(oa_gpu_alloc_async(size, device, stream));
}

static void release_in_order(void *block)
{
    if (oa_gpu_free_async(block, stream) != OA_OK)
        give_up("ompalloc", oa_status_text(oa_last_status()));
}

static void *allocate_and_use(size_t size)
{
    static unsigned count;
    void *block = allocate_in_order(size);
    CUDA(cuMemsetD8Async, (uintptr_t)block, 0, 1, stream);
    if (++count % ALLOCATIONS_PER_WAIT == 0)
        CUDA(cuStreamSynchronize, stream);
    return block;
}

const struct contender ours = {allocate, oa_free, reserved, oa_trim},
                       ours_ordered = {allocate_in_order, release_in_order, reserved, oa_trim},
                       ours_busy = {allocate_and_use, release_in_order, reserved, oa_trim};

/* ---- The driver ---- */

static void *allocate_now(size_t size)
{
    CUdeviceptr address;
    CUDA(cuMemAlloc, &address, size);
    return (void *)(uintptr_t)address;
}

static void release_now(void *block)
{
    CUDA(cuMemFree, (uintptr_t)block);
}

static void *allocate_later(size_t size)
{
    CUdeviceptr address;
    CUDA(cuMemAllocAsync, &address, size, stream);
    return (void *)(uintptr_t)address;
}

static void release_later(void *block)
{
    CUDA(cuMemFreeAsync, (uintptr_t)block, stream);
}

static void trim_pool(void)
{
    CUDA(cuStreamSynchronize, stream);
    if (pool)
        CUDA(cuMemPoolTrimTo, pool, 0);
}

const struct contender synchronous = {allocate_now, release_now, NULL, trim_pool},
                       asynchronous = {allocate_later, release_later, NULL, trim_pool};

/* ---- Copies ---- */

double time_copies(enum host_memory memory, size_t size)
{
    void *on_device = allocate(size), *on_host;
    if (memory == OF_DRIVER)
        CUDA(cuMemHostAlloc, &on_host, size, 0);
    else
        on_host = oa_alloc(size, memory == OF_PINNED_SPACE ? pinned : oa_pinned_mem_alloc);
    double start = 0;
    for (int copy = -1; on_host && copy < COPIES_PER_SAMPLE; copy++) {
        if (copy == 0)
            start = now();
        CUDA(cuMemcpyHtoDAsync, (uintptr_t)on_device, on_host, size, stream);
        CUDA(cuMemcpyDtoHAsync, on_host, (uintptr_t)on_device, size, stream);
        CUDA(cuStreamSynchronize, stream);
    }
    double seconds = on_host ? (now() - start) / COPIES_PER_SAMPLE : 0;
    if (memory == OF_DRIVER)
        CUDA(cuMemFreeHost, on_host);
    else
        oa_free(on_host);
    oa_free(on_device);
    return seconds;
}
