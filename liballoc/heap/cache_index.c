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
    if (heap->info_size != 0)
        return 0;
    return heap->staggered_limit != 0 && alignment <= OA_CACHE_LINE ? OA_SMALL_MAX
                                                                    : OA_UNSTAGGERED_MAX;
}

void oa_index_bind(struct oa_thread_cache *cache, const struct oa_binding *binding)
{
    struct oa_thread *thread = cache->thread;
    struct oa_index_entry *entry = entry_of(thread, binding->handle);
    /* The fast path for malloc does not look at the handle in its entry. */
    if (entry == thread->index || entry == entry_of(thread, OA_ALIAS_MALLOC) ||
        entry == entry_of(thread, OA_ALIAS_DEFAULT))
        return;
    if (entry->cache)
        oa_index_unbind(entry->cache);
    size_t limit = fast_limit(cache->heap, binding->alignment);
    bool holds_anywhere = binding->cpu == OA_ANY_CPU;
    cache->handle = binding->handle;
    cache->alignment = (uint32_t)binding->alignment;
    cache->cpu = binding->cpu;
    cache->limit_on_cpu = holds_anywhere ? 0 : limit;
    *entry = (struct oa_index_entry){.handle = binding->handle,
                                     .alignment_mask = binding->alignment - 1,
                                     .limit = holds_anywhere ? limit : 0,
                                     .cache = cache};
}

void oa_index_alias(struct oa_thread *thread, enum oa_alias alias, uint64_t handle, size_t most)
{
    struct oa_index_entry entry = *entry_of(thread, handle);
    if (entry.handle != handle || !entry.cache || entry.cache->limit_on_cpu > most)
        return;
    /* No request that names a handle can match this, but for omp_null_allocator's. */
    entry.handle = OA_ALIAS_DEFAULT;
    entry.limit = oa_min(entry.limit, most);
    *entry_of(thread, alias) = entry;
}
