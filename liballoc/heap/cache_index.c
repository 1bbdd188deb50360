#include "heap/cache_index.h"

static struct oa_index_entry *entry_of(struct oa_thread *thread, uint64_t handle)
{
    return oa_index_entry(thread, handle, OA_INDEX_MASK);
}

void oa_index_unbind(struct oa_thread_cache *cache)
{
    const uint64_t names[] = {cache->handle, OA_ALIAS_DEFAULT, OA_ALIAS_MALLOC};
    for (size_t i = 0; i < OA_COUNT(names) && cache->handle != 0; i++) {
        struct oa_index_entry *entry = entry_of(cache->thread, names[i]);
        if (entry->cache == cache)
            *entry = (struct oa_index_entry){0};
    }
    cache->handle = 0;
}

/* How far the table of classes is right for this heap and alignment. */
static size_t fast_limit(const struct oa_heap *heap, size_t alignment)
{
    if (alignment > OA_UNSTAGGERED_MAX)
        return 0;
    return heap->staggered_limit != 0 && alignment <= OA_CACHE_LINE ? heap->staggered_limit
                                                                    : OA_UNSTAGGERED_MAX;
}

void oa_index_bind(struct oa_thread_cache *cache, const struct oa_binding *binding)
{
    struct oa_thread *thread = cache->thread;
    struct oa_index_entry *entry = entry_of(thread, binding->handle);
    if (entry <= entry_of(thread, OA_ALIAS_MALLOC) && binding->handle >= OA_ALIAS_MALLOC)
        return;
    if (entry->cache)
        oa_index_unbind(entry->cache);
    size_t reach = fast_limit(cache->heap, binding->alignment);
    size_t limit = cache->heap->info_size == 0 ? reach : 0;
    size_t pool_limit = oa_heap_is_simple_pool(cache->heap) ? oa_min(reach, OA_SMALL_MAX) : 0;
    bool is_simple = binding->cpu == OA_ANY_CPU && binding->alignment <= OA_MIN_ALIGNMENT;
    cache->handle = binding->handle;
    cache->alignment = (uint32_t)binding->alignment;
    cache->cpu = binding->cpu;
    *entry = (struct oa_index_entry){.handle = binding->handle,
                                     .cache = cache,
                                     .simple_limit = is_simple ? oa_min(limit, OA_SMALL_MAX) : 0,
                                     .limit = (uint32_t)limit,
                                     .pool_limit = (uint16_t)pool_limit,
                                     .alignment_mask = (uint16_t)(binding->alignment - 1)};
}

void oa_index_alias(struct oa_thread *thread, enum oa_alias alias, uint64_t handle, size_t most)
{
    struct oa_index_entry entry = *entry_of(thread, handle);
    if (entry.handle != handle || !entry.cache)
        return;
    /* No request that names a handle can match this, but for omp_null_allocator's. */
    entry.handle = OA_ALIAS_DEFAULT;
    entry.simple_limit = oa_min(entry.simple_limit, most);
    entry.limit = (uint32_t)oa_min(entry.limit, most);
    entry.pool_limit = (uint16_t)oa_min(entry.pool_limit, most);
    *entry_of(thread, alias) = entry;
}
