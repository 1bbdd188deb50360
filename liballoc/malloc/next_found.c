/* In libompalloc-malloc.so, the next malloc is whichever the dynamic loader finds next. A program
 * that links an allocator may have blocks from that one's own functions. */
#include "malloc/next.h"

const bool oa_heap_serves_unasked = true;

/* An allocator registers its fork handlers at its first call, and a profiler looks up each
 * function that it wraps at its first call. Both must come before ompalloc starts. */
void oa_next_prepare(void)
{
    void *blocks[] = {oa_next_alloc(1, 1, false), oa_next_alloc(1, 1, true),
                      oa_next_alloc(1, 64, false)};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        void *resized = blocks[i] ? oa_next_realloc(blocks[i], oa_next_size(blocks[i]) + 1) : NULL;
        if (blocks[i])
            oa_next_free(resized ? resized : blocks[i]);
    }
}

/* Before glibc 2.34 the first lookup itself calls calloc, and can do without. */
void *oa_next_alloc(size_t size, size_t alignment, bool zeroed)
{
    const struct oa_hidden_definitions *next = oa_hidden_definitions();
    if (!next->memalign)
        return NULL;
    return zeroed          ? next->calloc(1, size)
           : alignment > 1 ? next->memalign(alignment, size)
                           : next->malloc(size);
}

void *oa_next_realloc(void *block, size_t size)
{
    return oa_hidden_definitions()->realloc(block, size);
}

void oa_next_free(void *block)
{
    oa_hidden_definitions()->free(block);
}

size_t oa_next_size(void *block)
{
    return oa_hidden_definitions()->malloc_usable_size(block);
}
