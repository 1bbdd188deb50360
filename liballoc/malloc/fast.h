/* The fast paths of malloc, free, new and delete are the heap's own (heap/fast.h), and are compiled
 * into this library too. They take no lock and call nothing, so they are safe whoever calls. When
 * they give up, slow.h has the rest. */
#ifndef OA_MALLOC_FAST_H
#define OA_MALLOC_FAST_H

#include <stdatomic.h>

#include "abi/private_malloc.h"
#include "heap/fast.h"

/* Which allocator serves which block. It is set once; until then both handles are one that no
 * allocator has. */
struct oa_malloc_choice {
    _Atomic size_t min_size;
    _Atomic oa_allocator allocator, default_memory;
};

extern OA_HIDDEN struct oa_malloc_choice oa_malloc_choice;

OA_INLINE oa_allocator oa_malloc_allocator_for(size_t size)
{
    /* Relaxed, each: a thread that sees only some of them chooses a live allocator or none. */
    const struct oa_malloc_choice *choice = &oa_malloc_choice;
    bool is_below = size < atomic_load_explicit(&choice->min_size, memory_order_relaxed);
    return atomic_load_explicit(is_below ? &choice->default_memory : &choice->allocator,
                                memory_order_relaxed);
}

/* ALIGNMENT is a power of two. The thread's alias for malloc leads to the allocator for the
 * smallest blocks, and spares them the choice. */
OA_INLINE void *oa_malloc_quickly(size_t size, size_t alignment)
{
    return alignment == 1 ? oa_fast_malloc(size)
                          : oa_fast_alloc(size, alignment, oa_malloc_allocator_for(size));
}

#endif
