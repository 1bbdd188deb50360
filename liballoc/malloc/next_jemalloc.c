/* In libompalloc-jemalloc.so, the next malloc is jemalloc, wherever that stands in the loader's
 * order. Unless OMPALLOC_MALLOC is set, it serves every call. */
#include <jemalloc/jemalloc.h>

#include "base/bits.h"
#include "malloc/next.h"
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
