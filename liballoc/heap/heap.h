/* Making and destroying pools and heaps. types.h says what they are. */
#ifndef OA_HEAP_HEAP_H
#define OA_HEAP_HEAP_H

#include "heap/backend.h"
#include "heap/types.h"

/* The heap that an allocator wants. */
struct oa_heap_key {
    oa_pool_list *pools; /* the allocator's */
    uint64_t owner;
    size_t pool_size; /* zero for no limit */
    struct oa_scope scope;
    struct oa_backend *backend;
    void *observer; /* for a heap that has to be made */
};

/* Finds or makes it. NULL without memory. */
struct oa_heap *oa_heap_for(const struct oa_heap_key *key);

/* Takes back every thread's credit and then charges BYTES. False if they really do not fit. */
bool oa_pool_recall_and_charge(struct oa_pool *pool, size_t bytes);

/* Frees all blocks of all pools in the list, live and cached, and empties it. */
void oa_pools_destroy(oa_pool_list *pools);

#endif
