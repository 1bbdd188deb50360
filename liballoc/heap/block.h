/* The slow path: blocks of any size, from a heap and back to it. The caller holds no lock of the
 * heap's. */
#ifndef OA_HEAP_BLOCK_H
#define OA_HEAP_BLOCK_H

#include "heap/cache_index.h"
#include "heap/lookup.h"

/* More than any address space; sums of a few such sizes cannot overflow. */
#define OA_BLOCK_MAX ((size_t)1 << 48)

struct oa_request {
    size_t size;        /* not zero */
    size_t alignment;   /* a power of two */
    const void *caller; /* where the program called */
    bool wants_zeros;

    /* The block that the new one is to replace, or NULL. See resize.h. */
    const struct oa_block *old;

    /* Unless it is NULL, the thread's cache for the heap is bound to a handle. */
    const struct oa_binding *binding;
};

/* Whether a block that has to move is likely to grow on, so that copying it again would cost more
 * than giving it pages of its own. One that grows by small steps mostly stays in its class. */
OA_INLINE bool oa_wants_room_to_grow(size_t old_size, size_t size)
{
    return size > old_size &&
           (size > OA_SMALL_MAX || (size >= 8 * OA_KIB && size - old_size > old_size / 8));
}

/* Serves a request of a size class from the cache that HANDLE is bound to in this thread, and
 * refills that if need be. False, with nothing changed, if there is none or if anything is in the
 * way. Of a block of a plain heap, only the base, the heap and the info are filled in. */
bool oa_bound_alloc(uint64_t handle, size_t size, size_t alignment, struct oa_block *block);

/* The heap that HANDLE is bound to in this thread, or NULL. */
struct oa_heap *oa_bound_heap(uint64_t handle);

/* See oa_index_alias. */
void oa_bound_alias(enum oa_alias alias, uint64_t handle, size_t most);

/* PREPAID bytes are already charged to the pool. Gives up memory that is merely cached or retained
 * before it fails for lack of any. The old block is only a hint that this one may grow again. */
oa_status oa_block_alloc(struct oa_heap *heap, const struct oa_request *request, size_t prepaid,
                         struct oa_block *block);

/* KEPT bytes stay charged to the pool. False if another thread has just freed it too. */
bool oa_block_free(const struct oa_block *block, size_t kept);

/* Makes a block look freed, though the heap does not have it back and does not touch it, or live
 * again. False if another thread has just freed it. */
bool oa_block_set_live(const struct oa_block *block, bool live);

/* Makes a block that has a slab to itself a large block, whose pages may be treated as its own.
 * False if it shares them with other blocks. */
bool oa_block_own_pages(struct oa_block *block);

/* Both do nothing for a heap that has no limit. */
bool oa_block_charge(struct oa_heap *heap, size_t bytes);
void oa_block_refund(struct oa_heap *heap, size_t bytes);

/* Gives all cached blocks and retained memory back to the providers. */
void oa_blocks_trim(void);

#endif
