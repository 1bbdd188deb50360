/* Blocks of any size, from a heap and back to it. */
#ifndef OA_HEAP_BLOCK_H
#define OA_HEAP_BLOCK_H

#include "heap/lane.h"

/* More than any address space; sums of a few such sizes cannot overflow. */
#define OA_BLOCK_MAX ((size_t)1 << 48)

struct oa_block_request {
    size_t size;      /* not zero */
    size_t alignment; /* a power of two */
    size_t prepaid;   /* bytes already charged to the pool, for a block that this one replaces */
    bool growing;     /* it replaces a smaller block, and may well grow again */
    bool wants_zeros;
    const void *caller;
    const struct oa_binding *binding; /* what to tell the fast paths, or NULL */
};

/* A live block. */
struct oa_block {
    char *base;
    size_t size; /* usable bytes; in a pool, those requested */
    struct oa_heap *heap;
    struct oa_extent *extent;
    void *tag; /* NULL unless it lies in a slab */
};

enum oa_pointer_kind { OA_POINTER_FOREIGN, OA_POINTER_FREED, OA_POINTER_LIVE };

/* Gives up all that is merely retained or parked before it fails for lack of memory. */
oa_status oa_block_alloc(struct oa_heap *heap, const struct oa_block_request *request, void **block,
                         bool *zeroed);

/* False unless POINTER is the start of a live block. */
bool oa_block_at(const void *pointer, struct oa_block *block);

/* Slower, and takes pointers into a block too. Fills BLOCK if it is live. */
enum oa_pointer_kind oa_block_around(const void *pointer, struct oa_block *block);

/* KEPT bytes stay charged to the pool. False if another thread has just freed it too. */
bool oa_block_free(const struct oa_block *block, size_t kept);

/* Makes a block look freed, though the heap does not have it back, or live again. False if another
 * thread has just freed it. */
bool oa_block_set_live(const struct oa_block *block, bool live);

/* Changes the size without copying the block, and returns its address. NULL if it cannot. */
void *oa_block_resize(const struct oa_block *block, size_t size, size_t alignment);

/* Gives all parked and cached blocks and retained memory back to the providers. */
void oa_blocks_trim(void);

#endif
