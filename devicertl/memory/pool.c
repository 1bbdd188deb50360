#include "memory/pool.h"

#include "memory/layout.h"
#include "memory/runs.h"
#include "memory/slabs.h"

/* A variable, because an assembler may dissolve a function. Reading it keeps it in the image. */
static volatile OA_CONSTANT uint32_t marker __asm__(OA_DEVICE_POOL_MARKER "is_used");

OA_OUTLINE void *oa_pool_allocate(size_t size, size_t alignment)
{
    (void)marker;
    bool may_fit = size <= (uint64_t)oa_page_count() * OA_PAGE;
    bool is_small = may_fit && size <= OA_LARGEST_SLOT;
    oa_lanes lanes = oa_active_lanes(), small = oa_ballot(lanes, is_small);
    void *block = is_small ? oa_slab_allocate(small, size, alignment) : NULL;
    /* When no page is free, a small block may still fit between large ones. */
    bool needs_run = may_fit && !block;
    oa_lanes rest = oa_ballot(lanes, needs_run);
    return needs_run ? oa_run_allocate(rest, size, alignment) : block;
}

bool oa_pool_covers(const void *address)
{
    return (uintptr_t)address - oa_pool_start() < (uint64_t)oa_page_count() * OA_PAGE;
}

OA_OUTLINE size_t oa_pool_size_of(const void *address)
{
    oa_share_registers();
    uint64_t offset = (uintptr_t)address - oa_pool_start();
    uint32_t class = oa_slab_class_at(offset);
    return class ? oa_slab_size_of(offset, class) : oa_run_size_of(offset);
}

OA_OUTLINE bool oa_pool_free(void *address)
{
    oa_share_registers();
    uint64_t offset = (uintptr_t)address - oa_pool_start();
    uint32_t class = oa_slab_class_at(offset);
    oa_lanes small = oa_ballot(oa_active_lanes(), class != 0);
    return class ? oa_slab_free(small, offset, class)
                 : oa_run_size_of(offset) && oa_run_free(offset);
}

OA_INLINE void oa_pool_free_alone(void *block)
{
    uint64_t offset = (uintptr_t)block - oa_pool_start();
    uint32_t class = oa_slab_class_at(offset);
    if (class)
        oa_slab_free_alone(offset, class);
    else
        oa_run_free(offset);
}
