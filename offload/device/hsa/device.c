/* AMD GPUs, through the HSA runtime: which images they run, and what they can do. */
#include <stdio.h>
#include <stdlib.h>

#include "abi/private.h"
#include "offload/base/records.h"
#include "offload/device/gpu/operations.h"
#include "offload/device/hsa/context.h"
#include "offload/device/hsa/target.h"

/* The lookup enters the dynamic loader, so it is done in `count`, under no lock. */
static struct oa_hsa_offload_calls calls;
static struct oa_complaint why_no_calls;
static bool has_calls;

static void find_calls(void)
{
    has_calls =
        oa_calls_resolve(oa_private_gpu_at(OA_GPU_HSA, 0)->library,
                         OA_HSA_OFFLOAD_CALLS(OA_CALL_NAME), &calls, &why_no_calls) == OA_OK;
}

static int count(struct oa_complaint *why_none)
{
    static pthread_once_t finding = PTHREAD_ONCE_INIT;
    int gpus = oa_gpu_device_count(OA_GPU_HSA, why_none);
    if (gpus > 0)
        pthread_once(&finding, find_calls);
    return gpus;
}

/* ---- Images ---- */

static bool accepts(const void *bytes, size_t size)
{
    return oa_hsa_image_version(bytes, size) != 0;
}

struct matching {
    struct oa_text image;
    const char *call; /* the one whose result ends the walk */
    int fit;
    char own[128]; /* the name of the GPU's first ISA; generic ones follow it */
};

static hsa_status_t match_isa(hsa_isa_t isa, void *context)
{
    enum { NOT_GENERIC = 16 };
    struct matching *matching = context;
    char name[sizeof matching->own] = "";
    uint32_t length = 0;
    hsa_status_t result = calls.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length);
    if (result == HSA_STATUS_SUCCESS && length < sizeof name)
        result = calls.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name);
    if (result != HSA_STATUS_SUCCESS)
        matching->call = "hsa_isa_get_info_alt";
    struct oa_text device = oa_text_from(name);
    if (result != HSA_STATUS_SUCCESS || !oa_text_skip(&device, OA_HSA_TRIPLE))
        return result;
    int fit = oa_hsa_target_fit(matching->image, device);
    if (fit > 0 && !strstr(name, "generic"))
        fit += NOT_GENERIC;
    if (fit > matching->fit)
        matching->fit = fit;
    if (matching->own[0] == '\0')
        memcpy(matching->own, device.start, device.length);
    return HSA_STATUS_SUCCESS;
}

static int fit(int ordinal, const struct oa_offer *offer, struct oa_complaint *why_not)
{
    const struct oa_hsa_gpu *gpu = oa_hsa_gpu(oa_private_gpu_at(OA_GPU_HSA, ordinal));
    struct matching matching = {.image = oa_hsa_image_target(offer->bytes, offer->size),
                                .call = "hsa_agent_iterate_isas"};
    if (!has_calls) {
        *why_not = why_no_calls;
        return 0;
    }
    hsa_status_t result = calls.hsa_agent_iterate_isas(gpu->agent, match_isa, &matching);
    if (oa_hsa_check(gpu->calls, matching.call, result, why_not) != OA_OK)
        return OA_FIT_UNKNOWN;
    if (matching.fit == 0) {
        char name[64];
        (void)snprintf(name, sizeof name, "%.*s", OA_TEXT_SHOWN(matching.image));
        return oa_gpu_refuse_architecture(&gpu->base, name[0] ? name : "no known GPU", matching.own,
                                          why_not);
    }
    bool can_share = true;
    if (offer->shares_memory &&
        OA_HSA_CALL(gpu, &calls, why_not, hsa_system_get_info,
                    HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &can_share) != OA_OK)
        return OA_FIT_UNKNOWN;
    return can_share ? matching.fit : oa_gpu_refuse_sharing(&gpu->base, "try HSA_XNACK=1", why_not);
}

/* ---- Starting ---- */

struct group_search {
    const struct oa_hsa_calls *calls;
    const char *call; /* the one whose result ends the walk */
    size_t bytes;
};

static hsa_status_t measure_group_pool(hsa_amd_memory_pool_t pool, void *context)
{
    struct group_search *search = context;
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GLOBAL;
    hsa_status_t result = search->calls->hsa_amd_memory_pool_get_info(
        pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    if (result == HSA_STATUS_SUCCESS && segment == HSA_AMD_SEGMENT_GROUP)
        result = search->calls->hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE,
                                                             &search->bytes);
    if (result != HSA_STATUS_SUCCESS)
        search->call = "hsa_amd_memory_pool_get_info";
    return result;
}

/* Of the counter that kernels read. Older runtimes do not tell, and it is 100 MHz on the
 * GPUs that they know. */
static oa_status read_clock_rate(const struct oa_hsa_gpu *gpu, uint64_t *hz,
                                 struct oa_complaint *complaint)
{
    enum { TIMESTAMP_FREQUENCY = 0xA016 };
    *hz = 100000000;
    hsa_status_t result =
        gpu->calls->hsa_agent_get_info(gpu->agent, (hsa_agent_info_t)TIMESTAMP_FREQUENCY, hz);
    return result == HSA_STATUS_ERROR_INVALID_ARGUMENT
               ? OA_OK
               : oa_hsa_check(gpu->calls, "hsa_agent_get_info", result, complaint);
}

static oa_status read_limits(const struct oa_hsa_gpu *gpu, struct oa_gpu_limits *limits,
                             struct oa_complaint *complaint)
{
    *limits = (struct oa_gpu_limits){.usual_threads = 256, .most_teams = INT32_MAX};
    uint32_t unit_waves = 0, grid_threads = 0;
    struct group_search group = {gpu->calls, "hsa_amd_agent_iterate_memory_pools", 0};
    const struct {
        int attribute;
        uint32_t *value;
    } questions[] = {{HSA_AGENT_INFO_WAVEFRONT_SIZE, &limits->warp},
                     {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &limits->most_threads},
                     {HSA_AGENT_INFO_GRID_MAX_SIZE, &grid_threads},
                     {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &limits->units},
                     {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &unit_waves}};
    for (size_t i = 0; i < OA_COUNT(questions); i++)
        OA_TRY(OA_HSA_CALL(gpu, gpu->calls, complaint, hsa_agent_get_info, gpu->agent,
                           (hsa_agent_info_t)questions[i].attribute, questions[i].value));
    hsa_status_t result =
        gpu->calls->hsa_amd_agent_iterate_memory_pools(gpu->agent, measure_group_pool, &group);
    OA_TRY(oa_hsa_check(gpu->calls, group.call, result, complaint));
    limits->unit_threads = unit_waves * limits->warp;
    limits->most_grid_threads = grid_threads;
    limits->most_shared_bytes = (uint32_t)group.bytes;
    return read_clock_rate(gpu, &limits->clock_hz, complaint);
}

static oa_status start(const struct oa_gpu *gpu, void **result, struct oa_gpu_limits *limits,
                       struct oa_complaint *complaint)
{
    uint64_t ticks_per_second = 0;
    OA_TRY(read_limits(oa_hsa_gpu(gpu), limits, complaint));
    OA_TRY(OA_HSA_CALL(oa_hsa_gpu(gpu), &calls, complaint, hsa_system_get_info,
                       HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &ticks_per_second));
    bool has_svm = false;
    OA_TRY(OA_HSA_CALL(oa_hsa_gpu(gpu), &calls, complaint, hsa_system_get_info,
                       HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED, &has_svm));
    struct oa_hsa_context *context = oa_records_require(NULL, sizeof *context);
    *context = (struct oa_hsa_context){oa_hsa_gpu(gpu), calls, .ticks_per_second = ticks_per_second,
                                       .has_svm = has_svm};
    for (int i = 0; i < OA_HSA_QUEUES; i++)
        pthread_mutex_init(&context->queues[i].lock, NULL);
    *result = context;
    return OA_OK;
}

static bool has_shut_down(void *context)
{
    (void)context;
    uint64_t unused;
    return calls.hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &unused) ==
           HSA_STATUS_ERROR_NOT_INITIALIZED;
}

static const struct oa_gpu_vendor amd = {
    .start = start,
    .find_pinned = oa_hsa_find_pinned,
    .load = oa_hsa_load,
    .unload = oa_hsa_unload,
    .find_variable = oa_hsa_find_variable,
    .find_kernel = oa_hsa_find_kernel,
    .procedures = {"amdgcn.device.init", "amdgcn.device.fini"},
    .create_stream = oa_hsa_create_stream,
    .copy = oa_hsa_copy,
    .copy_from_peer = oa_hsa_copy_from_peer,
    .fill = oa_hsa_fill,
    .launch = oa_hsa_launch,
    .set_mark = oa_hsa_set_mark,
    .wait_for_mark = oa_hsa_wait_for_mark,
    .poll = oa_hsa_poll,
    .wait = oa_hsa_wait_for_stream,
    .has_shut_down = has_shut_down,
};

static oa_status open_device(struct oa_device *device, struct oa_complaint *complaint)
{
    return oa_gpu_device_open(device, OA_GPU_HSA, &amd, complaint);
}

const struct oa_device_operations oa_hsa_device_operations = {.accepts = accepts,
                                                              .count = count,
                                                              .fit = fit,
                                                              .open = open_device,
                                                              .open_view = oa_hsa_open_view,
                                                              .wait_for_view = oa_hsa_wait_for_view,
                                                              .close_view = oa_hsa_close_view,
                                                              OA_GPU_OPERATIONS};
