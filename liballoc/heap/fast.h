/* The fast paths: a block of a plain heap or of a simple pool, from or to the calling thread's
 * cache, with no lock, no atomic read-modify-write and no call. Each gives up, having changed
 * nothing, when there is more to do or something looks wrong; block.h then has the slow path. */
#ifndef OA_HEAP_FAST_H
#define OA_HEAP_FAST_H

#include <string.h>

#include "heap/page_map.h"
#include "heap/resize.h"
#include "heap/thread.h"

/* ---- Bins ---- */

OA_INLINE struct oa_bin *oa_bin_at(void *base, size_t offset)
{
    struct oa_bin *bin = (struct oa_bin *)((char *)base + offset);
    OA_ASSUME(bin);
    return bin;
}

OA_INLINE void *oa_fast_pop(const struct oa_thread *thread, struct oa_bin *bin)
{
    struct oa_link *link = bin->head;
    if (OA_UNLIKELY(!link || !oa_link_is_sealed(link, thread->secret)))
        return NULL;
    bin->head = link->next;
    bin->room++;
    link->seal = 0;
    return link;
}

OA_INLINE void oa_fast_push(const struct oa_thread *thread, struct oa_bin *bin, void *block)
{
    uintptr_t secret = thread->secret;
    struct oa_link *next = bin->head;
    bin->room--;
    bin->head = block;
    oa_link_seal(block, next, secret);
}

/* ---- Allocating ---- */

OA_INLINE bool oa_cache_suits_cpu(const struct oa_thread *thread,
                                  const struct oa_thread_cache *cache)
{
    return OA_LIKELY(cache->cpu == OA_ANY_CPU) || OA_LIKELY(cache->cpu == *thread->cpu);
}

/* The bin of a plain heap that serves a request through ENTRY, or NULL. */
OA_INLINE struct oa_bin *oa_fast_bin_for(const struct oa_thread *thread,
                                         const struct oa_index_entry *entry, size_t last_byte)
{
    if (OA_LIKELY(last_byte < entry->simple_limit))
        return oa_bin_at(entry->cache, oa_bin_offset_for(last_byte));
    last_byte |= entry->alignment_mask;
    if (last_byte >= entry->limit || !oa_cache_suits_cpu(thread, entry->cache))
        return NULL;
    return oa_bin_at(entry->cache, OA_LIKELY(last_byte < OA_SMALL_MAX)
                                       ? oa_bin_offset_for(last_byte)
                                       : oa_medium_bin_offset_for(last_byte));
}

OA_INLINE struct oa_block_info *oa_pooled_info(const struct oa_extent *slab, size_t index)
{
    return (struct oa_block_info *)(slab->infos + index * offsetof(struct oa_block_info, site));
}

OA_INLINE void *oa_fast_pop_pooled(const struct oa_thread *thread, struct oa_thread_cache *cache,
                                   size_t size, size_t last_byte)
{
    if (!oa_cache_suits_cpu(thread, cache) || OA_UNLIKELY(size > cache->credit.bytes))
        return NULL;
    void *block = oa_fast_pop(thread, oa_bin_at(cache, oa_bin_offset_for(last_byte)));
    if (OA_LIKELY(block)) {
        cache->credit.bytes -= size;
        const struct oa_extent *slab = oa_page_map_get_covered(block);
        oa_info_set_size(oa_pooled_info(slab, oa_slab_index(slab, block)), size);
    }
    return block;
}

/* The thread is busy, and will not be afterwards. */
OA_INLINE void *oa_fast_take(struct oa_thread *thread, const struct oa_index_entry *entry,
                             size_t size, size_t last_byte)
{
    struct oa_bin *bin = oa_fast_bin_for(thread, entry, last_byte);
    void *block = NULL;
    if (OA_LIKELY(bin))
        block = oa_fast_pop(thread, bin);
    else if (OA_LIKELY((last_byte | entry->alignment_mask) < entry->pool_limit))
        block = oa_fast_pop_pooled(thread, entry->cache, size, last_byte | entry->alignment_mask);
    oa_thread_clear_busy(thread);
    return block;
}

/* HANDLE may also be OA_ALIAS_DEFAULT. ALIGNMENT is a power of two. */
OA_INLINE void *oa_fast_alloc(size_t size, size_t alignment, uint64_t handle)
{
    size_t last_byte = oa_last_byte(size, alignment);
    if (alignment > OA_CACHE_LINE && last_byte >= OA_UNSTAGGERED_MAX)
        return NULL;
    struct oa_thread *thread = oa_private_thread;
    const struct oa_index_entry *entry =
        oa_index_entry(thread, handle, oa_thread_set_busy(thread, &thread->open_index_mask));
    if (OA_LIKELY(entry->handle == handle))
        return oa_fast_take(thread, entry, size, last_byte);
    oa_thread_clear_busy(thread);
    return NULL;
}

/* From whatever OA_ALIAS_MALLOC stands for. */
OA_INLINE void *oa_fast_malloc(size_t size)
{
    struct oa_thread *thread = oa_private_thread;
    uint32_t mask = oa_thread_set_busy(thread, &thread->open_index_mask);
    return oa_fast_take(thread, oa_index_entry(thread, OA_ALIAS_MALLOC, mask), size, size - 1);
}

OA_INLINE bool oa_fast_has_alias(enum oa_alias alias)
{
    struct oa_thread *thread = oa_private_thread;
    bool has_it =
        oa_index_entry(thread, alias, oa_thread_set_busy(thread, &thread->open_index_mask))->cache;
    oa_thread_clear_busy(thread);
    return has_it;
}

/* ---- Freeing ---- */

/* Sets the thread busy, and gives the bin that has room for POINTER if that is a live block of a
 * plain heap, or else NULL. It takes any pointer at all. */
OA_INLINE struct oa_bin *oa_fast_bin_of(struct oa_thread *thread, const void *pointer)
{
    const struct oa_page *page = oa_page_find(pointer, thread->neighbourhood);
    if (OA_UNLIKELY(!page))
        return NULL;
    /* Relaxed: see page_map.h. */
    uint32_t offset = atomic_load_explicit(&page->bin_offset, memory_order_relaxed);
    if (OA_UNLIKELY(offset >= oa_thread_set_busy(thread, &thread->open_table_size)))
        return NULL;
    struct oa_bin *bin = oa_bin_at(thread->table, offset);
    /* Only the first two tests make it safe to read the block. */
    if (OA_UNLIKELY(bin->room <= 0) ||
        OA_UNLIKELY(!oa_page_starts_block(page, pointer, bin->reciprocal)) ||
        OA_UNLIKELY(oa_link_may_be_sealed(pointer)))
        return NULL;
    return bin;
}

OA_INLINE bool oa_fast_free(void *pointer)
{
    struct oa_thread *thread = oa_private_thread;
    struct oa_bin *bin = oa_fast_bin_of(thread, pointer);
    if (OA_LIKELY(bin))
        oa_fast_push(thread, bin, pointer);
    oa_thread_clear_busy(thread);
    return bin != NULL;
}

OA_INLINE bool oa_fast_push_pooled(struct oa_thread *thread, const struct oa_extent *slab,
                                   size_t index, void *pointer)
{
    struct oa_bin *bin = oa_bin_at(thread->table, slab->pooled_bin_offset);
    struct oa_block_info *info = oa_pooled_info(slab, index);
    struct oa_credit *credit = &((struct oa_thread_cache *)(bin - slab->size_class))->credit;
    size_t size = oa_info_size(info);
    if (OA_UNLIKELY(bin->room <= 0) || OA_UNLIKELY(size == 0) ||
        OA_UNLIKELY(credit->bytes + size > credit->ceiling))
        return false;
    credit->bytes += size;
    oa_info_set_size(info, 0);
    oa_fast_push(thread, bin, pointer);
    return true;
}

/* For a pointer into a slab that has a pooled_bin_offset. It is apart from oa_fast_free, which
 * would have to save registers for it. */
OA_INLINE bool oa_fast_free_pooled(const struct oa_extent *slab, void *pointer)
{
    size_t index;
    if (!oa_slab_starts_block(slab, pointer, &index))
        return false;
    struct oa_thread *thread = oa_private_thread;
    bool is_freed =
        OA_LIKELY(slab->pooled_bin_offset < oa_thread_set_busy(thread, &thread->open_table_size)) &&
        oa_fast_push_pooled(thread, slab, index, pointer);
    oa_thread_clear_busy(thread);
    return is_freed;
}

/* ---- Resizing ---- */

/* Resizes a block of a plain heap, within the cache that serves NAME: a handle or an alias. */
OA_INLINE void *oa_fast_realloc(void *pointer, size_t size, uint64_t name, bool is_alias)
{
    if (OA_UNLIKELY(size > OA_SMALL_MAX))
        return NULL;
    struct oa_thread *thread = oa_private_thread;
    struct oa_bin *from = oa_fast_bin_of(thread, pointer), *to = NULL;
    void *block = NULL;
    if (OA_LIKELY(from)) {
        const struct oa_index_entry *entry = oa_index_entry(thread, name, OA_INDEX_MASK);
        size_t size_class = ((uintptr_t)from - (uintptr_t)entry->cache) / sizeof *from;
        if (OA_LIKELY((is_alias || entry->handle == name) && size_class < OA_CLASS_COUNT))
            to = oa_fast_bin_for(thread, entry, size - 1);
        size_t old_size = to ? oa_class_size((unsigned)size_class) : 0;
        if (oa_is_worth_staying(old_size, size - 1) &&
            ((uintptr_t)pointer & entry->alignment_mask) == 0) {
            block = pointer;
        } else if (to && !oa_wants_room_to_grow(old_size, size) &&
                   (block = oa_fast_pop(thread, to))) {
            memcpy(block, pointer, oa_min(old_size, size));
            oa_fast_push(thread, from, pointer);
        }
    }
    oa_thread_clear_busy(thread);
    return block;
}

#endif
