/* A provider is a source of memory in large pieces. The heap asks it for regions, and says which
 * ranges of them it is about to use and which it has finished with.
 *
 * Operations may be called from several threads at once. Ranges are multiples of page_size. */
#ifndef OA_PROVIDER_PROVIDER_H
#define OA_PROVIDER_PROVIDER_H

#include <ompalloc.h>
#include <stdbool.h>
#include <stddef.h>

/* Blocks from this size on have regions apart from the rest. */
#define OA_LARGE_MIN ((size_t)2 << 20)

/* The usual retain_limit for host memory whose regions are kept. */
#define OA_KEPT_ON_HOST ((size_t)1 << 30)

struct oa_provider;

struct oa_provider_operations {
    /* Gives a region of SIZE bytes. LARGE says that it is meant for large blocks. */
    oa_status (*map)(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base);

    /* Takes back a whole region, committed or not. */
    void (*unmap)(struct oa_provider *self, void *base, size_t size);

    /* Makes a range what the provider promises, such as placed or locked, or changes nothing and
     * fails. NULL if mapping is enough. */
    oa_status (*commit)(struct oa_provider *self, void *base, size_t size);

    /* Gives a committed range's memory back. NULL if only whole regions can be given back. */
    void (*decommit)(struct oa_provider *self, void *base, size_t size);

    /* Releases what the provider holds, once every region is unmapped. May be NULL. */
    void (*close)(struct oa_provider *self);
};

struct oa_provider {
    const struct oa_provider_operations *operations;
    size_t page_size;

    /* Regions for small blocks are multiples of this. */
    size_t region_size;

    /* The provider has one region of region_size bytes, and no more. */
    bool single_region;

    /* A range reads as zeros when it is first committed, and again after a decommit. */
    bool zeroes;

    /* The memory runs out long before the machine's does: it is locked, placed or the like. */
    bool scarce;

    /* Ordinary pages, which may be moved to other nodes and are reset by a decommit. */
    bool movable;

    /* A region costs a call to a driver, so an empty one is kept for later, up to retain_limit.
     * There is no commit or decommit. */
    bool keeps_regions;

    /* Locked pages, which are registered with the driver of any GPU that is in use. */
    bool pinned;

    /* The CPU must not read or write the memory. */
    bool unreachable;

    /* The GPU whose driver gives the memory, or NULL. */
    const struct oa_gpu *gpu;

    /* A block of at least this size gets pages that no earlier block has placed. */
    size_t fresh_from;

    /* The most freed memory that one store may keep committed. */
    size_t retain_limit;
};

#endif
