#include "heap/lookup.h"

#include "heap/thread.h"

/* A free block is in its slab or in a thread's cache. With the threads stopped, it cannot slip from
 * one to the other while they are searched. */
bool oa_block_is_really_free(const struct oa_extent *slab, size_t index)
{
    const struct oa_heap *heap = slab->heap;
    struct oa_page_heap *page_heap = slab->central->page_heap;
    oa_threads_lock();
    oa_threads_summon(heap->pool);
    oa_threads_stop();
    oa_lock(&page_heap->lock);
    /* The slab may have gone meanwhile, which it does only with all its blocks free. */
    bool is_free = slab->state != OA_EXTENT_SLAB || slab->heap != heap ||
                   index >= slab->block_count || oa_slab_has(slab, index);
    oa_unlock(&page_heap->lock);
    OA_LIST_EACH (link, &heap->pool->caches) {
        const struct oa_thread_cache *cache = OA_ITEM(link, struct oa_thread_cache, in_pool);
        is_free =
            is_free || (cache->heap == heap &&
                        oa_thread_cache_holds(cache, slab->size_class, oa_slab_block(slab, index)));
    }
    oa_threads_resume();
    oa_threads_unlock();
    return is_free;
}

struct search {
    const char *address;
    bool is_ours;
    const char *start; /* of the block around the address, if there is one */
};

static void find_start(struct oa_extent *extent, void *context)
{
    struct search *search = context;
    search->is_ours = true;
    if (extent->state == OA_EXTENT_BLOCK && search->address >= oa_large_start(extent))
        search->start = oa_large_start(extent);
    if (extent->state == OA_EXTENT_SLAB &&
        oa_slab_index(extent, search->address) < extent->block_count)
        search->start = oa_slab_block(extent, oa_slab_index(extent, search->address));
}

enum oa_pointer_kind oa_block_around(const void *pointer, struct oa_block *block)
{
    if (oa_block_at(pointer, block))
        return OA_POINTER_LIVE;
    struct search search = {.address = pointer};
    oa_page_heaps_visit_extent(pointer, find_start, &search);
    if (search.start && search.start != pointer && oa_block_at(search.start, block))
        return OA_POINTER_LIVE;
    return search.is_ours ? OA_POINTER_FREED : OA_POINTER_FOREIGN;
}
