/* Who owns memory.
 *
 * An pool is an allocator as one group of threads sees it. Most allocators have one; a pool with
 * access=thread has one per thread. A heap is what an pool has drawn from one backend. Every slab
 * and every block belongs to one heap, so a pointer leads to its allocator, its pool and its nodes.
 *
 * Both are made and destroyed under the registry's lock (cache.h). Their lists only grow until the
 * allocator is destroyed, and are searched without it. */
#ifndef OA_HEAP_HEAP_H
#define OA_HEAP_HEAP_H

#include "heap/backend.h"
#include "heap/budget.h"

/* A heap's lane has the same offset in every thread's table (lane.h), and starts with a bin for
 * each size class. A heap that comes after all offsets are taken is served without a cache. */
#define OA_NO_OFFSET UINT32_MAX
enum { OA_MAX_LANES = 1 << 20 };

/* Names a group of threads. A thread's seat goes to another once it exits; its serial does not. */
struct oa_scope {
    uint64_t team;
    uint32_t seat, serial;
    int device; /* for an allocator that serves whichever device is the default */
};

struct oa_pool {
    uint64_t owner; /* the allocator's handle */
    bool pooled;
    uint32_t seat;
    _Atomic uint32_t serial;
    uint64_t team;
    int device;
    _Atomic(struct oa_stats *) stats; /* set, if ever, before the first heap is made */
    struct oa_pool *next;
    _Atomic(struct oa_heap *) heaps;
    _Alignas(OA_CACHE_LINE) struct oa_budget budget;
    struct oa_list lanes; /* of every thread, on any of the heaps */
};

struct oa_heap {
    struct oa_pool *pool;
    struct oa_backend *backend;
    struct oa_heap *next;
    _Atomic(struct oa_central *) centrals;
    uint32_t lane_offset;
    bool pooled;
    uint8_t tag_shift; /* see slab.h */

    /* Unless it is NULL, each block has a note and none takes the fast paths: see observe/. */
    struct oa_stats *stats;
};

typedef _Atomic(struct oa_pool *) oa_pool_list;

/* Both find or make, and give NULL without memory. A POOL_SIZE of zero means no pool. */
struct oa_pool *oa_pool_for(oa_pool_list *list, const struct oa_scope *scope, uint64_t owner,
                            size_t pool_size);
struct oa_heap *oa_heap_for(struct oa_pool *pool, struct oa_backend *backend);

/* Takes back every thread's credit and then charges BYTES. False if they really do not fit. */
bool oa_pool_recall_and_charge(struct oa_pool *pool, size_t bytes);

/* Frees all blocks of all pools in the list, live and cached, and empties it. */
void oa_pools_destroy(oa_pool_list *list);

#endif
