/* The records of the heap's upper half. There are three nouns:
 *
 * - A heap is the memory that one allocator has drawn from one backend. Every slab and every block
 *   belongs to one heap, so a pointer leads to its allocator, its pool and its nodes.
 * - A pool is the heaps that share one budget. Most allocators have one pool, with no limit. One
 *   with pool_size and access=thread has a pool for each thread.
 * - A thread cache holds free blocks of one heap for one thread, in a bin for each size class.
 *
 * A thread keeps its caches in a table, where the cache for a heap lies at the same offset in every
 * thread. So the page map can tell a free which bin takes the block, whoever frees it. An
 * allocation finds its cache through the thread's cache index, by the allocator's handle.
 *
 * docs/architecture.md has the picture. */
#ifndef OA_HEAP_TYPES_H
#define OA_HEAP_TYPES_H

#include "base/list.h"
#include "heap/budget.h"
#include "heap/link.h"
#include "heap/size_class.h"

/* ---- Pools and heaps ----
 *
 * Both are made and destroyed under the threads' lock (thread.h). Their lists only grow until the
 * allocator is destroyed, and are searched without it. */

/* Names a group of threads. A thread's seat goes to another once it exits; its serial does not. */
struct oa_scope {
    uint64_t team;
    uint32_t seat, serial;
    int device; /* for an allocator that serves whichever device is the default */
};

struct oa_pool {
    uint64_t owner; /* the allocator's handle */
    uint32_t seat;
    _Atomic uint32_t serial;
    uint64_t team;
    int device;
    struct oa_pool *next;
    _Atomic(struct oa_heap *) heaps;
    _Alignas(OA_CACHE_LINE) struct oa_budget budget;
    struct oa_list caches; /* of every thread, on any of the heaps */
};

typedef _Atomic(struct oa_pool *) oa_pool_list;

struct oa_heap {
    struct oa_pool *pool;
    struct oa_backend *backend;
    struct oa_heap *next;
    _Atomic(struct oa_central *) centrals;

    /* What the layers above know the heap by, or NULL. With one, each block has a site in its info,
     * and none takes the paths of fast.h. */
    void *observer;

    /* Of its cache in every thread's table. Zero, where no cache lies, if all offsets were taken.
     */
    uint32_t cache_offset;

    uint32_t staggered_limit; /* see oa_class_for */
    bool pooled;              /* its blocks are charged to the pool's budget */
    bool links_aside;         /* see link.h */
    bool is_only_observed;    /* it has an observer, and is neither of those */

    /* The bytes of struct oa_block_info that each block of a slab has. A heap with none is plain.
     */
    uint8_t info_size;
};

/* The fast paths serve these, besides plain heaps. The info of a block is then only its size. */
static inline bool oa_heap_is_simple_pool(const struct oa_heap *heap)
{
    return heap->pooled && !heap->observer && !heap->links_aside;
}

/* ---- Thread caches ---- */

/* A list of free blocks of one size class. All zero, it is both empty and full. */
struct oa_bin {
    struct oa_link *head;
    int32_t room;        /* for this many more blocks */
    uint32_t reciprocal; /* 2^32 / the block size, rounded up: see oa_page_starts_block */
};

enum { OA_ANY_CPU = -1 };

/* While the thread has no use for it, its heap is NULL, and its bins and credit are zero. */
struct oa_thread_cache {
    _Alignas(OA_CACHE_LINE) struct oa_bin bins[OA_CLASS_COUNT];

    /* While it is bound, requests to this handle may come straight from here. */
    uint64_t handle;
    uint32_t alignment;
    int cpu; /* only while the thread runs there, unless OA_ANY_CPU */

    struct oa_credit credit;
    struct oa_heap *heap;
    struct oa_central *central; /* where it refills */
    struct oa_thread *thread;
    struct oa_list in_thread, in_pool;

    uint64_t classes_in_use[(OA_CLASS_COUNT + 63) / 64]; /* a bit for each bin with a capacity */
    uint16_t capacities[OA_CLASS_COUNT];
    uint8_t overflows[OA_CLASS_COUNT]; /* since the bin's last refill */
};

_Static_assert(sizeof(struct oa_bin) == OA_BIN_BYTES && offsetof(struct oa_thread_cache, bins) == 0,
               "the page map and the table of classes point at bins by offset");

/* ---- Threads ---- */

/* From a handle to the cache that is bound to it. All zero, it serves nothing. */
struct oa_index_entry {
    uint64_t handle;
    struct oa_thread_cache *cache;

    /* The fast path serves a request whose last byte lies below a limit. The first two are for a
     * plain heap, and below the first it need not think of the CPU, alignment or medium classes. */
    size_t simple_limit;
    uint32_t limit;
    uint16_t pool_limit, alignment_mask;
};

/* A handle's entry is the one after its remainder. Entry 0 stays empty, which thread.h relies on.
 * An alias is a copy of a handle's entry, under a number that is no allocator's. The entries of the
 * aliases, and of the predefined handles between them, are never another handle's. */
enum { OA_INDEX_ENTRIES = 16384 };
enum oa_alias { OA_ALIAS_DEFAULT = 0 /* omp_null_allocator */, OA_ALIAS_MALLOC = 9 };

struct oa_thread {
    /* All that the fast paths read, in one cache line. thread.h explains the first four. */
    atomic_bool busy, closed;
    _Atomic uint32_t open_index_mask, open_table_size;
    uint32_t table_size;
    char *table;             /* pages without caches are never touched */
    uintptr_t secret;        /* a copy of oa_link_secret */
    uintptr_t neighbourhood; /* and one of oa_neighbourhood_start */
    const volatile int *cpu; /* see oa_cpu_location */

    size_t capacity; /* the bytes that all its bins together may hold now */
    unsigned shard, denials;
    uint32_t seat;
    struct oa_list caches;

    /* Guarded by the threads' lock. */
    struct oa_list link;
    struct oa_thread *next_summoned;
    bool summoned;

    _Alignas(OA_CACHE_LINE) struct oa_index_entry index[];
};

#endif
