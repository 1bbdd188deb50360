#include "allocator/streams.h"

#include "allocator/allocate.h"
#include "allocator/devices.h"
#include "allocator/lifecycle.h"
#include "allocator/observed.h"
#include "allocator/pointers.h"
#include "allocator/predefined.h"
#include "gpu/stream_cache.h"

/* Host memory does not tell whose stream it is. NULL unless exactly one driver is in use. */
static const struct oa_gpu *gpu_for(const struct oa_backend *backend)
{
    if (backend && backend->provider->gpu)
        return oa_gpus_are_lost() ? NULL : backend->provider->gpu;
    oa_gpus_notice_program();
    const struct oa_gpu *cuda = oa_driver_gpu_in_use(OA_GPU_CUDA);
    const struct oa_gpu *hsa = oa_driver_gpu_in_use(OA_GPU_HSA);
    return !cuda ? hsa : !hsa ? cuda : NULL;
}

static oa_status as_refusal(oa_status status)
{
    return status == OA_SPACE_FULL ? OA_DRIVER_ERROR : status;
}

/* Only device memory is reused early: the CPU could write to any other before the stream is there.
 */
static void *reuse(struct oa_allocator *allocator, const struct oa_backend *backend, size_t size,
                   const struct oa_stream *stream, const void *caller)
{
    struct oa_stats *stats = oa_allocator_stats(allocator);
    if (!backend || !backend->provider->unreachable || (stats && !oa_stats_reserve(stats, size)))
        return NULL;
    struct oa_stream_request request = {.owner = allocator->descriptor.handle,
                                        .backend = backend,
                                        .size = size,
                                        .alignment = allocator->descriptor.alignment,
                                        .is_pooled = allocator->descriptor.pool_size != 0};
    struct oa_block block;
    bool is_found = oa_stream_cache_take(&request, stream, &block);
    if (stats && is_found && block.heap->observer)
        oa_stats_allocated(&block, size, &(struct oa_origin){.caller = caller, .asked = stats});
    else if (stats)
        oa_stats_unreserve(stats, size);
    return is_found ? block.base : NULL;
}

void *oa_allocate_on_stream(size_t size, uint64_t handle, void *stream_handle, const void *caller)
{
    struct oa_allocator *allocator = oa_allocator_require(
        handle != OA_NULL_HANDLE ? handle : oa_allocator_get_default(), "cannot allocate");
    if (!allocator)
        return NULL;
    struct oa_backend *backend;
    int device;
    bool is_possible = size != 0 && size <= OA_BLOCK_MAX &&
                       oa_device_backend(&allocator->descriptor, &backend, &device) == OA_OK;
    struct oa_stream stream = {.gpu = is_possible ? gpu_for(backend) : NULL,
                               .handle = stream_handle};
    if (!stream.gpu)
        return oa_allocate_slowly(size, handle, caller, 1);
    struct oa_complaint complaint;
    oa_status status = stream.gpu->operations->streams->identify(&stream, &complaint);
    if (status != OA_OK) {
        oa_refuse(as_refusal(status), "cannot allocate on stream %p: %s", stream_handle,
                  complaint.text);
        return NULL;
    }
    void *block = reuse(allocator, backend, size, &stream, caller);
    if (block)
        return block;
    oa_stream_cache_collect_for(&stream, backend);
    return oa_allocate_slowly(size, handle, caller, 1);
}

/* A guard can be read, and a shadow freed, only when the stream has finished with the block. */
static oa_status release_observed(const struct oa_block *block, const struct oa_stream *stream,
                                  const void *caller, struct oa_complaint *complaint)
{
    if (oa_is_checking() || oa_shadow_of(block)) {
        oa_status status = stream->gpu->operations->streams->drain(stream, complaint);
        void *shadow = oa_shadow_of(block);
        if (status == OA_OK)
            oa_release_slowly(shadow ? shadow : block->base, OA_NULL_HANDLE, caller);
        return status;
    }
    struct oa_holding holding = oa_stats_withdraw(block);
    oa_status status = oa_stream_cache_put(block, stream, complaint);
    if (status != OA_OK && holding.site != 0)
        oa_stats_restore(block, holding);
    return status;
}

static oa_status release(const struct oa_block *block, void *stream_handle, const void *caller,
                         struct oa_complaint *complaint)
{
    struct oa_stream stream = {.gpu = gpu_for(block->heap->backend), .handle = stream_handle};
    if (!stream.gpu)
        return oa_complain(complaint, OA_UNAVAILABLE, "%s",
                           oa_gpus_are_lost() ? "a forked child has no GPUs"
                           : oa_driver_gpu_in_use(OA_GPU_CUDA)
                               ? "it is host memory, and the stream may be CUDA's or HIP's"
                               : "no GPU is in use");
    oa_status status = stream.gpu->operations->streams->identify(&stream, complaint);
    if (status != OA_OK)
        return status;
    return block->heap->observer ? release_observed(block, &stream, caller, complaint)
                                 : oa_stream_cache_put(block, &stream, complaint);
}

oa_status oa_release_on_stream(void *block, void *stream, const void *caller)
{
    struct oa_block found;
    struct oa_complaint complaint;
    if (!block)
        return OA_OK;
    if (!oa_take_back(block, "free", OA_NULL_HANDLE, caller, &found))
        return OA_BAD_POINTER;
    oa_status status = release(&found, stream, caller, &complaint);
    return status == OA_OK ? OA_OK
                           : oa_refuse(as_refusal(status), "cannot free %p on stream %p: %s", block,
                                       stream, complaint.text);
}
