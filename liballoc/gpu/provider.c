#include "gpu/provider.h"

#include <stdlib.h>

#include "base/lock.h"
#include "gpu/copy.h"
#include "machine/system.h"

/* The GPUs' large page, which the drivers round to. */
#define GRANULE (2 * OA_MIB)

/* Other code in the process, and other processes, allocate from the driver too. */
enum { KEPT_PART_OF_DEVICE = 4 };

/* A region that starts inside the driver's piece, for the sake of its alignment. */
struct padding {
    void *base, *piece;
    size_t piece_size;
    struct padding *next;
};

/* Here and not in the provider's record, where a leak checker would not look. A child never takes
 * the lock, so it may be held across a fork. */
static oa_mutex lock = OA_MUTEX(OA_RANK_DRIVER);
static struct padding *paddings;

static oa_status take_piece(struct oa_gpu_provider *provider, size_t size, void **piece)
{
    const struct oa_gpu *gpu = provider->base.gpu;
    struct oa_complaint complaint;
    oa_status status = gpu->operations->allocate(gpu, provider->memory, size, piece, &complaint);
    if (status == OA_OK)
        atomic_fetch_add_explicit(&provider->reserved, size, memory_order_relaxed);
    else if (status != OA_SPACE_FULL)
        oa_warn("%s: %s", gpu->space_names[provider->memory], complaint.text);
    return status;
}

static void give_piece(struct oa_gpu_provider *provider, void *piece, size_t size)
{
    const struct oa_gpu *gpu = provider->base.gpu;
    atomic_fetch_sub_explicit(&provider->reserved, size, memory_order_relaxed);
    OA_GIVE_UP("cannot free GPU memory", gpu->operations->release, gpu, provider->memory, piece);
}

static oa_status map_padded(struct oa_gpu_provider *provider, size_t size, size_t alignment,
                            void **base)
{
    struct padding *padding = malloc(sizeof *padding);
    if (!padding)
        return OA_OUT_OF_MEMORY;
    padding->piece_size = size + alignment;
    oa_status status = take_piece(provider, padding->piece_size, &padding->piece);
    if (status != OA_OK) {
        free(padding);
        return status;
    }
    *base = padding->base = (char *)padding->piece + oa_gap_to_alignment(padding->piece, alignment);
    oa_lock(&lock);
    padding->next = paddings;
    paddings = padding;
    oa_unlock(&lock);
    return OA_OK;
}

/* CUDA promises next to no alignment, but gives much. Padding from the start would add a granule
 * to every region. */
static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    (void)large;
    struct oa_gpu_provider *provider = (struct oa_gpu_provider *)self;
    if (oa_gpus_are_lost())
        return OA_UNAVAILABLE;
    if (alignment <= GRANULE &&
        !atomic_load_explicit(&provider->is_misaligned, memory_order_relaxed)) {
        oa_status status = take_piece(provider, size, base);
        if (status != OA_OK || oa_gap_to_alignment(*base, alignment) == 0)
            return status;
        if (size >= GRANULE && oa_gap_to_alignment(*base, self->page_size) != 0)
            atomic_store_explicit(&provider->is_misaligned, true, memory_order_relaxed);
        give_piece(provider, *base, size);
    }
    return map_padded(provider, size, alignment, base);
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    struct oa_gpu_provider *provider = (struct oa_gpu_provider *)self;
    if (oa_gpus_are_lost())
        return;
    oa_lock(&lock);
    struct padding **link = &paddings;
    while (*link && (*link)->base != base)
        link = &(*link)->next;
    struct padding *padding = *link;
    if (padding)
        *link = padding->next;
    oa_unlock(&lock);
    give_piece(provider, padding ? padding->piece : base, padding ? padding->piece_size : size);
    free(padding);
}

void oa_gpu_provider_open(struct oa_gpu_provider *record, const struct oa_gpu *gpu,
                          enum oa_gpu_memory memory)
{
    static const struct oa_provider_operations operations = {.map = map, .unmap = unmap};
    record->base = (struct oa_provider){
        .operations = &operations,
        .hooks = &oa_gpu_copy_hooks,
        .page_size = oa_page_size(),
        .region_size = GRANULE,
        .scarce = true,
        .keeps_regions = true,
        .unreachable = memory == OA_GPU_DEVICE,
        .gpu = gpu,
        .fresh_from = SIZE_MAX,
        .retain_limit =
            memory == OA_GPU_DEVICE ? gpu->memory_bytes / KEPT_PART_OF_DEVICE : OA_KEPT_ON_HOST};
    record->memory = memory;
}
