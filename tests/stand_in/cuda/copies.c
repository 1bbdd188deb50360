/* Copies and fills. Even a call without "Async" in its name waits only where the driver promises
 * to: when the host's own memory is written, or pinned memory is read. */
#include <stdlib.h>

#include "../core/transfer.h"
#include "driver.h"

enum side { EITHER_SIDE, HOST_SIDE, DEVICE_SIDE };

static CUresult check_side(uintptr_t address, size_t size, enum side side)
{
    const struct allocation *allocation = allocation_at(address);
    REQUIRE_VALUE(address);
    REQUIRE(allocation || side != DEVICE_SIDE, CUDA_ERROR_INVALID_VALUE,
            "%#lx is not device memory, or is freed", address);
    REQUIRE(!allocation || allocation->host == allocation->span.start || side != HOST_SIDE,
            CUDA_ERROR_INVALID_VALUE, "%#lx is not host memory", address);
    REQUIRE(!allocation || span_holds(allocation->span, address, size), CUDA_ERROR_INVALID_VALUE,
            "%zu bytes at %#lx reach past their allocation", size, address);
    const struct allocation *registration = registration_over((struct span){address, 1});
    REQUIRE(!registration || span_holds((struct span){registration->host, registration->span.size},
                                        address, size),
            CUDA_ERROR_INVALID_VALUE, "%zu bytes at %#lx reach past their registration", size,
            address);
    return CUDA_SUCCESS;
}

static void run(struct work *work)
{
    int error = is_ruined(work) ? 0 : run_transfer((struct transfer *)work);
    if (error)
        fail_fatally(work, error);
}

static struct transfer *enqueue_transfer(struct stream *stream, uintptr_t to, uintptr_t from,
                                         size_t size)
{
    struct transfer *transfer = create_transfer(sizeof *transfer, 0, run, to, from, size);
    enqueue(stream, &transfer->work);
    return transfer;
}

static CUresult copy_later(struct stream *stream, uintptr_t to, enum side to_side, uintptr_t from,
                           enum side from_side, size_t size)
{
    if (size == 0)
        return CUDA_SUCCESS;
    TRY(check_side(to, size, to_side));
    TRY(check_side(from, size, from_side));
    enqueue_transfer(stream, to, from, size);
    return CUDA_SUCCESS;
}

static bool is_on_device(uintptr_t address)
{
    const struct allocation *allocation = allocation_at(address);
    return allocation && !allocation->host;
}

static CUresult copy(struct context *context, uintptr_t to, enum side to_side, uintptr_t from,
                     enum side from_side, size_t size)
{
    struct stream *stream = &context->default_stream;
    bool is_staged = is_on_device(to) && !allocation_known_as(from);
    if (is_staged)
        TRY(synchronize(stream));
    TRY(copy_later(stream, to, to_side, from, from_side, size));
    if (size == 0)
        return CUDA_SUCCESS;
    struct transfer *transfer = find_object(WORK, stream->tail);
    transfer->work.looks_synchronous = true;
    if (is_staged) {
        transfer->work.payload = memcpy(new_record(size), (void *)from, size);
        transfer->from = (uintptr_t)transfer->work.payload;
        return CUDA_SUCCESS;
    }
    return is_on_device(to) && is_on_device(from) ? CUDA_SUCCESS : synchronize(stream);
}

#define COPIES(name, to_type, to, to_side, from_type, from, from_side)                             \
    CUresult name(to_type to, from_type from, size_t ByteCount)                                    \
    {                                                                                              \
        CONTEXT_CALL();                                                                            \
        return copy(context, (uintptr_t)(to), to_side, (uintptr_t)(from), from_side, ByteCount);   \
    }                                                                                              \
    CUresult name##Async(to_type to, from_type from, size_t ByteCount, CUstream hStream)           \
    {                                                                                              \
        STREAM_CALL(hStream);                                                                      \
        return copy_later(stream, (uintptr_t)(to), to_side, (uintptr_t)(from), from_side,          \
                          ByteCount);                                                              \
    }

COPIES(cuMemcpy, CUdeviceptr, dst, EITHER_SIDE, CUdeviceptr, src, EITHER_SIDE)
COPIES(cuMemcpyHtoD, CUdeviceptr, dstDevice, DEVICE_SIDE, const void *, srcHost, HOST_SIDE)
COPIES(cuMemcpyDtoH, void *, dstHost, HOST_SIDE, CUdeviceptr, srcDevice, DEVICE_SIDE)
COPIES(cuMemcpyDtoD, CUdeviceptr, dstDevice, DEVICE_SIDE, CUdeviceptr, srcDevice, DEVICE_SIDE)

static CUresult check_owner(CUdeviceptr address, CUcontext handle)
{
    struct context *context;
    TRY(find_context(handle, &context));
    const struct allocation *allocation = allocation_at(address);
    REQUIRE(!is_on_device(address) || allocation->device == context->device,
            CUDA_ERROR_INVALID_VALUE, "%#llx is not memory of device %d", address, context->device);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyPeer(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                      CUcontext srcContext, size_t ByteCount)
{
    CONTEXT_CALL();
    TRY(check_owner(dstDevice, dstContext));
    TRY(check_owner(srcDevice, srcContext));
    return copy(context, dstDevice, DEVICE_SIDE, srcDevice, DEVICE_SIDE, ByteCount);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr dstDevice, CUcontext dstContext, CUdeviceptr srcDevice,
                           CUcontext srcContext, size_t ByteCount, CUstream hStream)
{
    STREAM_CALL(hStream);
    TRY(check_owner(dstDevice, dstContext));
    TRY(check_owner(srcDevice, srcContext));
    return copy_later(stream, dstDevice, DEVICE_SIDE, srcDevice, DEVICE_SIDE, ByteCount);
}

static CUresult fill(struct stream *stream, CUdeviceptr to, uint32_t value, size_t width,
                     size_t count, bool looks_synchronous)
{
    if (count == 0)
        return CUDA_SUCCESS;
    REQUIRE_VALUE(to % width == 0 && count <= SIZE_MAX / width);
    TRY(check_side(to, count * width, DEVICE_SIDE));
    struct transfer *transfer = enqueue_transfer(stream, to, 0, count * width);
    transfer->pattern = value * (width == 1 ? 0x01010101U : width == 2 ? 0x00010001U : 1U);
    transfer->work.looks_synchronous = looks_synchronous;
    bool waits = looks_synchronous && allocation_at(to)->kind == STAND_IN_PINNED;
    return waits ? synchronize(stream) : CUDA_SUCCESS;
}

#define FILLS(name, type, value)                                                                   \
    CUresult name(CUdeviceptr dstDevice, type value, size_t N)                                     \
    {                                                                                              \
        CONTEXT_CALL();                                                                            \
        return fill(&context->default_stream, dstDevice, value, sizeof(value), N, true);           \
    }                                                                                              \
    CUresult name##Async(CUdeviceptr dstDevice, type value, size_t N, CUstream hStream)            \
    {                                                                                              \
        STREAM_CALL(hStream);                                                                      \
        return fill(stream, dstDevice, value, sizeof(value), N, false);                            \
    }

FILLS(cuMemsetD8, unsigned char, uc)
FILLS(cuMemsetD16, unsigned short, us)
FILLS(cuMemsetD32, unsigned int, ui)
