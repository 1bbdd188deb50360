#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "hip.h"
#include "library.h"
#include "rig.h"

#define HIP(name, ...) CHECK(FUNCTION(hip_file(), name)(__VA_ARGS__) == hipSuccess)

const char *hip_file(void)
{
    static const char *const files[] = {"libamdhip64.so.6", "libamdhip64.so.7", "libamdhip64.so.5"};
    for (size_t i = 0; i < COUNT(files); i++)
        if (dlopen(files[i], RTLD_NOW))
            return files[i];
    FAIL("the cases with streams need HIP: %s", dlerror());
}

static void open_runtime(void)
{
    CHECK(FUNCTION("libhsa-runtime64.so.1", hsa_init)() == HSA_STATUS_SUCCESS);
}

static void start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_runtime);
}

static void copy(void *to, const void *from, size_t size)
{
    HSA(hsa_memory_copy, to, from, size);
}

static hsa_status_t take_first_gpu(hsa_agent_t agent, void *result)
{
    hsa_device_type_t type;
    HSA(hsa_agent_get_info, agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_GPU && *(uint64_t *)result == 0)
        *(uint64_t *)result = agent.handle;
    return HSA_STATUS_SUCCESS;
}

/* Where Linux has SVM, only it knows of a lock. It refuses to answer for what is not mapped. */
static bool is_locked_in_place(const void *address)
{
    bool has_svm;
    hsa_amd_svm_attribute_pair_t access = {HSA_AMD_SVM_ATTRIB_ACCESS_QUERY, 0};
    HSA(hsa_system_get_info, HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED, &has_svm);
    HSA(hsa_iterate_agents, take_first_gpu, &access.value);
    return has_svm &&
           FUNCTION("libhsa-runtime64.so.1", hsa_amd_svm_attributes_get)(
               (void *)address, 1, &access, 1) == HSA_STATUS_SUCCESS &&
           access.attribute == HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE;
}

static enum stand_in_memory kind_at(const void *address)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    HSA(hsa_amd_pointer_info, address, &info, NULL, NULL, NULL);
    if (info.type != HSA_EXT_POINTER_TYPE_HSA)
        return info.type == HSA_EXT_POINTER_TYPE_LOCKED || is_locked_in_place(address)
                   ? STAND_IN_PINNED
                   : STAND_IN_PAGEABLE;
    hsa_device_type_t type;
    HSA(hsa_agent_get_info, info.agentOwner, HSA_AGENT_INFO_DEVICE, &type);
    return type == HSA_DEVICE_TYPE_GPU ? STAND_IN_DEVICE : STAND_IN_PINNED;
}

static void *create_stream(void)
{
    hipStream_t stream;
    HIP(hipStreamCreateWithFlags, &stream, hipStreamNonBlocking);
    return stream;
}

static void destroy_stream(void *stream)
{
    HIP(hipStreamDestroy, stream);
}

static void pause_stream(hipStream_t stream, hipError_t status, void *argument)
{
    (void)stream, (void)status;
    pause_on_hardware(argument);
}

static void set_later(void *stream, void *block, int byte, size_t size)
{
    HIP(hipStreamAddCallback, stream, pause_stream, NULL, 0);
    HIP(hipMemsetAsync, block, byte, size, stream);
}

static void wait_for(void *stream)
{
    HIP(hipStreamSynchronize, stream);
}

const struct rig hsa_rig = {OA_GPU_HSA,    "hsa",          start,     copy,    kind_at,
                            create_stream, destroy_stream, set_later, wait_for};
