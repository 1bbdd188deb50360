/* Starting and stopping, the agents, and the statuses' texts. */
#include "runtime.h"

#include <stdio.h>
#include <time.h>

const struct vendor vendor = {"HSA", "gfx90a", 64, 4 * KIB, HSA_STATUS_ERROR, 64};

enum { FIRST_AGENT = 0xa9e000, FIRST_ISA = 0x15a000, TEXT_SIZE = 64, UUID_SIZE = 21 };

/* Of the clock that kernels read. It is newer than Debian's header. */
enum { AGENT_TIMESTAMP_FREQUENCY = 0xa016 };

bool is_started(void)
{
    return count_objects(REFERENCE) > 0;
}

hsa_status_t hsa_init(void)
{
    FALLIBLE_CALL();
    watch_process();
    create_object(REFERENCE, sizeof(struct object), 0);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_shut_down(void)
{
    STARTED_CALL();
    destroy_object(oldest_object(REFERENCE));
    if (is_started())
        return HSA_STATUS_SUCCESS;
    if (count_objects(MEMORY) > 0)
        misuse("the last reference is gone, and takes memory with it that was never freed");
    destroy_owned(RUNTIME);
    return HSA_STATUS_SUCCESS;
}

uint64_t timestamp(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TIMESTAMPS_PER_SECOND + now.tv_nsec;
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
    FALLIBLE_CALL();
    /* It is a fair way to ask whether the runtime is started. */
    if (!is_started())
        return HSA_STATUS_ERROR_NOT_INITIALIZED;
    REQUIRE_ARGUMENT(value);
    switch (attribute) {
        // NOLINTBEGIN(bugprone-branch-clone): it is a table
        ANSWER(HSA_SYSTEM_INFO_VERSION_MAJOR, uint16_t, 1);
        ANSWER(HSA_SYSTEM_INFO_VERSION_MINOR, uint16_t, 1);
        ANSWER(HSA_SYSTEM_INFO_TIMESTAMP, uint64_t, timestamp());
        ANSWER(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, uint64_t, TIMESTAMPS_PER_SECOND);
        ANSWER(HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT, uint64_t, UINT64_MAX);
        ANSWER(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED, bool, settings.has_svm);
        ANSWER(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, bool, settings.reports_pageable);
        // NOLINTEND(bugprone-branch-clone)
    default:
        stop("the stand-in has no answer for attribute %#x", attribute);
    }
}

hsa_agent_t agent_of(int device)
{
    return (hsa_agent_t){FIRST_AGENT + device};
}

hsa_status_t find_agent(hsa_agent_t agent, int *device)
{
    uint64_t number = agent.handle - FIRST_AGENT;
    REQUIRE(number < (uint64_t)settings.devices || number == HOST, HSA_STATUS_ERROR_INVALID_AGENT,
            "%#lx is no agent", agent.handle);
    *device = (int)number;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t agent, void *data), void *data)
{
    {
        STARTED_CALL();
        REQUIRE_ARGUMENT(callback);
    }
    TRY(callback(agent_of(HOST), data));
    for (int device = 0; device < settings.devices; device++)
        TRY(callback(agent_of(device), data));
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t answer_text(void *value, size_t size, const char *prefix, const char *text)
{
    memset(value, 0, size);
    snprintf(value, size, "%s%s", prefix, text);
    return HSA_STATUS_SUCCESS;
}

typedef struct {
    uint16_t x, y, z;
} workgroup_size;

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    STARTED_CALL();
    int device;
    TRY(find_agent(agent, &device));
    REQUIRE_ARGUMENT(value);
    bool is_gpu = device != HOST;
    const char *name = is_gpu ? settings.architectures[device] : "CPU";
    uint32_t node = is_gpu ? device + 1 : 0, threads = is_gpu ? MAX_WORKGROUP_SIZE : 0;
    switch ((int)attribute) {
    case HSA_AGENT_INFO_NAME:
        return answer_text(value, TEXT_SIZE, "", name);
    case HSA_AGENT_INFO_VENDOR_NAME:
        return answer_text(value, TEXT_SIZE, "", is_gpu ? "AMD" : "CPU");
    case HSA_AMD_AGENT_INFO_PRODUCT_NAME:
        return answer_text(value, TEXT_SIZE, "Stand-in ", name);
    case HSA_AMD_AGENT_INFO_UUID:
        return is_gpu ? answer_text(value, UUID_SIZE, "GPU-5a5a5a5a5a5a5a5",
                                    (char[]){(char)('0' + device), '\0'})
                      : answer_text(value, UUID_SIZE, "CPU-", "XX");
        // NOLINTBEGIN(bugprone-branch-clone): it is a table
        ANSWER(HSA_AGENT_INFO_DEVICE, hsa_device_type_t,
               is_gpu ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU);
        ANSWER(HSA_AGENT_INFO_FEATURE, hsa_agent_feature_t,
               is_gpu ? HSA_AGENT_FEATURE_KERNEL_DISPATCH : 0);
        ANSWER(HSA_AGENT_INFO_PROFILE, hsa_profile_t, is_gpu ? HSA_PROFILE_BASE : HSA_PROFILE_FULL);
        ANSWER(HSA_AGENT_INFO_WAVEFRONT_SIZE, uint32_t, is_gpu ? settings.warp : 0);
        ANSWER(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, uint32_t, threads);
        ANSWER(HSA_AGENT_INFO_WORKGROUP_MAX_DIM, workgroup_size, threads, threads, threads);
        ANSWER(HSA_AGENT_INFO_GRID_MAX_SIZE, uint32_t, UINT32_MAX);
        ANSWER(HSA_AGENT_INFO_GRID_MAX_DIM, hsa_dim3_t, UINT32_MAX, UINT32_MAX, UINT32_MAX);
        ANSWER(HSA_AGENT_INFO_QUEUES_MAX, uint32_t, 128);
        ANSWER(HSA_AGENT_INFO_QUEUE_MIN_SIZE, uint32_t, MIN_QUEUE_SIZE);
        ANSWER(HSA_AGENT_INFO_QUEUE_MAX_SIZE, uint32_t, MAX_QUEUE_SIZE);
        ANSWER(HSA_AGENT_INFO_QUEUE_TYPE, hsa_queue_type32_t, HSA_QUEUE_TYPE_MULTI);
        ANSWER(HSA_AGENT_INFO_NODE, uint32_t, node);
        ANSWER(HSA_AGENT_INFO_ISA, hsa_isa_t, is_gpu ? FIRST_ISA + device : 0);
        ANSWER(HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, uint32_t, node);
        ANSWER(HSA_AMD_AGENT_INFO_DOMAIN, uint32_t, 0);
        ANSWER(HSA_AMD_AGENT_INFO_BDFID, uint32_t, node << 8);
        ANSWER(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, uint32_t, settings.multiprocessors);
        ANSWER(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, uint32_t, 32);
        ANSWER(HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, uint32_t, 4);
        ANSWER(HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, uint32_t, 1000);
        ANSWER(AGENT_TIMESTAMP_FREQUENCY, uint64_t, TIMESTAMPS_PER_SECOND);
        // NOLINTEND(bugprone-branch-clone)
    default:
        stop("the stand-in has no answer for attribute %#x", attribute);
    }
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent,
                                    hsa_status_t (*callback)(hsa_isa_t isa, void *data), void *data)
{
    int device;
    {
        STARTED_CALL();
        TRY(find_agent(agent, &device));
        REQUIRE_ARGUMENT(callback);
    }
    return device == HOST ? HSA_STATUS_SUCCESS : callback((hsa_isa_t){FIRST_ISA + device}, data);
}

int name_isa(int device, char name[ISA_NAME_SIZE])
{
    return snprintf(name, ISA_NAME_SIZE, "amdgcn-amd-amdhsa--%s:sramecc+:xnack%c",
                    settings.architectures[device], settings.reports_pageable ? '+' : '-');
}

/* The header leaves it open whether the name's NUL is counted and written. Here it is not. */
hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    STARTED_CALL();
    uint64_t device = isa.handle - FIRST_ISA;
    REQUIRE(device < (uint64_t)settings.devices, HSA_STATUS_ERROR_INVALID_ISA, "%#lx is no ISA",
            isa.handle);
    REQUIRE_ARGUMENT(value);
    char name[ISA_NAME_SIZE];
    int length = name_isa((int)device, name);
    switch (attribute) {
        ANSWER(HSA_ISA_INFO_NAME_LENGTH, uint32_t, length);
    case HSA_ISA_INFO_NAME:
        memcpy(value, name, length);
        return HSA_STATUS_SUCCESS;
    default:
        stop("the stand-in has no answer for attribute %#x", attribute);
    }
}

#define STATUS(name, text) {HSA_STATUS_##name, "HSA_STATUS_" #name ": " text}

static const struct {
    int code;
    const char *text;
} statuses[] = {
    STATUS(SUCCESS, "no error"),
    STATUS(INFO_BREAK, "the callback has ended the walk"),
    STATUS(ERROR, "unknown error"),
    STATUS(ERROR_INVALID_ARGUMENT, "invalid argument"),
    STATUS(ERROR_INVALID_QUEUE_CREATION, "the agent has no such queue"),
    STATUS(ERROR_INVALID_ALLOCATION, "the allocation is invalid"),
    STATUS(ERROR_INVALID_AGENT, "no such agent"),
    STATUS(ERROR_INVALID_SIGNAL, "no such signal"),
    STATUS(ERROR_INVALID_QUEUE, "no such queue"),
    STATUS(ERROR_OUT_OF_RESOURCES, "out of resources"),
    STATUS(ERROR_INVALID_PACKET_FORMAT, "the packet is malformed"),
    STATUS(ERROR_NOT_INITIALIZED, "the runtime is not initialized"),
    STATUS(ERROR_INCOMPATIBLE_ARGUMENTS, "the arguments do not fit together"),
    STATUS(ERROR_INVALID_ISA, "no such instruction set"),
    STATUS(ERROR_INVALID_CODE_OBJECT, "the code object is invalid"),
    STATUS(ERROR_INVALID_EXECUTABLE, "no such executable"),
    STATUS(ERROR_FROZEN_EXECUTABLE, "the executable is frozen"),
    STATUS(ERROR_INVALID_SYMBOL_NAME, "no such symbol"),
    STATUS(ERROR_EXCEPTION, "the kernel raised an exception"),
    STATUS(ERROR_INVALID_EXECUTABLE_SYMBOL, "the symbol is invalid"),
    STATUS(ERROR_INVALID_CODE_OBJECT_READER, "no such reader"),
    STATUS(ERROR_INVALID_MEMORY_POOL, "no such pool"),
    STATUS(ERROR_MEMORY_APERTURE_VIOLATION, "the address is out of range"),
    STATUS(ERROR_ILLEGAL_INSTRUCTION, "illegal instruction"),
    STATUS(ERROR_MEMORY_FAULT, "illegal memory access"),
};

hsa_status_t hsa_status_string(hsa_status_t status, const char **status_string)
{
    FALLIBLE_CALL();
    REQUIRE_ARGUMENT(status_string);
    for (size_t i = 0; i < COUNT(statuses); i++) {
        if (statuses[i].code == (int)status) {
            *status_string = statuses[i].text;
            return HSA_STATUS_SUCCESS;
        }
    }
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}
