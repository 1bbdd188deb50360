/* A backend is a provider with its page heaps: one per shard for slabs and medium blocks, and one
 * for large blocks. All allocators that want the same kind of memory share a backend, so what one
 * frees serves the others. The page heaps of all backends share one limit on retained memory. */
#ifndef OA_HEAP_BACKEND_H
#define OA_HEAP_BACKEND_H

#include "heap/metadata.h"
#include "heap/page_heap.h"

struct oa_backend {
    struct oa_provider *provider;
    _Atomic(struct oa_page_heap *) page_heaps[OA_SHARD_COUNT + 1];

    /* These belong to pressure.c. */
    atomic_uint refusals, releases_seen;
    _Atomic oa_status refusal;
    _Atomic int64_t refused_at, relieved_at;
    atomic_size_t futile_size; /* the least that was refused since all memory was given up */
};

/* The page heap for extents of SIZE bytes, made on first use. NULL without memory. */
struct oa_page_heap *oa_backend_page_heap(struct oa_backend *backend, unsigned shard, size_t size);

/* Unmaps the regions and drops the page heaps. No heap may be left on the backend. */
void oa_backend_finish(struct oa_backend *backend);

static inline void oa_page_heap_lock(struct oa_page_heap *page_heap)
{
    oa_lock(&page_heap->lock);
}

/* Also purges, in any page heap, if more is retained than the limit allows. */
void oa_page_heap_unlock(struct oa_page_heap *page_heap);

/* The limit follows the number of threads, unless it is fixed. */
void oa_retention_fix_limit(size_t bytes);
void oa_retention_count_threads(unsigned threads);
size_t oa_retention_limit(void);

/* Purges every page heap, or those that CHOOSES picks. Both give the bytes that went back. */
size_t oa_page_heaps_purge(void);
size_t oa_page_heaps_purge_if(bool (*chooses)(const struct oa_provider *provider,
                                              const void *context),
                              const void *context);

/* Calls VISIT, under the page heap's lock, for the extent around ADDRESS, if there is one. */
void oa_page_heaps_visit_extent(const void *address,
                                void (*visit)(struct oa_extent *extent, void *context),
                                void *context);

/* Calls VISIT for every region, under its page heap's lock. */
void oa_page_heaps_visit_regions(void (*visit)(struct oa_region *region));

void oa_page_heaps_lock_all(void);
void oa_page_heaps_unlock_all(void);

#endif
