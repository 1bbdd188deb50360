/* The fast paths: a small block of a plain heap from or to the calling thread's cache, with no
 * lock, no atomic read-modify-write and no call. Each gives up, having changed nothing, when there
 * is more to do or something looks wrong; block.h then has the slow path. */
#ifndef OA_HEAP_FAST_H
#define OA_HEAP_FAST_H

#include <string.h>

#include "heap/page_map.h"
#include "heap/resize.h"
#include "heap/thread.h"

/* The bin that serves a request through ENTRY, or NULL. */
OA_INLINE struct oa_bin *oa_fast_bin_for(const struct oa_thread *thread,
                                         const struct oa_index_entry *entry, size_t last_byte)
{
    const struct oa_thread_cache *cache = entry->cache;
    last_byte |= entry->alignment_mask;
    if (OA_LIKELY(last_byte < entry->limit) ||
        OA_LIKELY(cache && last_byte < cache->limit_on_cpu && cache->cpu == *thread->cpu)) {
        struct oa_bin *bin = (struct oa_bin *)((char *)cache + oa_bin_offset_for(last_byte));
        OA_ASSUME(bin);
        return bin;
    }
    return NULL;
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

/* HANDLE may also be OA_ALIAS_DEFAULT. ALIGNMENT is a power of two. */
OA_INLINE void *oa_fast_alloc(size_t size, size_t alignment, uint64_t handle)
{
    size_t last_byte = oa_last_byte(size, alignment);
    if (alignment > OA_CACHE_LINE && last_byte >= OA_UNSTAGGERED_MAX)
        return NULL;
    struct oa_thread *thread = oa_private_thread;
    const struct oa_index_entry *entry =
        oa_index_entry(thread, handle, oa_thread_set_busy(thread, &thread->open_index_mask));
    struct oa_bin *bin =
        OA_LIKELY(entry->handle == handle) ? oa_fast_bin_for(thread, entry, last_byte) : NULL;
    void *block = OA_LIKELY(bin) ? oa_fast_pop(thread, bin) : NULL;
    oa_thread_clear_busy(thread);
    return block;
}

/* From whatever OA_ALIAS_MALLOC stands for. */
OA_INLINE void *oa_fast_malloc(size_t size)
{
    struct oa_thread *thread = oa_private_thread;
    const struct oa_index_entry *entry = oa_index_entry(
        thread, OA_ALIAS_MALLOC, oa_thread_set_busy(thread, &thread->open_index_mask));
    struct oa_bin *bin = oa_fast_bin_for(thread, entry, size - 1);
    void *block = OA_LIKELY(bin) ? oa_fast_pop(thread, bin) : NULL;
    oa_thread_clear_busy(thread);
    return block;
}

OA_INLINE bool oa_fast_has_alias(enum oa_alias alias)
{
    struct oa_thread *thread = oa_private_thread;
    bool has_it =
        oa_index_entry(thread, alias, oa_thread_set_busy(thread, &thread->open_index_mask))->cache;
    oa_thread_clear_busy(thread);
    return has_it;
}

/* Sets the thread busy, and gives the bin that has room for POINTER if that is a live block, or
 * else NULL. LEAF is the pointer's. */
OA_INLINE struct oa_bin *oa_fast_bin_of(struct oa_thread *thread, const struct oa_map_leaf *leaf,
                                        const void *pointer)
{
    const struct oa_page *page = &leaf->pages[oa_page_in_leaf(pointer)];
    /* Relaxed: see page_map.h. */
    uint32_t offset = atomic_load_explicit(&page->bin_offset, memory_order_relaxed);
    if (OA_UNLIKELY(offset >= oa_thread_set_busy(thread, &thread->open_table_size)))
        return NULL;
    struct oa_bin *bin = (struct oa_bin *)(thread->table + offset);
    OA_ASSUME(bin);
    /* Only the first two tests make it safe to read the block. */
    if (OA_UNLIKELY(bin->room <= 0) ||
        OA_UNLIKELY(!oa_page_starts_block(page, pointer, bin->reciprocal)) ||
        OA_UNLIKELY(oa_link_is_sealed(pointer, thread->secret)))
        return NULL;
    return bin;
}

OA_INLINE void oa_fast_push(const struct oa_thread *thread, struct oa_bin *bin, void *block)
{
    uintptr_t secret = thread->secret;
    struct oa_link *next = bin->head;
    bin->room--;
    bin->head = block;
    oa_link_seal(block, next, secret);
}

/* POINTER may be any pointer at all. */
OA_INLINE bool oa_fast_free(void *pointer)
{
    const struct oa_map_leaf *leaf = oa_page_map_leaf(pointer);
    if (OA_UNLIKELY(!leaf))
        return false;
    struct oa_thread *thread = oa_private_thread;
    struct oa_bin *bin = oa_fast_bin_of(thread, leaf, pointer);
    if (OA_LIKELY(bin))
        oa_fast_push(thread, bin, pointer);
    oa_thread_clear_busy(thread);
    return bin != NULL;
}

/* Resizes a block within the cache that serves NAME, which is a handle or an alias. */
OA_INLINE void *oa_fast_realloc(void *pointer, size_t size, uint64_t name, bool is_alias)
{
    const struct oa_map_leaf *leaf = oa_page_map_leaf(pointer);
    if (OA_UNLIKELY(!leaf))
        return NULL;
    struct oa_thread *thread = oa_private_thread;
    struct oa_bin *from = oa_fast_bin_of(thread, leaf, pointer), *to = NULL;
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
        } else if (to && (block = oa_fast_pop(thread, to))) {
            memcpy(block, pointer, oa_min(old_size, size));
            oa_fast_push(thread, from, pointer);
        }
    }
    oa_thread_clear_busy(thread);
    return block;
}

#endif
