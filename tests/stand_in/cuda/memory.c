/* Allocating, freeing and registering, and what the driver knows of a pointer. */
#include "driver.h"

CUresult allocate_in(struct context *context, enum stand_in_memory kind, size_t size,
                     struct allocation **result)
{
    REQUIRE_VALUE(size > 0);
    /* Managed memory may exceed the device's only with concurrent access. */
    if (kind == STAND_IN_MANAGED && !settings.has_concurrent &&
        size > settings.memory - bytes_in_use(kind, context->device))
        return CUDA_ERROR_OUT_OF_MEMORY;
    *result = allocate(kind, context->device, size, context->object.id);
    if (!*result)
        return CUDA_ERROR_OUT_OF_MEMORY;
    (*result)->access = kind == STAND_IN_DEVICE ? bit(context->device) | context->peers : EVERYONE;
    return CUDA_SUCCESS;
}

static CUresult allocate_address(struct context *context, enum stand_in_memory kind, size_t size,
                                 void *result)
{
    struct allocation *allocation;
    REQUIRE_VALUE(result);
    TRY(allocate_in(context, kind, size, &allocation));
    memcpy(result, &allocation->span.start, sizeof allocation->span.start);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    CONTEXT_CALL();
    return allocate_address(context, STAND_IN_DEVICE, bytesize, dptr);
}

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned int flags)
{
    CONTEXT_CALL();
    if (!settings.has_managed)
        return CUDA_ERROR_NOT_SUPPORTED;
    REQUIRE_VALUE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    return allocate_address(context, STAND_IN_MANAGED, bytesize, dptr);
}

CUresult cuMemAllocHost(void **pp, size_t bytesize)
{
    CONTEXT_CALL();
    return allocate_address(context, STAND_IN_PINNED, bytesize, (void *)pp);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned int Flags)
{
    CONTEXT_CALL();
    if (Flags & CU_MEMHOSTALLOC_WRITECOMBINED)
        stop("the stand-in has no write-combined memory");
    REQUIRE_VALUE(Flags <= (CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP));
    return allocate_address(context, STAND_IN_PINNED, bytesize, (void *)pp);
}

CUresult find_to_free(uintptr_t address, bool is_host, struct allocation **result)
{
    struct allocation *allocation = *result = allocation_at(address);
    REQUIRE(allocation && allocation->object.kind == MEMORY && !allocation->is_doomed &&
                allocation->span.start == address,
            CUDA_ERROR_INVALID_VALUE, "%#lx was not allocated, or is freed already", address);
    REQUIRE((allocation->kind == STAND_IN_PINNED) == is_host, CUDA_ERROR_INVALID_VALUE,
            "%#lx is for %s to free", address, is_host ? "cuMemFree" : "cuMemFreeHost");
    return CUDA_SUCCESS;
}

static CUresult free_now(uintptr_t address, bool is_host)
{
    struct allocation *allocation;
    if (!address)
        return CUDA_SUCCESS;
    TRY(find_to_free(address, is_host, &allocation));
    release(allocation);
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    CONTEXT_CALL();
    return free_now(dptr, false);
}

CUresult cuMemFreeHost(void *p)
{
    CONTEXT_CALL();
    return free_now((uintptr_t)p, true);
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(free && total);
    *total = settings.memory;
    *free = settings.memory - bytes_in_use(STAND_IN_DEVICE, context->device);
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned int Flags)
{
    CONTEXT_CALL();
    struct span range = {(uintptr_t)p, bytesize};
    REQUIRE_VALUE(p && bytesize > 0);
    REQUIRE_VALUE(Flags <= (CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP));
    if (registration_over(range) || allocation_at(range.start))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    struct allocation *registration = register_range(range, context->object.id);
    REQUIRE(registration, CUDA_ERROR_INVALID_VALUE, "%p is not mapped for writing", p);
    registration->access = Flags & CU_MEMHOSTREGISTER_PORTABLE ? EVERYONE : bit(context->device);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p)
{
    CONTEXT_CALL();
    struct allocation *registration = registration_over((struct span){(uintptr_t)p, 1});
    REQUIRE(registration && registration->host == (uintptr_t)p,
            CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED, "%p is not the start of a registered range", p);
    release(registration);
    return CUDA_SUCCESS;
}

/* The address that a GPU uses, for an address of either side. */
static CUdeviceptr device_address(const struct allocation *allocation, uintptr_t address)
{
    return span_holds(allocation->span, address, 1)
               ? address
               : address - allocation->host + allocation->span.start;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned int Flags)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(pdptr && Flags == 0);
    const struct allocation *allocation = allocation_known_as((uintptr_t)p);
    if (!allocation || !allocation->host)
        return CUDA_ERROR_INVALID_VALUE;
    *pdptr = device_address(allocation, (uintptr_t)p);
    return CUDA_SUCCESS;
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr)
{
    CONTEXT_CALL();
    const struct allocation *allocation = allocation_at(dptr);
    if (!allocation)
        return CUDA_ERROR_NOT_FOUND;
    if (pbase)
        *pbase = allocation->span.start;
    if (psize)
        *psize = allocation->span.size;
    return CUDA_SUCCESS;
}

/* Memory that the driver does not know has zeros for all its attributes. */
static void describe(CUpointer_attribute attribute, uintptr_t address, void *result)
{
    static const struct allocation unknown;
    const struct allocation *known = allocation_known_as(address), *it = known ? known : &unknown;
    const struct context *context = context_of(&it->object);
    bool is_host = it->kind == STAND_IN_PINNED || it->kind == STAND_IN_REGISTERED;
    uintptr_t offset = known ? device_address(it, address) - it->span.start : 0;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        *(CUcontext *)result = context ? (CUcontext)context->object.id : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *(unsigned *)result = !known ? 0 : is_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        *(CUdeviceptr *)result = it->span.start + offset;
        break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        *(void **)result = it->host ? (void *)(it->host + offset) : NULL;
        break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        *(unsigned *)result = it->kind == STAND_IN_MANAGED;
        break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        *(int *)result = context ? context->device : it->device;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        *(CUdeviceptr *)result = known ? address - offset : 0;
        break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        *(size_t *)result = it->span.size;
        break;
    default:
        stop("the stand-in has no answer for attribute %d", attribute);
    }
}

CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    STARTED_CALL();
    REQUIRE_VALUE(data);
    if (!allocation_known_as(ptr))
        return CUDA_ERROR_INVALID_VALUE;
    describe(attribute, ptr, data);
    return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned int numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    STARTED_CALL();
    REQUIRE_VALUE(attributes && data);
    for (unsigned i = 0; i < numAttributes; i++)
        describe(attributes[i], ptr, data[i]);
    return CUDA_SUCCESS;
}
