/* A source is a provider with its stores: one per shard for slabs and medium blocks, and one for
 * large blocks. All allocators that want the same kind of memory share a source, so what one frees
 * serves the others. The stores of all sources share one limit on retained memory. */
#ifndef OA_HEAP_SOURCE_H
#define OA_HEAP_SOURCE_H

#include "heap/metadata.h"
#include "heap/store.h"

struct oa_source {
    struct oa_provider *provider;
    _Atomic(struct oa_store *) stores[OA_SHARD_COUNT + 1];

    /* These belong to pressure.c. */
    atomic_uint refusals, releases_seen;
    _Atomic oa_status refusal;
    _Atomic int64_t refused_at;
};

/* The store for extents of SIZE bytes, made on first use. NULL without memory. */
struct oa_store *oa_source_store(struct oa_source *source, unsigned shard, size_t size);

/* Unmaps the regions and drops the stores. No heap may be left on the source. */
void oa_source_finish(struct oa_source *source);

static inline void oa_store_lock(struct oa_store *store)
{
    oa_lock(&store->lock);
}

/* Also purges, in any store, if more is retained than the limit allows. */
void oa_store_unlock(struct oa_store *store);

/* The limit follows the number of threads, unless it is fixed. */
void oa_retention_fix_limit(size_t bytes);
void oa_retention_count_threads(unsigned threads);
size_t oa_retention_limit(void);

/* Purges every store, or those of host memory. */
void oa_sources_purge(bool unreachable_too);

/* Calls VISIT, under the store's lock, for the extent around ADDRESS, if there is one. */
void oa_sources_visit_extent(const void *address,
                             void (*visit)(struct oa_extent *extent, void *context), void *context);

/* Calls VISIT for every region, under its store's lock. */
void oa_sources_visit_regions(void (*visit)(struct oa_region *region));

void oa_sources_lock_all(void);
void oa_sources_unlock_all(void);

#endif
