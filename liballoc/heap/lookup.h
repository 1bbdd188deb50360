/* From a pointer to the block that it belongs to. Any pointer at all may be asked about. */
#ifndef OA_HEAP_LOOKUP_H
#define OA_HEAP_LOOKUP_H

#include "heap/large.h"
#include "heap/page_map.h"

/* A live block. */
struct oa_block {
    char *base;
    size_t size; /* usable bytes; in a pool, those requested */
    struct oa_heap *heap;
    struct oa_extent *extent;
    struct oa_block_info *info; /* NULL in a slab of a plain heap */
};

static inline bool oa_block_is_in_slab(const struct oa_block *block)
{
    return block->extent->state == OA_EXTENT_SLAB;
}

/* For a block of a plain heap that has a sealed link. It stops the threads that could be caching
 * it, so it is slow, and the caller holds no lock of the heap's. */
bool oa_block_is_really_free(const struct oa_extent *slab, size_t index) __attribute__((cold));

OA_INLINE bool oa_slab_describe(struct oa_extent *slab, size_t index, struct oa_block *block)
{
    struct oa_heap *heap = slab->heap;
    *block = (struct oa_block){oa_slab_block(slab, index), slab->block_size, heap, slab, NULL};
    if (heap->info_size == 0)
        /* Relaxed: see open_to_fast_path. */
        return index < atomic_load_explicit(&slab->sealed_count, memory_order_relaxed) &&
               !oa_slab_is_withheld(slab, index) &&
               !(oa_link_is_sealed((struct oa_link *)block->base, oa_link_secret) &&
                 oa_block_is_really_free(slab, index));
    block->info = oa_slab_info(slab, index);
    size_t requested = oa_info_size(block->info);
    if (heap->pooled)
        block->size = requested;
    return requested != 0;
}

static inline void oa_large_describe(struct oa_extent *extent, struct oa_block *block)
{
    size_t size = extent->heap->pooled ? extent->requested : oa_large_usable_size(extent);
    *block = (struct oa_block){oa_large_start(extent), size, extent->heap, extent, &extent->info};
}

/* False unless POINTER is the start of a live block. For one that is, it takes no lock. */
OA_INLINE bool oa_block_at(const void *pointer, struct oa_block *block)
{
    struct oa_extent *extent = oa_page_map_get(pointer);
    if (OA_UNLIKELY(!extent))
        return false;
    if (OA_LIKELY(extent->state == OA_EXTENT_SLAB)) {
        size_t index;
        return oa_slab_starts_block(extent, pointer, &index) &&
               oa_slab_describe(extent, index, block);
    }
    if (extent->state != OA_EXTENT_BLOCK || oa_large_start(extent) != pointer)
        return false;
    oa_large_describe(extent, block);
    return true;
}

enum oa_pointer_kind { OA_POINTER_FOREIGN, OA_POINTER_FREED, OA_POINTER_LIVE };

/* Slower, and takes pointers into a block too. Fills BLOCK if it is live. */
enum oa_pointer_kind oa_block_around(const void *pointer, struct oa_block *block);

#endif
