/* malloc and its family, in libompalloc-jemalloc.so. Blocks of the least size and above come from
 * the allocator in OMPALLOC_MALLOC, with all its traits; the rest from jemalloc itself. */
#include <errno.h>
#include <jemalloc/jemalloc.h>
#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/malloc.h"
#include "abi/private.h"
#include "base/bits.h"

static oa_allocator allocator;

/* Stored with release and loaded with acquire, so that the allocator is seen with it. */
static atomic_size_t min_size = SIZE_MAX;

/* The library is linked to start before all others, so that the fork handlers of jemalloc and then
 * ompalloc are the oldest. They then take their locks last, after other libraries' handlers have
 * freed memory or joined threads. Even the C library has yet to set environ. */
__attribute__((constructor)) static void at_load(int argc, char **argv, char **environment)
{
    (void)argc, (void)argv;
    /* The C library sets this name together with environ, which a profiler may have set early. */
    if (!*program_invocation_name)
        environ = environment;
    dallocx(mallocx(1, 0), 0);
    size_t size;
    if (!oa_private_malloc_settings(&allocator, &size))
        return;
    /* A program or an earlier library may have a malloc of its own. The probe also loads the
     * topology, which would be unsafe from a malloc inside the dynamic loader. */
    atomic_store_explicit(&min_size, 1, memory_order_release);
    /* Volatile, or clang would take them for the ones in this file. */
    void *(*volatile programs_malloc)(size_t) = malloc;
    void (*volatile programs_free)(void *) = free;
    void *probe = programs_malloc(1);
    if (probe && !oa_private_owns(probe))
        (void)fputs("ompalloc: the heap is not placed: the program has a malloc of its own\n",
                    stderr);
    programs_free(probe);
    atomic_store_explicit(&min_size, oa_max(size, 1), memory_order_release);
}

static bool is_to_be_placed(size_t size)
{
    return size >= atomic_load_explicit(&min_size, memory_order_acquire) && size <= PTRDIFF_MAX &&
           !oa_private_is_inside();
}

/* Success leaves errno alone, although system calls may have failed on the way. */
static void *with_errno(void *block, int before)
{
    errno = block ? before : ENOMEM;
    return block;
}

void *oa_malloc(size_t alignment, size_t size, bool zeroed, const void *caller)
{
    int before = errno;
    if (is_to_be_placed(size))
        return with_errno(oa_private_alloc(alignment, size, zeroed, allocator, caller), before);
    int flags = (alignment > 1 ? MALLOCX_ALIGN(alignment) : 0) | (zeroed ? MALLOCX_ZERO : 0);
    return with_errno(mallocx(oa_max(size, 1), flags), before);
}

/* Always inlined, like the next two, so that a report names the program's call. */
OA_INLINE void *allocate(size_t alignment, size_t size, bool zeroed)
{
    return oa_malloc(alignment, size, zeroed, OA_CALLER);
}

OA_INLINE void *allocate_aligned(size_t alignment, size_t size)
{
    if (oa_is_power_of_two(alignment))
        return allocate(alignment, size, false);
    errno = EINVAL;
    return NULL;
}

OA_INLINE void release(void *block)
{
    int before = errno;
    if (oa_private_owns(block))
        oa_private_free(block, OA_CALLER);
    else if (block)
        dallocx(block, 0);
    errno = before;
}

OA_PUBLIC void *malloc(size_t size)
{
    return allocate(1, size, false);
}

OA_PUBLIC void *calloc(size_t count, size_t size)
{
    size_t total;
    return allocate(1, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total, true);
}

OA_PUBLIC void free(void *block)
{
    release(block);
}

OA_PUBLIC size_t malloc_usable_size(void *block)
{
    if (oa_private_owns(block))
        return oa_usable_size(block);
    return block ? sallocx(block, 0) : 0;
}

OA_PUBLIC void *realloc(void *block, size_t size)
{
    if (block && size == 0) {
        release(block);
        return NULL;
    }
    int before = errno;
    bool placed = is_to_be_placed(size);
    if (block && placed == oa_private_owns(block))
        return with_errno(placed ? oa_private_realloc(block, size, allocator, OA_CALLER)
                                 : rallocx(block, size, 0),
                          before);
    void *moved = allocate(1, size, false);
    if (moved && block) {
        memcpy(moved, block, oa_min(malloc_usable_size(block), size));
        release(block);
    }
    return moved;
}

OA_PUBLIC void *aligned_alloc(size_t alignment, size_t size)
{
    return allocate_aligned(alignment, size);
}

OA_PUBLIC int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!oa_is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    int before = errno;
    void *block = allocate(alignment, size, false);
    errno = before;
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

/* As glibc's does, this rounds the alignment up to a power of two. */
OA_PUBLIC void *memalign(size_t alignment, size_t size)
{
    return allocate_aligned(alignment <= 1 ? 1 : (size_t)2 << oa_log2(alignment - 1), size);
}

OA_PUBLIC void *valloc(size_t size)
{
    return allocate((size_t)getpagesize(), size, false);
}

OA_PUBLIC void *pvalloc(size_t size)
{
    return valloc(oa_max(size, oa_round_up(size, (size_t)getpagesize())));
}
