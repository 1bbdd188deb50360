/* What the malloc libraries need from libompalloc.so, so that a process has one heap. Private to
 * the libraries of one version. */
#ifndef OA_ABI_PRIVATE_MALLOC_H
#define OA_ABI_PRIVATE_MALLOC_H

#include <ompalloc.h>
#include <stdbool.h>

struct oa_malloc_settings {
    oa_allocator allocator, default_memory; /* for blocks from min_size on, and for the rest */
    size_t min_size;
    bool is_requested;  /* OMPALLOC_MALLOC is set, or there is a plan */
    bool is_observed;   /* serving a block may unwind the stack */
    bool calls_drivers; /* serving a block may call a GPU's driver */
};

/* Starts ompalloc, and reads OMPALLOC_MALLOC and OMPALLOC_MALLOC_MIN_SIZE. */
OA_PUBLIC void oa_private_malloc_settings(struct oa_malloc_settings *settings);

/* Loads whatever the allocator needs, such as the topology, which would be unsafe from inside a
 * malloc. Sets calls_drivers, and with a plan changes the rest. */
OA_PUBLIC void oa_private_malloc_prepare(struct oa_malloc_settings *settings);

/* ---- These take no lock. ---- */

/* Whether the calling thread holds any of ompalloc's locks. */
OA_PUBLIC bool oa_private_holds_locks(void);

/* True for every live block of ompalloc's, and false for every block of another allocator. */
OA_PUBLIC bool oa_private_owns(const void *block);

/* Zero unless BLOCK is the start of a live block. */
OA_PUBLIC size_t oa_private_usable_size(const void *block);

/* ---- These are for a thread that holds no lock. ---- */

/* Whether POINTER lies in memory that ompalloc manages, in use or not. */
OA_PUBLIC bool oa_private_manages(const void *pointer);

/* oa_aligned_alloc or oa_aligned_calloc, oa_realloc and oa_free, on behalf of CALLER. A size or an
 * alignment that no memory can have gives NULL with no message. */
OA_PUBLIC void *oa_private_alloc(size_t size, size_t alignment, bool zeroed, oa_allocator allocator,
                                 const void *caller);
OA_PUBLIC void *oa_private_realloc(void *block, size_t size, oa_allocator allocator,
                                   const void *caller);
OA_PUBLIC void oa_private_free(void *block, const void *caller);

/* Lets oa_fast_malloc serve up to MOST bytes from the calling thread's cache for ALLOCATOR. */
OA_PUBLIC void oa_private_alias_malloc(oa_allocator allocator, size_t most);

/* In bytes, over all allocators. */
struct oa_malloc_usage {
    size_t in_slabs, live_in_slabs, retained;
    size_t in_large_blocks, large_blocks;
};
OA_PUBLIC struct oa_malloc_usage oa_private_usage(void);

/* Lifts the limit on the freed memory that is retained. */
OA_PUBLIC void oa_private_retain_all(void);

#endif
