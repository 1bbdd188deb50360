/* A page heap carves extents out of a provider's regions, and merges them again when they are
 * freed.
 *
 * A freed extent is dirty: it keeps its memory, so that the next user pays no system call and no
 * page fault. Purging makes it clean, and a region that is clean throughout is unmapped. Dirty and
 * clean neighbours stay apart, so that the count of dirty bytes is exact.
 *
 * Where the provider keeps regions, every free extent counts as clean, and one that fills its
 * region is idle: it stays until it is purged, or makes way for a larger region.
 *
 * The lock guards the page heap, its extents and the central lists that draw on it. Every function
 * but oa_page_heap_init needs it held; retention.h has the functions that take and drop it. */
#ifndef OA_HEAP_PAGE_HEAP_H
#define OA_HEAP_PAGE_HEAP_H

#include <stdatomic.h>

#include "base/lock.h"
#include "heap/free_set.h"
#include "heap/split.h"
#include "provider/provider.h"

struct oa_page_heap {
    oa_mutex lock;
    struct oa_provider *provider;
    unsigned shard;
    bool large; /* it serves blocks from OA_LARGE_MIN on, and no slabs */
    size_t mapped_bytes, taken_bytes, dirty_bytes, idle_bytes;
    struct oa_list dirty_by_age, idle_by_age; /* oldest first */
    struct oa_list regions;
    size_t remapped_regions;
    struct oa_spare_records spares;

    /* In the blocks that are out of their slabs. It belongs to central.c. */
    size_t lent_bytes;

    /* These belong to large.c. */
    size_t block_count, block_bytes;
    struct oa_forecast *forecast; /* from oa_metadata_alloc, or NULL */

    /* These belong to page_heap_list.c and retention.c. */
    struct oa_list link;
    size_t reported_taken;
    atomic_size_t reported_dirty;
    _Atomic uint64_t reported_at;

    struct oa_free_set dirty;
    struct oa_free_set clean[2]; /* of regions on small pages, and on huge ones */
};

struct oa_extent_request {
    size_t size;      /* a multiple of the provider's page size */
    size_t alignment; /* a power of two */
    enum oa_use use;
    bool fresh;   /* the pages must be newly committed */
    bool growing; /* leave room behind it, if that costs only addresses */
    bool huge;    /* new pages are to be transparent huge pages */

    /* If pages may be remapped into it, where they lie now. Unless dirty memory serves, it then
     * gets a region of its own, so that the kernel's extra mappings go when that does. */
    const char *remapped_from;
};

void oa_page_heap_init(struct oa_page_heap *page_heap, struct oa_provider *provider, unsigned shard,
                       bool large);

/* Every extent must have been given back. */
void oa_page_heap_finish(struct oa_page_heap *page_heap);

/* Whether the request would be served from dirty memory alone. */
bool oa_page_heap_retains(struct oa_page_heap *page_heap, const struct oa_extent_request *request);

/* Gives a committed extent in the state OA_EXTENT_TAKEN. Drops the lock while it commits. */
oa_status oa_page_heap_take(struct oa_page_heap *page_heap, const struct oa_extent_request *request,
                            struct oa_extent **extent, bool *zeroed);

/* Unless RETAIN, the memory goes back to the provider at once. */
void oa_page_heap_give(struct oa_page_heap *page_heap, struct oa_extent *extent, bool retain);

/* Changes a block's extent where it lies, or returns false. Unless RETAIN, it gains only fresh
 * pages, and those that it loses go back to the provider. Drops the lock while it commits. */
bool oa_page_heap_resize(struct oa_page_heap *page_heap, struct oa_extent *extent, size_t size,
                         bool retain);

/* Purges the oldest dirty or idle memory, until BYTES are gone or none is left. */
void oa_page_heap_purge(struct oa_page_heap *page_heap, size_t bytes);

#endif
