/* A provider is a source of memory in large pieces. The heap asks it for regions, and says which
 * ranges of them it is about to use and which it has finished with.
 *
 * Operations may be called from several threads at once. Ranges are multiples of page_size. */
#ifndef OA_PROVIDER_PROVIDER_H
#define OA_PROVIDER_PROVIDER_H

#include <ompalloc.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* Blocks from this size on have regions apart from the rest. */
#define OA_LARGE_MIN ((size_t)2 << 20)

/* The usual retain_limit for host memory whose regions are kept. */
#define OA_KEPT_ON_HOST ((size_t)1 << 30)

struct oa_page_policy;
struct oa_provider;

/* What a range is wanted for. A provider may place the two differently. */
enum oa_use {
    OA_FOR_SLAB, /* small blocks, which share its pages */
    OA_FOR_BLOCK /* one block, which starts in the range's first page */
};

struct oa_provider_operations {
    /* Gives a region of SIZE bytes. LARGE says that it is meant for large blocks. */
    oa_status (*map)(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base);

    /* Takes back a whole region, committed or not. */
    void (*unmap)(struct oa_provider *self, void *base, size_t size);

    /* Makes a range what the provider promises, such as placed or locked, or changes nothing and
     * fails. NULL if mapping is enough. */
    oa_status (*commit)(struct oa_provider *self, void *base, size_t size, enum oa_use use);

    /* Gives a committed range's memory back. NULL if only whole regions can be given back. */
    void (*decommit)(struct oa_provider *self, void *base, size_t size);

    /* Releases what the provider holds, once every region is unmapped. May be NULL. */
    void (*close)(struct oa_provider *self);

    /* The hooks below keep placed memory where it belongs, and each may be NULL. They make system
     * calls, so the caller owns the range and, where it can, holds no lock. */

    /* Stands in for commit when freed memory that is still committed is taken again. False if its
     * pages do not lie where this use needs them: the caller then decommits and commits it. */
    bool (*reuse)(struct oa_provider *self, void *base, size_t size, enum oa_use use);

    /* A block is being freed. False if its pages must not be kept for another. */
    bool (*release)(struct oa_provider *self, void *base, size_t size);

    /* A block now covers NEW_SIZE bytes from BASE. Commits what it has gained, whether committed
     * before or not, and lays the block out for its new size, keeping its contents. Shrinking
     * cannot fail. After a failure the caller decommits what was gained. */
    oa_status (*resize)(struct oa_provider *self, void *base, size_t old_size, size_t new_size);

    /* Comes before the commit of a block. Gives the bytes of freed scarce memory that should be
     * decommitted first, since the block would otherwise miss its nodes with no refusal. */
    size_t (*shortfall)(struct oa_provider *self, size_t size);
};

/* What a layer above the heap adds to a provider. Each may be NULL. */
struct oa_provider_hooks {
    /* A range has come into use, or has grown; and it is about to go out of use. The range is a
     * whole region if the provider cannot decommit, and otherwise an extent. */
    void (*attach)(void *base, size_t size);
    void (*detach)(void *base);

    /* In place of memset and memcpy. A copy may have another provider's memory at either end. Both
     * return when the work is done, and print why if they fail. */
    oa_status (*clear)(const struct oa_provider *self, void *base, size_t size);
    oa_status (*copy)(const struct oa_provider *to_provider, void *to,
                      const struct oa_provider *from_provider, const void *from, size_t size);
};

struct oa_provider {
    const struct oa_provider_operations *operations;
    const struct oa_provider_hooks *hooks; /* may be NULL */
    size_t page_size;

    /* Regions for small blocks are multiples of this. */
    size_t region_size;

    /* The provider has one region of region_size bytes, and no more. */
    bool single_region;

    /* A range reads as zeros when it is first committed, and again after a decommit. */
    bool zeroes;

    /* The memory runs out long before the machine's does: it is locked, placed or the like. */
    bool scarce;

    /* A commit makes the pages of a block resident, so huge pages cost it no memory. */
    bool resident;

    /* The parts of a block lie on different nodes, counted from the start of its range. So a block
     * starts exactly there, and only the provider asks for huge pages. */
    bool spread;

    /* Ordinary pages, which may be moved to other nodes and are reset by a decommit. */
    bool movable;

    /* Private anonymous pages straight from the kernel. Their addresses cost nothing, and the heap
     * may give the kernel advice on them and remap them. */
    bool anonymous;

    /* A region costs a call to a driver, so an empty one is kept for later, up to retain_limit.
     * There is no commit or decommit. */
    bool keeps_regions;

    /* The pages are locked. */
    bool pinned;

    /* The heap may keep its links in free blocks: the memory is the process's own, and writing to
     * it costs no more than writing to any other. */
    bool holds_links;

    /* The CPU must not read or write the memory. */
    bool unreachable;

    /* For the layers above the heap: the policy of blocks that may miss their nodes, or NULL. */
    const struct oa_page_policy *preference;

    /* For gpu/ and the layers above it: the GPU whose driver gives the memory, or NULL. */
    const struct oa_gpu *gpu;

    /* A block of at least this size gets pages that no earlier block has placed. */
    size_t fresh_from;

    /* The most freed memory that one page heap may keep committed. */
    size_t retain_limit;

    /* For a tier that other processes compete for, the size of its smallest node; else zero. */
    size_t shared_size;
};

/* Whether each page of a block comes from the kernel when it is first touched. */
static inline bool oa_provider_is_lazy(const struct oa_provider *provider)
{
    return provider->anonymous && !provider->resident && !provider->spread;
}

static inline oa_status oa_provider_clear(const struct oa_provider *provider, void *base,
                                          size_t size)
{
    if (provider->hooks && provider->hooks->clear)
        return provider->hooks->clear(provider, base, size);
    memset(base, 0, size);
    return OA_OK;
}

static inline oa_status oa_provider_copy(const struct oa_provider *to_provider, void *to,
                                         const struct oa_provider *from_provider, const void *from,
                                         size_t size)
{
    const struct oa_provider_hooks *hooks =
        to_provider->hooks && to_provider->hooks->copy ? to_provider->hooks : from_provider->hooks;
    if (hooks && hooks->copy)
        return hooks->copy(to_provider, to, from_provider, from, size);
    memcpy(to, from, size);
    return OA_OK;
}

/* The heap calls these for each region and each extent that comes into use or goes out of it. */
enum oa_range_kind { OA_RANGE_REGION, OA_RANGE_EXTENT };

static inline bool oa_provider_attaches(const struct oa_provider *provider, enum oa_range_kind kind)
{
    return provider->hooks && provider->hooks->attach &&
           kind == (provider->operations->decommit ? OA_RANGE_EXTENT : OA_RANGE_REGION);
}

static inline void oa_provider_attach(const struct oa_provider *provider, enum oa_range_kind kind,
                                      void *base, size_t size)
{
    if (oa_provider_attaches(provider, kind))
        provider->hooks->attach(base, size);
}

static inline void oa_provider_detach(const struct oa_provider *provider, enum oa_range_kind kind,
                                      void *base)
{
    if (oa_provider_attaches(provider, kind))
        provider->hooks->detach(base);
}

#endif
