/* Starting and stopping, the devices, and the errors' texts. */
#include "driver.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

const struct vendor vendor = {"CUDA", "sm_90", 32, 256, CUDA_ERROR_UNKNOWN, 48};

static bool has_started, has_shut_down;

static void shut_down(void)
{
    HOLD_LOCK();
    has_shut_down = true;
}

bool is_started(void)
{
    return has_started;
}

CUresult check_started(void)
{
    if (has_shut_down)
        return CUDA_ERROR_DEINITIALIZED;
    REQUIRE(has_started, CUDA_ERROR_NOT_INITIALIZED, "cuInit has not succeeded");
    return CUDA_SUCCESS;
}

CUresult check_device(CUdevice device)
{
    REQUIRE(device >= 0 && device < settings.devices, CUDA_ERROR_INVALID_DEVICE,
            "there is no device %d", device);
    return CUDA_SUCCESS;
}

int compute_capability(CUdevice device)
{
    return (int)strtol(settings.architectures[device] + strlen("sm_"), NULL, 10);
}

CUresult cuInit(unsigned int Flags)
{
    FALLIBLE_CALL();
    REQUIRE_VALUE(Flags == 0);
    if (settings.devices == 0)
        return CUDA_ERROR_NO_DEVICE;
    if (!has_started && settings.shuts_down_early)
        atexit(shut_down);
    has_started = true;
    watch_process();
    return check_started();
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    FALLIBLE_CALL();
    REQUIRE_VALUE(driverVersion);
    *driverVersion = settings.version ? settings.version : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    STARTED_CALL();
    REQUIRE_VALUE(count);
    *count = settings.devices;
    return CUDA_SUCCESS;
}

#define DEVICE_QUERY(result, device)                                                               \
    STARTED_CALL();                                                                                \
    TRY(check_device(device));                                                                     \
    REQUIRE_VALUE(result)

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    DEVICE_QUERY(device, ordinal);
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    DEVICE_QUERY(name && len > 0, dev);
    snprintf(name, len, "Stand-in %s", settings.architectures[dev]);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice dev)
{
    DEVICE_QUERY(uuid, dev);
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        uuid->bytes[i] = (char)(0x80 + 0x10 * dev + i);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetPCIBusId(char *pciBusId, int len, CUdevice dev)
{
    DEVICE_QUERY(pciBusId && len > 0, dev);
    snprintf(pciBusId, len, "0000:%02X:00.0", dev + 1);
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    DEVICE_QUERY(bytes, dev);
    *bytes = settings.memory;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *canAccessPeer, CUdevice dev, CUdevice peerDev)
{
    DEVICE_QUERY(canAccessPeer, dev);
    TRY(check_device(peerDev));
    *canAccessPeer = settings.has_peer && dev != peerDev;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    DEVICE_QUERY(pi, dev);
#define ANSWER(name, value)                                                                        \
    case CU_DEVICE_ATTRIBUTE_##name:                                                               \
        *pi = (value);                                                                             \
        return CUDA_SUCCESS
    switch (attrib) {
        // NOLINTBEGIN(bugprone-branch-clone): it is a table
        ANSWER(COMPUTE_CAPABILITY_MAJOR, compute_capability(dev) / 10);
        ANSWER(COMPUTE_CAPABILITY_MINOR, compute_capability(dev) % 10);
        ANSWER(WARP_SIZE, settings.warp);
        ANSWER(MULTIPROCESSOR_COUNT, settings.multiprocessors);
        ANSWER(MAX_THREADS_PER_MULTIPROCESSOR, THREADS_PER_MULTIPROCESSOR);
        ANSWER(MAX_BLOCKS_PER_MULTIPROCESSOR, 32);
        ANSWER(MAX_THREADS_PER_BLOCK, MAX_THREADS_PER_BLOCK);
        ANSWER(MAX_BLOCK_DIM_X, MAX_THREADS_PER_BLOCK);
        ANSWER(MAX_BLOCK_DIM_Y, MAX_THREADS_PER_BLOCK);
        ANSWER(MAX_BLOCK_DIM_Z, MAX_BLOCK_DEPTH);
        ANSWER(MAX_GRID_DIM_X, INT_MAX);
        ANSWER(MAX_GRID_DIM_Y, MAX_GRID_HEIGHT);
        ANSWER(MAX_GRID_DIM_Z, MAX_GRID_HEIGHT);
        ANSWER(MAX_REGISTERS_PER_BLOCK, 65536);
        ANSWER(MAX_SHARED_MEMORY_PER_BLOCK, SHARED_BYTES);
        ANSWER(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, SHARED_BYTES_OPTED_IN);
        ANSWER(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, SHARED_BYTES_OPTED_IN + KIB);
        ANSWER(CLOCK_RATE, 1000000);
        ANSWER(COMPUTE_MODE, CU_COMPUTEMODE_DEFAULT);
        ANSWER(INTEGRATED, 0);
        ANSWER(PCI_DOMAIN_ID, 0);
        ANSWER(PCI_BUS_ID, dev + 1);
        ANSWER(PCI_DEVICE_ID, 0);
        ANSWER(HOST_NUMA_ID, 0);
        ANSWER(UNIFIED_ADDRESSING, 1);
        ANSWER(CAN_MAP_HOST_MEMORY, 1);
        ANSWER(HOST_REGISTER_SUPPORTED, 1);
        ANSWER(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM, 0);
        ANSWER(MANAGED_MEMORY, settings.has_managed);
        ANSWER(CONCURRENT_MANAGED_ACCESS, settings.has_managed && settings.has_concurrent);
        ANSWER(PAGEABLE_MEMORY_ACCESS, settings.reports_pageable);
        ANSWER(MEMORY_POOLS_SUPPORTED, settings.has_async);
        ANSWER(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED, 0);
        // NOLINTEND(bugprone-branch-clone)
    default:
        stop("the stand-in has no answer for attribute %d", attrib);
    }
}

#define ERROR(name, text) {CUDA_ERROR_##name, "CUDA_ERROR_" #name, text}

static const struct error {
    CUresult code;
    const char *name, *text;
} errors[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    ERROR(INVALID_VALUE, "invalid argument"),
    ERROR(OUT_OF_MEMORY, "out of memory"),
    ERROR(NOT_INITIALIZED, "the driver is not initialized"),
    ERROR(DEINITIALIZED, "the driver is shutting down"),
    ERROR(STUB_LIBRARY, "the driver is a stub"),
    ERROR(NO_DEVICE, "no device was found"),
    ERROR(INVALID_DEVICE, "no such device"),
    ERROR(INVALID_IMAGE, "the image is invalid"),
    ERROR(INVALID_CONTEXT, "the context is invalid"),
    ERROR(NO_BINARY_FOR_GPU, "the image is for another GPU"),
    ERROR(UNSUPPORTED_LIMIT, "no such limit"),
    ERROR(PEER_ACCESS_UNSUPPORTED, "the devices cannot be peers"),
    ERROR(UNSUPPORTED_PTX_VERSION, "the PTX is too new"),
    ERROR(INVALID_HANDLE, "the handle is invalid"),
    ERROR(NOT_FOUND, "no such symbol"),
    ERROR(NOT_READY, "the work is not done yet"),
    ERROR(ILLEGAL_ADDRESS, "illegal memory access"),
    ERROR(LAUNCH_OUT_OF_RESOURCES, "the launch needs too many resources"),
    ERROR(LAUNCH_TIMEOUT, "the kernel did not end"),
    ERROR(PEER_ACCESS_ALREADY_ENABLED, "peer access is enabled already"),
    ERROR(CONTEXT_IS_DESTROYED, "the context is destroyed"),
    ERROR(ASSERT, "an assertion failed on the device"),
    ERROR(HOST_MEMORY_ALREADY_REGISTERED, "the memory is registered already"),
    ERROR(HOST_MEMORY_NOT_REGISTERED, "the memory is not registered"),
    ERROR(ILLEGAL_INSTRUCTION, "illegal instruction"),
    ERROR(MISALIGNED_ADDRESS, "misaligned address"),
    ERROR(LAUNCH_FAILED, "the kernel failed"),
    ERROR(NOT_PERMITTED, "the operation is not permitted"),
    ERROR(NOT_SUPPORTED, "the operation is not supported"),
    ERROR(SYSTEM_DRIVER_MISMATCH, "the kernel's driver has another version"),
    ERROR(UNKNOWN, "unknown error"),
};

/* As the real driver does, this sets the result to NULL for an unknown code. */
static CUresult describe(CUresult code, const char **result, bool by_name)
{
    REQUIRE_VALUE(result);
    *result = NULL;
    for (const struct error *error = errors; error < errors + COUNT(errors); error++)
        if (error->code == code)
            *result = by_name ? error->name : error->text;
    return *result ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorName(CUresult error, const char **pStr)
{
    FALLIBLE_CALL();
    return describe(error, pStr, true);
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    FALLIBLE_CALL();
    return describe(error, pStr, false);
}
