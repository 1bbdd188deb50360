/* Those of jemalloc's own calls that take a block. Where jemalloc is loaded, programs pass them
 * blocks from malloc: BoringSSL, for one, frees with sdallocx wherever that name is defined. So
 * they are defined here, and only jemalloc's own blocks go on to jemalloc. The others go to the
 * program's malloc, which is usually this library's.
 *
 * mallocx and mallctl, by which programs tell that they have jemalloc, are left to it. */
#include <stdlib.h>
#include <string.h>

#include "abi/private_malloc.h"
#include "base/bits.h"
#include "malloc/next.h"

/* MALLOCX_LG_ALIGN and MALLOCX_ZERO. The other flags choose among jemalloc's caches and arenas. */
enum { LOG_ALIGNMENT = 0x3f, ZERO = 0x40 };

static bool is_jemallocs(const void *block)
{
    return oa_hidden_definitions()->dallocx && !oa_private_owns(block);
}

OA_PUBLIC void dallocx(void *block, int flags)
{
    if (is_jemallocs(block))
        oa_hidden_definitions()->dallocx(block, flags);
    else
        free(block);
}

OA_PUBLIC void sdallocx(void *block, size_t size, int flags)
{
    (void)size;
    dallocx(block, flags);
}

OA_PUBLIC size_t sallocx(const void *block, int flags)
{
    return is_jemallocs(block) ? oa_hidden_definitions()->sallocx(block, flags)
                               : malloc_usable_size((void *)block);
}

/* Programs use all of this many bytes after a malloc of SIZE, and no more is sure: a pool, for one,
 * gives exactly what was asked. */
OA_PUBLIC size_t nallocx(size_t size, int flags)
{
    (void)flags;
    return size <= PTRDIFF_MAX ? size : 0;
}

/* It may always decline to resize, and then gives the old size. */
OA_PUBLIC size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    return is_jemallocs(block) ? oa_hidden_definitions()->xallocx(block, size, extra, flags)
                               : malloc_usable_size(block);
}

OA_PUBLIC void *rallocx(void *block, size_t size, int flags)
{
    if (is_jemallocs(block))
        return oa_hidden_definitions()->rallocx(block, size, flags);
    if ((flags & (LOG_ALIGNMENT | ZERO)) == 0)
        return realloc(block, size);
    char *moved = memalign((size_t)1 << (flags & LOG_ALIGNMENT), size);
    if (!moved)
        return NULL;
    size_t usable = malloc_usable_size(moved), kept = oa_min(malloc_usable_size(block), usable);
    memcpy(moved, block, kept);
    if (flags & ZERO)
        memset(moved + kept, 0, usable - kept);
    free(block);
    return moved;
}
