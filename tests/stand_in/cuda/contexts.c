/* Contexts, and each thread's stack of current ones. A context owns what is made in it. */
#include "driver.h"

enum { STACK_DEPTH = 32, LIMIT_GRANULE = 16 };

static _Thread_local CUcontext stack[STACK_DEPTH];
static _Thread_local int depth;
static struct context *primaries[MAX_DEVICES];

static CUcontext handle_of(const struct context *context)
{
    return (CUcontext)context->object.id;
}

struct context *context_of(const struct object *object)
{
    return find_object(CONTEXT, object->owner);
}

CUresult find_context(CUcontext handle, struct context **context)
{
    REQUIRE(handle, CUDA_ERROR_INVALID_CONTEXT, "there is no current context");
    *context = find_object(CONTEXT, (uintptr_t)handle);
    /* The program may have ended the context behind a library's back, which is no misuse. */
    return *context && (*context)->is_active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

bool has_current_context(void)
{
    return depth > 0 && stack[depth - 1];
}

CUresult find_current_context(struct context **context)
{
    TRY(find_context(depth ? stack[depth - 1] : NULL, context));
    return (*context)->fatal_error;
}

void fail_fatally(const struct work *work, CUresult error)
{
    for (struct context *each = oldest_object(CONTEXT); each; each = newer_object(each))
        if (!each->fatal_error && (error != CUDA_ERROR_ASSERT || each == context_of(&work->object)))
            each->fatal_error = error;
}

bool is_ruined(const struct work *work)
{
    return context_of(&work->object)->fatal_error != CUDA_SUCCESS;
}

static void reset(struct context *context)
{
    finish_owned(context->object.id);
    destroy_owned(context->object.id);
    *context = (struct context){
        .object = context->object,
        .device = context->device,
        .is_primary = context->is_primary,
        .flags = context->flags,
        .limits = {[CU_LIMIT_STACK_SIZE] = KIB,
                   [CU_LIMIT_PRINTF_FIFO_SIZE] = MIB,
                   [CU_LIMIT_MALLOC_HEAP_SIZE] = 8 * MIB},
        .default_stream = {.object.owner = context->object.id},
    };
}

static struct context *create_context(CUdevice device)
{
    struct context *context = create_object(CONTEXT, sizeof *context, 0);
    context->device = device;
    reset(context);
    return context;
}

static struct context *primary_of(CUdevice device)
{
    if (!primaries[device])
        primaries[device] = create_context(device);
    primaries[device]->is_primary = true;
    return primaries[device];
}

/* A reference outlives a reset, so its owner is a number beside the context's own. */
static uint64_t referent(const struct context *context)
{
    return context->object.id + 1;
}

static void activate(struct context *context, CUcontext *handle)
{
    create_object(REFERENCE, sizeof(struct object), referent(context));
    context->is_active = true;
    *handle = handle_of(context);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    STARTED_CALL();
    TRY(check_device(dev));
    REQUIRE_VALUE(pctx);
    activate(primary_of(dev), pctx);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    STARTED_CALL();
    TRY(check_device(dev));
    struct context *context = primary_of(dev);
    struct object *reference = oldest_object(REFERENCE);
    while (reference && reference->owner != referent(context))
        reference = reference->newer;
    REQUIRE(reference, CUDA_ERROR_INVALID_CONTEXT, "the context is not retained");
    destroy_object(reference);
    if (count_owned(REFERENCE, referent(context)) > 0)
        return CUDA_SUCCESS;
    finish_owned(context->object.id);
    if (count_owned(MEMORY, context->object.id) > 0)
        misuse("the last reference is gone, and takes memory with it that was never freed");
    reset(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    STARTED_CALL();
    TRY(check_device(dev));
    reset(primary_of(dev));
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice dev, unsigned int flags)
{
    STARTED_CALL();
    TRY(check_device(dev));
    primary_of(dev)->flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned int *flags, int *active)
{
    STARTED_CALL();
    TRY(check_device(dev));
    REQUIRE_VALUE(flags && active);
    *flags = primary_of(dev)->flags;
    *active = primary_of(dev)->is_active;
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext handle)
{
    REQUIRE(find_object(CONTEXT, (uintptr_t)handle), CUDA_ERROR_INVALID_CONTEXT, "%p is no context",
            (void *)handle);
    if (depth == STACK_DEPTH)
        stop("%d contexts are pushed and none is popped", STACK_DEPTH);
    stack[depth++] = handle;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate(CUcontext *pctx, CUctxCreateParams *ctxCreateParams, unsigned int flags,
                     CUdevice dev)
{
    STARTED_CALL();
    TRY(check_device(dev));
    REQUIRE_VALUE(pctx);
    (void)ctxCreateParams;
    struct context *context = create_context(dev);
    context->flags = flags;
    activate(context, pctx);
    return push(*pctx);
}

CUresult cuCtxDestroy(CUcontext ctx)
{
    STARTED_CALL();
    struct context *context;
    TRY(find_context(ctx, &context));
    REQUIRE(!context->is_primary, CUDA_ERROR_INVALID_CONTEXT, "it is a primary context");
    depth -= depth > 0 && stack[depth - 1] == ctx;
    reset(context);
    destroy_owned(referent(context));
    destroy_object(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    STARTED_CALL();
    return push(ctx);
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    STARTED_CALL();
    REQUIRE(depth > 0, CUDA_ERROR_INVALID_CONTEXT, "there is no current context");
    depth--;
    if (pctx)
        *pctx = stack[depth];
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    STARTED_CALL();
    depth -= depth > 0;
    return ctx ? push(ctx) : CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    FALLIBLE_CALL();
    /* It is a fair way to ask whether the driver is started. */
    if (!is_started())
        return CUDA_ERROR_NOT_INITIALIZED;
    TRY(check_started());
    REQUIRE_VALUE(pctx);
    *pctx = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    STARTED_CALL();
    REQUIRE_VALUE(device);
    /* It is a fair way to ask whether there is a context. */
    if (depth == 0)
        return CUDA_ERROR_INVALID_CONTEXT;
    struct context *context;
    TRY(find_context(stack[depth - 1], &context));
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    CONTEXT_CALL();
    finish_owned(context->object.id);
    return context->fatal_error;
}

CUresult cuCtxSetLimit(CUlimit limit, size_t value)
{
    CONTEXT_CALL();
    if (limit >= (CUlimit)LIMITS)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    if (limit == CU_LIMIT_STACK_SIZE ? value > 512 * KIB : context->has_launched)
        return CUDA_ERROR_INVALID_VALUE;
    if (value > settings.memory)
        return CUDA_ERROR_OUT_OF_MEMORY;
    context->limits[limit] = (value + LIMIT_GRANULE - 1) & -(size_t)LIMIT_GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetLimit(size_t *pvalue, CUlimit limit)
{
    CONTEXT_CALL();
    REQUIRE_VALUE(pvalue);
    if (limit >= (CUlimit)LIMITS)
        return CUDA_ERROR_UNSUPPORTED_LIMIT;
    *pvalue = context->limits[limit];
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peerContext, unsigned int Flags)
{
    CONTEXT_CALL();
    struct context *peer;
    TRY(find_context(peerContext, &peer));
    REQUIRE_VALUE(Flags == 0);
    if (!settings.has_peer || peer->device == context->device)
        return CUDA_ERROR_PEER_ACCESS_UNSUPPORTED;
    if (peer->peers & bit(context->device))
        return CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED;
    peer->peers |= bit(context->device);
    for (struct allocation *each = oldest_object(MEMORY); each; each = newer_object(each))
        if (each->object.owner == peer->object.id && each->tag != STREAM_ORDERED)
            each->access |= peer->peers;
    return CUDA_SUCCESS;
}
