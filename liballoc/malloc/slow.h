/* The slow path of the malloc family, and the one place that decides whether a call may use the
 * heap.
 *
 * ompalloc calls other libraries, and they call malloc. Such a call must not go on into the heap,
 * which could wait for a lock that the thread holds, or call the same library again. So the heap is
 * closed to a call
 *
 * - from a thread that is inside ompalloc: it holds a lock, or is on this path already;
 * - from a library that ompalloc may have to call, such as the dynamic loader (callers.h);
 * - from the C library while another thread forks (fork.h).
 *
 * Such a call allocates from the next malloc (next.h), as does every call before oa_malloc_serve.
 * If it frees one of the heap's blocks, that is left to the next call to which the heap is open.
 *
 * The functions have the C library's rules for errno, and take any malloc's blocks. CALLER is the
 * return address of the function that the program called. */
#ifndef OA_MALLOC_SLOW_H
#define OA_MALLOC_SLOW_H

#include "malloc/fast.h"

/* Lets the heap serve malloc from now on. */
void oa_malloc_serve(const struct oa_malloc_settings *settings);
bool oa_malloc_is_serving(void);

/* Whether the program's malloc, realloc and free lead here. Only for use before oa_malloc_serve. */
bool oa_malloc_is_reached(void);

/* ALIGNMENT is a power of two. */
void *oa_malloc_slowly(size_t size, size_t alignment, bool zeroed, const void *caller);
void *oa_realloc_slowly(void *block, size_t size, const void *caller);
void oa_free_slowly(void *block, const void *caller);
size_t oa_malloc_size(void *block);

/* For other work on the heap. Entering fails where the heap is closed. */
enum oa_admission { OA_CLOSED, OA_ADMITTED, OA_ADMITTED_FROM_C_LIBRARY };

enum oa_admission oa_malloc_enter(const void *caller);
void oa_malloc_leave(enum oa_admission admission);

/* A product that overflows becomes a size that is refused. */
OA_INLINE size_t oa_size_of_array(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

/* As glibc's memalign does, this rounds up to a power of two. The largest is always refused. */
OA_INLINE size_t oa_alignment_for_memalign(size_t alignment)
{
    return alignment <= 1 ? 1 : (size_t)2 << oa_min(oa_log2(alignment - 1), 62);
}

/* The next three are for the functions that the program calls. */

OA_INLINE void *oa_malloc_for(size_t size, size_t alignment)
{
    void *block = oa_malloc_quickly(size, alignment);
    return OA_LIKELY(block) ? block : oa_malloc_slowly(size, alignment, false, OA_CALLER);
}

OA_INLINE void *oa_realloc_for(void *block, size_t size)
{
    void *resized = oa_fast_realloc(block, size, OA_ALIAS_MALLOC, true);
    return OA_LIKELY(resized) ? resized : oa_realloc_slowly(block, size, OA_CALLER);
}

OA_INLINE void oa_free_for(void *block)
{
    if (OA_UNLIKELY(!oa_fast_free(block)))
        oa_free_slowly(block, OA_CALLER);
}

#endif
