/* In libompalloc-jemalloc.so, the next malloc is jemalloc, wherever that stands in the loader's
 * order. Unless OMPALLOC_MALLOC is set, it serves every call. */
#include <jemalloc/jemalloc.h>

#include "malloc/next.h"
#include "malloc/slow.h"
#include "provider/jemalloc.h"

const bool oa_heap_serves_unasked = false;

/* jemalloc registers its fork handlers at its first call, which must come before ompalloc's. */
void oa_next_prepare(void)
{
    oa_private_jemalloc_register(oa_jemalloc_wrap);
    void *block = oa_next_alloc(1, 1, false);
    if (block)
        oa_next_free(block);
}

void *oa_next_alloc(size_t size, size_t alignment, bool zeroed)
{
    int flags = MALLOCX_LG_ALIGN(oa_log2(alignment)) | (zeroed ? MALLOCX_ZERO : 0);
    return mallocx(oa_max(size, 1), flags);
}

void *oa_next_realloc(void *block, size_t size)
{
    return oa_hidden_definitions()->rallocx(block, size, 0);
}

void oa_next_free(void *block)
{
    oa_hidden_definitions()->dallocx(block, 0);
}

size_t oa_next_size(void *block)
{
    return oa_hidden_definitions()->sallocx(block, 0);
}

/* jemalloc cannot free a block of glibc's, so glibc's other names must not hand out any. */

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
OA_PUBLIC void *__libc_malloc(size_t size)
{
    return oa_malloc_slowly(size, 1, false, OA_CALLER);
}

OA_PUBLIC void *__libc_calloc(size_t count, size_t size)
{
    return oa_malloc_slowly(oa_size_of_array(count, size), 1, true, OA_CALLER);
}

OA_PUBLIC void *__libc_memalign(size_t alignment, size_t size)
{
    return oa_malloc_slowly(size, oa_alignment_for_memalign(alignment), false, OA_CALLER);
}

OA_PUBLIC void *__libc_realloc(void *block, size_t size)
{
    return oa_realloc_slowly(block, size, OA_CALLER);
}

OA_PUBLIC void __libc_free(void *block)
{
    oa_free_slowly(block, OA_CALLER);
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
