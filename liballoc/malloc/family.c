/* malloc and its family. Each function passes on its own return address, so that a report names the
 * program's call. */
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "malloc/slow.h"

OA_PUBLIC void *malloc(size_t size)
{
    return oa_malloc_for(size, 1);
}

OA_PUBLIC void free(void *block)
{
    oa_free_for(block);
}

OA_PUBLIC void *calloc(size_t count, size_t size)
{
    size_t total = oa_size_of_array(count, size);
    void *block = total <= OA_SMALL_MAX ? oa_fast_malloc(total) : NULL;
    return OA_LIKELY(block) ? memset(block, 0, total) : oa_malloc_slowly(total, 1, true, OA_CALLER);
}

OA_PUBLIC void *realloc(void *block, size_t size)
{
    return oa_realloc_for(block, size);
}

OA_PUBLIC size_t malloc_usable_size(void *block)
{
    return oa_malloc_size(block);
}

/* ---- Aligned blocks ---- */

OA_PUBLIC void *aligned_alloc(size_t alignment, size_t size)
{
    if (oa_is_power_of_two(alignment))
        return oa_malloc_for(size, alignment);
    errno = EINVAL;
    return NULL;
}

OA_PUBLIC int posix_memalign(void **result, size_t alignment, size_t size)
{
    if (!oa_is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    int before = errno;
    void *block = oa_malloc_for(size, alignment);
    errno = before;
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

OA_PUBLIC void *memalign(size_t alignment, size_t size)
{
    return oa_malloc_for(size, oa_alignment_for_memalign(alignment));
}

OA_PUBLIC void *valloc(size_t size)
{
    return oa_malloc_for(size, (size_t)getpagesize());
}

OA_PUBLIC void *pvalloc(size_t size)
{
    size_t page = (size_t)getpagesize();
    return oa_malloc_for(oa_max(size, oa_round_up(size, page)), page);
}

/* ---- Functions that the C library defines by the others ----
 *
 * Where the heap does not serve malloc, the program may have its own realloc and free. */

OA_PUBLIC void *reallocarray(void *block, size_t count, size_t size)
{
    void *(*volatile programs_realloc)(void *, size_t) = realloc;
    size_t total = oa_size_of_array(count, size);
    return oa_malloc_is_serving() ? oa_realloc_for(block, total) : programs_realloc(block, total);
}
