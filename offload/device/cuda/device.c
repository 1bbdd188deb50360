/* NVIDIA GPUs, through the CUDA driver: which images they run, and what they can do. */
#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/base/settings.h"
#include "offload/device/cuda/context.h"
#include "offload/device/gpu/operations.h"

static oa_status ask(const struct oa_cuda_gpu *gpu, CUdevice_attribute attribute, uint32_t *value,
                     struct oa_complaint *complaint)
{
    *value = 0;
    return OA_CUDA_CALL(gpu, gpu->calls, complaint, cuDeviceGetAttribute, (int *)value, attribute,
                        gpu->device);
}

/* ---- Images ---- */

/* A cubin's e_ident[EI_OSABI]. The newer kind has its architecture one byte higher in e_flags. */
enum { OLDER_CUBIN = 0x33, NEWER_CUBIN = 0x41 };

/* Such as 90 for sm_90, or zero if it is no cubin. */
static unsigned architecture_of(const void *bytes, size_t size)
{
    Elf64_Ehdr header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return 0;
    memcpy(&header, bytes, sizeof header);
    unsigned kind = header.e_machine == EM_CUDA ? header.e_ident[EI_OSABI] : 0;
    return kind == OLDER_CUBIN   ? header.e_flags & 0xff
           : kind == NEWER_CUBIN ? header.e_flags >> 8 & 0xff
                                 : 0;
}

static bool accepts(const void *bytes, size_t size)
{
    return architecture_of(bytes, size) != 0;
}

/* A cubin runs on its own major version, from its minor version on. */
static int fit(int ordinal, const struct oa_offer *offer, struct oa_complaint *why_not)
{
    const struct oa_cuda_gpu *gpu = oa_cuda_gpu(oa_private_gpu_at(OA_GPU_CUDA, ordinal));
    unsigned image = architecture_of(offer->bytes, offer->size);
    unsigned own = (unsigned)strtoul(gpu->base.architecture + strlen("sm_"), NULL, 10);
    if (image / 10 != own / 10 || image > own) {
        char name[16];
        (void)snprintf(name, sizeof name, "sm_%u", image);
        return oa_gpu_refuse_architecture(&gpu->base, name, gpu->base.architecture, why_not);
    }
    uint32_t can_share = true;
    if (offer->shares_memory &&
        ask(gpu, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, &can_share, why_not) != OA_OK)
        return OA_FIT_UNKNOWN;
    return can_share ? (int)image
                     : oa_gpu_refuse_sharing(&gpu->base, "that takes HMM or ATS", why_not);
}

/* ---- Starting ---- */

static oa_status read_limits(const struct oa_cuda_gpu *gpu, struct oa_gpu_limits *limits,
                             struct oa_complaint *complaint)
{
    *limits = (struct oa_gpu_limits){
        .usual_threads = 128, .most_grid_threads = UINT64_MAX, .clock_hz = 1000000000};
    const struct {
        CUdevice_attribute attribute;
        uint32_t *value;
    } questions[] = {
        {CU_DEVICE_ATTRIBUTE_WARP_SIZE, &limits->warp},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &limits->units},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, &limits->unit_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, &limits->most_threads},
        {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, &limits->most_teams},
        {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, &limits->most_shared_bytes}};
    for (size_t i = 0; i < OA_COUNT(questions); i++)
        OA_TRY(ask(gpu, questions[i].attribute, questions[i].value, complaint));
    return OA_OK;
}

static oa_status start(const struct oa_gpu *gpu, void **result, struct oa_gpu_limits *limits,
                       struct oa_complaint *complaint)
{
    struct oa_cuda_context context = {.gpu = oa_cuda_gpu(gpu)};
    OA_TRY(oa_calls_resolve(gpu->library, OA_CUDA_OFFLOAD_CALLS(OA_CALL_NAME), &context.calls,
                            complaint));
    OA_TRY(read_limits(context.gpu, limits, complaint));
    context.most_shared_bytes = limits->most_shared_bytes;
    if (oa_gpu_settings()->stack_bytes > 0)
        OA_TRY(OA_IN_CONTEXT(&context, OA_OURS, complaint, cuCtxSetLimit, CU_LIMIT_STACK_SIZE,
                             oa_gpu_settings()->stack_bytes));
    *result = memcpy(oa_records_require(NULL, sizeof context), &context, sizeof context);
    return OA_OK;
}

static oa_status find_pinned(void *record, uintptr_t host, size_t size, uintptr_t *address,
                             struct oa_complaint *complaint)
{
    const struct oa_cuda_context *context = record;
    CUpointer_attribute attributes[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                        CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    unsigned type = 0;
    CUdeviceptr begin = 0;
    size_t length = 0;
    void *answers[] = {&type, &begin, &length};
    OA_TRY(oa_cuda_enter(context->gpu, complaint));
    CUresult result =
        context->calls.cuPointerGetAttributes(OA_COUNT(attributes), attributes, answers, host);
    bool is_pinned = result == CUDA_SUCCESS && type != 0 &&
                     oa_range_covers(oa_range_at(begin, length), oa_range_at(host, size));
    *address = is_pinned ? host : 0;
    /* For ordinary memory, cuda.h promises both success and this error. */
    return oa_cuda_conclude(context, "cuPointerGetAttributes",
                            result == CUDA_ERROR_INVALID_CONTEXT ? CUDA_SUCCESS : result,
                            complaint);
}

static bool has_shut_down(void *record)
{
    const struct oa_cuda_gpu *gpu = ((const struct oa_cuda_context *)record)->gpu;
    /* Relaxed: the GPU has long been open. */
    CUresult result =
        gpu->calls->cuCtxPushCurrent(atomic_load_explicit(&gpu->context, memory_order_relaxed));
    if (result == CUDA_SUCCESS)
        oa_cuda_leave(gpu);
    return oa_cuda_is_gone(result);
}

static const struct oa_gpu_vendor nvidia = {
    .start = start,
    .find_pinned = find_pinned,
    .load = oa_cuda_load,
    .unload = oa_cuda_unload,
    .find_variable = oa_cuda_find_variable,
    .find_kernel = oa_cuda_find_kernel,
    .procedures = {"nvptx$device$init", "nvptx$device$fini"},
    .lacks_procedure_arrays = true,
    .create_stream = oa_cuda_create_stream,
    .copy = oa_cuda_copy,
    .copy_from_peer = oa_cuda_copy_from_peer,
    .fill = oa_cuda_fill,
    .launch = oa_cuda_launch,
    .set_mark = oa_cuda_set_mark,
    .wait_for_mark = oa_cuda_wait_for_mark,
    .poll = oa_cuda_poll,
    .wait = oa_cuda_wait_for_stream,
    .has_shut_down = has_shut_down,
};

static int count(struct oa_complaint *why_none)
{
    return oa_gpu_device_count(OA_GPU_CUDA, why_none);
}

static oa_status open_device(struct oa_device *device, struct oa_complaint *complaint)
{
    return oa_gpu_device_open(device, OA_GPU_CUDA, &nvidia, complaint);
}

const struct oa_device_operations oa_cuda_device_operations = {.accepts = accepts,
                                                               .count = count,
                                                               .fit = fit,
                                                               .open = open_device,
                                                               .open_view = oa_cuda_open_view,
                                                               .wait_for_view =
                                                                   oa_cuda_wait_for_stream,
                                                               .close_view = oa_cuda_close_view,
                                                               OA_GPU_OPERATIONS};
