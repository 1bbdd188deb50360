/* A thread's cache index leads from an allocator's handle to the thread cache that serves it.
 *
 * The allocator layer chooses the heap for a handle, and binds its cache here if the choice will
 * hold for later requests. Those then never leave the heap layer. Every function needs the thread
 * entered or stopped (thread.h). */
#ifndef OA_HEAP_CACHE_INDEX_H
#define OA_HEAP_CACHE_INDEX_H

#include <sched.h>

#include "heap/types.h"

struct oa_binding {
    uint64_t handle;
    size_t alignment; /* the allocator's own */
    int cpu;          /* it holds only while the thread runs there, unless OA_ANY_CPU */
};

enum { OA_INDEX_MASK = (OA_INDEX_ENTRIES - 1) * sizeof(struct oa_index_entry) };

/* MASK is OA_INDEX_MASK, or zero for the entry that is always empty. */
OA_INLINE struct oa_index_entry *oa_index_entry(struct oa_thread *thread, uint64_t handle,
                                                uint32_t mask)
{
    uint32_t offset = ((uint32_t)handle + 1) * (uint32_t)sizeof(struct oa_index_entry) & mask;
    return (struct oa_index_entry *)((char *)thread->index + offset);
}

/* The cache that serves HANDLE on the CPU where the thread is now, or NULL. */
OA_INLINE struct oa_thread_cache *oa_index_find(struct oa_thread *thread, uint64_t handle)
{
    const struct oa_index_entry *entry = oa_index_entry(thread, handle, OA_INDEX_MASK);
    struct oa_thread_cache *cache = entry->handle == handle ? entry->cache : NULL;
    if (!cache || OA_LIKELY(cache->cpu == OA_ANY_CPU))
        return cache;
    int cpu = *thread->cpu;
    return cache->cpu == (cpu >= 0 ? cpu : sched_getcpu()) ? cache : NULL;
}

void oa_index_bind(struct oa_thread_cache *cache, const struct oa_binding *binding);
void oa_index_unbind(struct oa_thread_cache *cache);

/* Makes ALIAS stand for HANDLE, for requests of up to MOST bytes, until that is bound anew. Does
 * nothing if it is not bound. */
void oa_index_alias(struct oa_thread *thread, enum oa_alias alias, uint64_t handle, size_t most);

#endif
