/* A backend is a provider with its page heaps. All allocators that want the same kind of memory
 * share a backend, so what one frees serves the others.
 *
 * Each shard of threads has a page heap for slabs and for blocks below OA_LARGE_MIN. Larger blocks
 * share one, or one for each node if they lie where they are first touched. */
#ifndef OA_HEAP_BACKEND_H
#define OA_HEAP_BACKEND_H

#include "heap/metadata.h"
#include "heap/page_heap_list.h"
#include "heap/retention.h"

enum { OA_LARGE_PAGE_HEAPS = 32 };

struct oa_backend {
    struct oa_provider *provider;
    _Atomic(struct oa_page_heap *) page_heaps[OA_SHARD_COUNT + OA_LARGE_PAGE_HEAPS];

    /* These belong to pressure.c. */
    atomic_uint refusals, releases_seen;
    _Atomic oa_status refusal;
    _Atomic int64_t refused_at, relieved_at;
    atomic_size_t futile_size; /* the least that was refused since all memory was given up */
};

/* True for lazy pages on a machine with several nodes. */
static inline bool oa_backend_follows_first_touch(const struct oa_provider *provider)
{
    return provider->fresh_from != SIZE_MAX && oa_provider_is_lazy(provider);
}

/* The page heap for extents of SIZE bytes, made on first use. NULL without memory. */
struct oa_page_heap *oa_backend_page_heap(struct oa_backend *backend, unsigned shard, size_t size);

/* Unmaps the regions and drops the page heaps. No heap may be left on the backend. */
void oa_backend_finish(struct oa_backend *backend);

#endif
