/* The fast paths of malloc, free, new and delete: a small block from or to the thread's cache. Each
 * gives up, having changed nothing, when there is more to do or when the thread holds one of
 * ompalloc's locks. slow.h then has the rest. */
#ifndef OA_MALLOC_FAST_H
#define OA_MALLOC_FAST_H

#include <stdatomic.h>

#include "abi/private_malloc.h"
#include "base/bits.h"

/* Which allocator serves which block. It is set once; until then both handles are null, and no
 * cache has a block for that handle. */
struct oa_malloc_choice {
    _Atomic size_t min_size;
    _Atomic oa_allocator allocator, default_memory;
};

extern OA_HIDDEN struct oa_malloc_choice oa_malloc_choice;

OA_INLINE oa_allocator oa_malloc_allocator_for(size_t size)
{
    /* Relaxed, each: a thread's cache has no blocks before it has been on the slow path, which
     * orders these. */
    const struct oa_malloc_choice *choice = &oa_malloc_choice;
    bool is_below = size < atomic_load_explicit(&choice->min_size, memory_order_relaxed);
    return atomic_load_explicit(is_below ? &choice->default_memory : &choice->allocator,
                                memory_order_relaxed);
}

/* ALIGNMENT is a power of two. */
OA_INLINE bool oa_malloc_quickly(size_t size, size_t alignment, void **block)
{
    *block = oa_private_alloc_quickly(size, alignment, oa_malloc_allocator_for(size));
    return *block != NULL;
}

/* BLOCK may be any pointer at all. */
OA_INLINE bool oa_free_quickly(void *block)
{
    return oa_private_free_quickly(block);
}

#endif
