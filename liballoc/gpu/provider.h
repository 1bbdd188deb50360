/* Device, managed and pinned memory from a GPU's driver. */
#ifndef OA_GPU_PROVIDER_H
#define OA_GPU_PROVIDER_H

#include "gpu/gpu.h"
#include "provider/provider.h"

struct oa_gpu_provider {
    struct oa_provider base;
    enum oa_gpu_memory memory;

    /* Relaxed, both: the first is only shown, and a stale second costs one more call. */
    atomic_size_t reserved;
    atomic_bool is_misaligned; /* the driver does not align even its large pieces to the page */
};

/* GPU is open, and has MEMORY. RECORD is zeroed. */
void oa_gpu_provider_open(struct oa_gpu_provider *record, const struct oa_gpu *gpu,
                          enum oa_gpu_memory memory);

static inline const struct oa_gpu_provider *oa_gpu_provider(const struct oa_provider *provider)
{
    return (const struct oa_gpu_provider *)provider;
}

#endif
