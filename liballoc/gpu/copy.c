#include "gpu/copy.h"

#include "gpu/gpu.h"

#define BOUNCE_BYTES (4 * OA_MIB)

/* NULL for memory that the CPU reaches. */
static const struct oa_gpu *gpu_behind(const struct oa_provider *provider)
{
    return provider->unreachable ? provider->gpu : NULL;
}

static oa_status clear(const struct oa_provider *self, void *block, size_t size)
{
    const struct oa_gpu *gpu = gpu_behind(self);
    struct oa_complaint complaint;
    if (!gpu) {
        memset(block, 0, size);
        return OA_OK;
    }
    /* The block has room: every size class is a multiple of 16. */
    if (gpu->operations->clear(gpu, block, oa_round_up(size, sizeof(uint32_t)), &complaint) ==
        OA_OK)
        return OA_OK;
    return oa_refuse(OA_DRIVER_ERROR, "cannot clear %zu bytes of %s: %s", size,
                     gpu->space_names[OA_GPU_DEVICE], complaint.text);
}

/* One end of a copy between different memories. A GPU's end goes through its own pinned buffer. */
struct end {
    const struct oa_gpu *gpu;
    char *base;
    void *bounce;
};

static oa_status copy_part(const struct end *to, const struct end *from, size_t offset, size_t size,
                           struct oa_complaint *complaint)
{
    oa_status status = OA_OK;
    if (from->gpu)
        status = from->gpu->operations->copy(from->gpu, from->bounce, from->base + offset, size,
                                             OA_HOST_AT_TARGET, complaint);
    if (status == OA_OK)
        memcpy(to->gpu ? to->bounce : to->base + offset,
               from->gpu ? from->bounce : from->base + offset, size);
    if (status == OA_OK && to->gpu)
        status = to->gpu->operations->copy(to->gpu, to->base + offset, to->bounce, size,
                                           OA_HOST_AT_SOURCE, complaint);
    return status;
}

static oa_status copy_through_host(struct end ends[2], size_t size, struct oa_complaint *complaint)
{
    size_t step = oa_min(size, BOUNCE_BYTES), ready = 0;
    oa_status status = OA_OK;
    for (; ready < 2; ready++) {
        const struct oa_gpu *gpu = ends[ready].gpu;
        if (gpu)
            status =
                gpu->operations->allocate(gpu, OA_GPU_PINNED, step, &ends[ready].bounce, complaint);
        if (status != OA_OK)
            break;
    }
    for (size_t done = 0; done < size && status == OA_OK; done += step)
        status = copy_part(&ends[0], &ends[1], done, oa_min(step, size - done), complaint);
    while (ready-- > 0) {
        const struct oa_gpu *gpu = ends[ready].gpu;
        if (gpu)
            OA_GIVE_UP("cannot free GPU memory", gpu->operations->release, gpu, OA_GPU_PINNED,
                       ends[ready].bounce);
    }
    return status;
}

static oa_status copy(const struct oa_provider *to_provider, void *to,
                      const struct oa_provider *from_provider, const void *from, size_t size)
{
    struct end ends[] = {{gpu_behind(to_provider), to, NULL},
                         {gpu_behind(from_provider), (char *)from, NULL}};
    if (oa_gpus_are_lost() && from_provider->gpu)
        return oa_refuse(OA_UNAVAILABLE, "cannot copy %p: a forked child has no GPU memory", from);
    if (!ends[0].gpu && !ends[1].gpu) {
        memcpy(to, from, size);
        return OA_OK;
    }
    const struct oa_gpu *gpu = ends[0].gpu;
    struct oa_complaint complaint;
    oa_status status = gpu == ends[1].gpu ? gpu->operations->copy(gpu, to, from, size,
                                                                  OA_HOST_AT_NEITHER, &complaint)
                                          : copy_through_host(ends, size, &complaint);
    return status == OA_OK
               ? OA_OK
               : oa_refuse(OA_DRIVER_ERROR, "cannot copy %zu bytes: %s", size, complaint.text);
}

const struct oa_provider_hooks oa_gpu_copy_hooks = {.clear = clear, .copy = copy};
