/* The fast paths for heaps that have an observer, or their links aside. They have the rules of
 * fast.h, but are too long to be part of every entry point.
 *
 * IS_SIMPLE is a constant. It says that the heap has an observer, and neither a pool nor its links
 * aside, which is the common case and leaves much less to do. */
#ifndef OA_HEAP_CACHED_H
#define OA_HEAP_CACHED_H

#include "heap/fast.h"

OA_INLINE struct oa_block_info *oa_cached_info(const struct oa_extent *slab, size_t index,
                                               bool is_simple)
{
    return is_simple ? (struct oa_block_info *)slab->infos + index : oa_slab_info(slab, index);
}

/* ---- Allocating ---- */

OA_INLINE bool oa_cached_pop(const struct oa_thread *thread, struct oa_thread_cache *cache,
                             size_t size, size_t alignment, bool is_simple, struct oa_block *block)
{
    struct oa_heap *heap = cache->heap;
    size_t last_byte = oa_last_byte(size, alignment) | (cache->alignment - 1), offset;
    if (OA_LIKELY(last_byte < OA_UNSTAGGERED_MAX))
        offset = oa_bin_offset_for(last_byte);
    else if (!is_simple && last_byte < OA_SMALL_MAX &&
             (alignment | cache->alignment) <= OA_CLASS_MAX_ALIGNMENT)
        offset = (size_t)OA_BIN_BYTES *
                 oa_class_for(size, oa_max(alignment, cache->alignment), heap->staggered_limit);
    else
        return false;
    struct oa_bin *bin = oa_bin_at(cache, offset);
    size_t charge = !is_simple && heap->pooled ? size : 0;
    if (OA_UNLIKELY(charge > cache->credit.bytes))
        return false;
    char *base = NULL;
    if (is_simple || !heap->links_aside) {
        base = oa_fast_pop(thread, bin);
    } else if (bin->head) {
        base = bin->head->block;
        bin->head = bin->head->next;
        bin->room++;
    }
    if (OA_UNLIKELY(!base))
        return false;
    cache->credit.bytes -= charge;
    struct oa_extent *slab = oa_page_map_get_covered(base);
    *block = (struct oa_block){base, size, heap, slab,
                               oa_cached_info(slab, oa_slab_index(slab, base), is_simple)};
    oa_info_set_size(block->info, size);
    return true;
}

/* ALIGNMENT is a power of two. With IS_SIMPLE, it gives up on any other heap. */
OA_INLINE bool oa_cached_alloc(size_t size, size_t alignment, uint64_t handle, bool is_simple,
                               struct oa_block *block)
{
    struct oa_thread *thread = oa_private_thread;
    const struct oa_index_entry *entry =
        oa_index_entry(thread, handle, oa_thread_set_busy(thread, &thread->open_index_mask));
    struct oa_thread_cache *cache = entry->cache;
    bool is_served =
        OA_LIKELY(entry->handle == handle) && OA_LIKELY(cache) &&
        OA_LIKELY(is_simple ? cache->heap->is_only_observed : cache->heap->info_size != 0) &&
        oa_cache_suits_cpu(thread, cache) &&
        oa_cached_pop(thread, cache, size, alignment, is_simple, block);
    oa_thread_clear_busy(thread);
    return is_served;
}

/* ---- Freeing ---- */

/* False unless POINTER is a live block of SLAB, which has infos. The block's size is its info's. */
OA_INLINE bool oa_cached_find(struct oa_extent *slab, void *pointer, bool is_simple,
                              struct oa_block *block)
{
    size_t index;
    if (!oa_slab_starts_block(slab, pointer, &index))
        return false;
    struct oa_block_info *info = oa_cached_info(slab, index, is_simple);
    *block = (struct oa_block){pointer, oa_info_size(info), slab->heap, slab, info};
    return OA_LIKELY(block->size != 0);
}

OA_INLINE bool oa_cached_push(struct oa_thread *thread, const struct oa_block *block,
                              bool is_simple)
{
    const struct oa_heap *heap = block->heap;
    const struct oa_extent *slab = block->extent;
    struct oa_thread_cache *cache = (struct oa_thread_cache *)(thread->table + heap->cache_offset);
    struct oa_bin *bin = &cache->bins[slab->size_class];
    if (OA_UNLIKELY(bin->room <= 0))
        return false;
    if (!is_simple && heap->pooled) {
        if (cache->credit.bytes + block->size > cache->credit.ceiling)
            return false;
        cache->credit.bytes += block->size;
    }
    oa_info_set_size(block->info, 0);
    if (is_simple || !heap->links_aside) {
        oa_fast_push(thread, bin, block->base);
    } else {
        struct oa_link *link = oa_slab_link(slab, oa_slab_index(slab, block->base), true);
        link->next = bin->head;
        bin->head = link;
        bin->room--;
    }
    return true;
}

OA_INLINE bool oa_cached_free(const struct oa_block *block, bool is_simple)
{
    struct oa_thread *thread = oa_private_thread;
    uint32_t table_size = oa_thread_set_busy(thread, &thread->open_table_size);
    bool is_freed = OA_LIKELY(block->heap->cache_offset < table_size) &&
                    oa_cached_push(thread, block, is_simple);
    oa_thread_clear_busy(thread);
    return is_freed;
}

#endif
