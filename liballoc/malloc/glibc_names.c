/* For libompalloc-jemalloc.so. jemalloc cannot free a block of glibc's, so glibc's other names must
 * not hand out any. */
#include "malloc/slow.h"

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
