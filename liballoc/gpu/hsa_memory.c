/* The memory of AMD's GPUs, through the HSA runtime. */
#include "gpu/driver.h"
#include "gpu/hsa_calls.h"
#include "gpu/stream.h"

#define CALL(function, ...) OA_HSA_CALL(gpu, gpu->calls, complaint, function, __VA_ARGS__)

/* The runtime has no contexts. */
static oa_status open_gpu(struct oa_gpu *self, struct oa_complaint *complaint)
{
    (void)self, (void)complaint;
    return OA_OK;
}

/* A grant replaces the ones before it, so one call names every GPU. */
static oa_status grant(const struct oa_hsa_gpu *gpu, enum oa_gpu_memory memory, void *base,
                       struct oa_complaint *complaint)
{
    hsa_agent_t agents[OA_MAX_GPUS];
    uint32_t count = 0;
    for (int ordinal = 0; ordinal < gpu->roster->count; ordinal++)
        if (gpu->sharers[memory] >> ordinal & 1)
            agents[count++] = oa_hsa_gpu(gpu->roster->gpus[ordinal])->agent;
    if (memory == OA_GPU_DEVICE && count == 1)
        return OA_OK;
    return CALL(hsa_amd_agents_allow_access, count, agents, NULL, base);
}

/* The runtime may shut down before the program's destructors run. It has freed everything then. */
static hsa_status_t unless_gone(hsa_status_t result)
{
    return result == HSA_STATUS_ERROR_NOT_INITIALIZED ? HSA_STATUS_SUCCESS : result;
}

static oa_status release(const struct oa_gpu *self, enum oa_gpu_memory memory, void *base,
                         struct oa_complaint *complaint)
{
    (void)memory;
    const struct oa_hsa_calls *calls = oa_hsa_gpu(self)->calls;
    return oa_hsa_check(calls, "hsa_amd_memory_pool_free",
                        unless_gone(calls->hsa_amd_memory_pool_free(base)), complaint);
}

static oa_status allocate(const struct oa_gpu *self, enum oa_gpu_memory memory, size_t size,
                          void **base, struct oa_complaint *complaint)
{
    const struct oa_hsa_gpu *gpu = oa_hsa_gpu(self);
    oa_status status = CALL(hsa_amd_memory_pool_allocate, gpu->pools[memory], size, 0, base);
    if (status != OA_OK)
        return status;
    status = grant(gpu, memory, *base, complaint);
    if (status != OA_OK)
        OA_GIVE_UP("cannot free GPU memory", release, self, memory, *base);
    return status;
}

static oa_status clear(const struct oa_gpu *self, void *base, size_t size,
                       struct oa_complaint *complaint)
{
    const struct oa_hsa_gpu *gpu = oa_hsa_gpu(self);
    return CALL(hsa_amd_memory_fill, base, 0, size / sizeof(uint32_t));
}

static oa_status destroy_signal(const struct oa_hsa_gpu *gpu, hsa_signal_t signal,
                                struct oa_complaint *complaint)
{
    return CALL(hsa_signal_destroy, signal);
}

static oa_status copy(const struct oa_gpu *self, void *to, const void *from, size_t size,
                      enum oa_host_end host_end, struct oa_complaint *complaint)
{
    const struct oa_hsa_gpu *gpu = oa_hsa_gpu(self);
    hsa_signal_t done = {0};
    oa_status status = CALL(hsa_signal_create, 1, 0, NULL, &done);
    if (status != OA_OK)
        return status;
    status =
        CALL(hsa_amd_memory_async_copy, to, oa_hsa_agent_at(gpu, host_end == OA_HOST_AT_TARGET),
             from, oa_hsa_agent_at(gpu, host_end == OA_HOST_AT_SOURCE), size, 0, NULL, done);
    if (status == OA_OK && oa_hsa_wait(gpu->calls, done) < 0)
        status = oa_complain(complaint, OA_DRIVER_ERROR, "hsa_amd_memory_async_copy: it failed");
    OA_GIVE_UP("cannot destroy a signal", destroy_signal, gpu, done);
    return status;
}

static oa_status register_range(const struct oa_gpu *self, void *base, size_t size, void **address,
                                struct oa_complaint *complaint)
{
    const struct oa_hsa_gpu *gpu = oa_hsa_gpu(self);
    return CALL(hsa_amd_memory_lock, base, size, NULL, 0, address);
}

static oa_status unregister_range(const struct oa_gpu *self, void *base,
                                  struct oa_complaint *complaint)
{
    const struct oa_hsa_calls *calls = oa_hsa_gpu(self)->calls;
    return oa_hsa_check(calls, "hsa_amd_memory_unlock",
                        unless_gone(calls->hsa_amd_memory_unlock(base)), complaint);
}

const struct oa_gpu_operations oa_hsa_operations = {
    .open = open_gpu,
    .allocate = allocate,
    .release = release,
    .clear = clear,
    .copy = copy,
    .register_range = register_range,
    .unregister_range = unregister_range,
    .streams = &oa_hip_streams,
};
