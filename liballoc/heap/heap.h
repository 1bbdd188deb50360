/* Who owns memory.
 *
 * An account is an allocator as one group of threads sees it. Most allocators have one; a pool with
 * access=thread has one per thread. A heap is what an account has drawn from one source. Every slab
 * and every block belongs to one heap, so a pointer leads to its allocator, its pool and its nodes.
 *
 * Both are made and destroyed under the registry's lock (cache.h). Their lists only grow until the
 * allocator is destroyed, and are searched without it. */
#ifndef OA_HEAP_HEAP_H
#define OA_HEAP_HEAP_H

#include "heap/budget.h"
#include "heap/source.h"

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

struct oa_account {
    uint64_t owner; /* the allocator's handle */
    bool pooled;
    uint32_t seat;
    _Atomic uint32_t serial;
    uint64_t team;
    int device;
    _Atomic(struct oa_watch *) watch; /* set, if ever, before the first heap is made */
    struct oa_account *next;
    _Atomic(struct oa_heap *) heaps;
    _Alignas(OA_CACHE_LINE) struct oa_budget budget;
    struct oa_list lanes; /* of every thread, on any of the heaps */
};

struct oa_heap {
    struct oa_account *account;
    struct oa_source *source;
    struct oa_heap *next;
    _Atomic(struct oa_arena *) arenas;
    uint32_t lane_offset;
    bool pooled;
    uint8_t tag_shift; /* see slab.h */

    /* Unless it is NULL, each block has a note and none takes the fast paths: see observe/. */
    struct oa_watch *watch;
};

typedef _Atomic(struct oa_account *) oa_account_list;

/* Both find or make, and give NULL without memory. A POOL_SIZE of zero means no pool. */
struct oa_account *oa_account_for(oa_account_list *list, const struct oa_scope *scope,
                                  uint64_t owner, size_t pool_size);
struct oa_heap *oa_heap_for(struct oa_account *account, struct oa_source *source);

/* Takes back every thread's credit and then charges BYTES. False if they really do not fit. */
bool oa_account_recall_and_charge(struct oa_account *account, size_t bytes);

/* Frees all blocks of all accounts in the list, live and cached, and empties it. */
void oa_accounts_destroy(oa_account_list *list);

#endif
