/* Regions are jemalloc allocations, so its statistics and its profiler count them. Extent hooks
 * take the arenas' addresses from the inner provider, which also places and locks the ranges that
 * the heap commits.
 *
 * On a machine with one node, freed default memory goes back to jemalloc with its pages, and decays
 * as jemalloc is told. With several, the next owner's first touch must place them anew. Placed and
 * locked memory never waits: others may need the tier or the lock limit. */
#include "provider/jemalloc.h"

#include <jemalloc/jemalloc.h>
#include <string.h>

#include "base/bits.h"

struct arena {
    extent_hooks_t hooks; /* first, since jemalloc passes its address to each hook */
    struct oa_provider *inner;
    bool large;
    int flags;
};

struct wrapper {
    struct oa_provider base;
    struct oa_provider_operations operations;
    struct oa_provider *inner;
    bool decays;
    struct arena arenas[2]; /* for small and for large blocks, as only those get huge pages */
};

/* ---- Extent hooks. In jemalloc, true means failure. ---- */

static void *extent_alloc(extent_hooks_t *hooks, void *wanted, size_t size, size_t alignment,
                          bool *zero, bool *commit, unsigned index)
{
    (void)index;
    const struct arena *arena = (struct arena *)hooks;
    void *base;
    if (wanted ||
        arena->inner->operations->map(arena->inner, size, alignment, arena->large, &base) != OA_OK)
        return NULL;
    *zero = *commit = true;
    return base;
}

static bool extent_purge(extent_hooks_t *hooks, void *base, size_t size, size_t offset,
                         size_t length, unsigned index)
{
    (void)size, (void)index;
    struct oa_provider *inner = ((struct arena *)hooks)->inner;
    inner->operations->decommit(inner, (char *)base + offset, length);
    return false;
}

static bool extent_split(extent_hooks_t *hooks, void *base, size_t size, size_t first_size,
                         size_t second_size, bool committed, unsigned index)
{
    (void)hooks, (void)base, (void)size, (void)first_size, (void)second_size, (void)committed,
        (void)index;
    return false;
}

static bool extent_merge(extent_hooks_t *hooks, void *first, size_t first_size, void *second,
                         size_t second_size, bool committed, unsigned index)
{
    (void)hooks, (void)first, (void)first_size, (void)second, (void)second_size, (void)committed,
        (void)index;
    return false;
}

/* ---- The provider ---- */

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    *base = mallocx(size, ((struct wrapper *)self)->arenas[large].flags | MALLOCX_ALIGN(alignment));
    if (!*base)
        return OA_OUT_OF_MEMORY;
    /* With opt.junk or opt.zero, jemalloc has written to it. */
    if (!((struct wrapper *)self)->decays)
        self->operations->decommit(self, *base, size);
    return OA_OK;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    if (!((struct wrapper *)self)->decays)
        self->operations->decommit(self, base, size);
    dallocx(base, MALLOCX_TCACHE_NONE);
}

static oa_status commit(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    return inner->operations->commit ? inner->operations->commit(inner, base, size, use) : OA_OK;
}

static void decommit(struct oa_provider *self, void *base, size_t size)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    inner->operations->decommit(inner, base, size);
}

static bool reuse(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    return inner->operations->reuse(inner, base, size, use);
}

static bool release(struct oa_provider *self, void *base, size_t size)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    return inner->operations->release(inner, base, size);
}

static oa_status resize(struct oa_provider *self, void *base, size_t old_size, size_t new_size)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    return inner->operations->resize(inner, base, old_size, new_size);
}

static size_t shortfall(struct oa_provider *self, size_t size)
{
    struct oa_provider *inner = ((struct wrapper *)self)->inner;
    return inner->operations->shortfall(inner, size);
}

/* Memory that jemalloc has kept may hold old data. Giving its pages back clears them without
 * making them resident, as a large calloc must; glibc does so from the same size on. */
static oa_status clear(const struct oa_provider *self, void *base, size_t size)
{
    struct oa_provider *inner = ((const struct wrapper *)self)->inner;
    size_t head = size < 128 * OA_KIB ? size : oa_gap_to_alignment(base, self->page_size);
    size_t pages = (size - head) & ~(self->page_size - 1);
    memset(base, 0, head);
    if (pages != 0)
        inner->operations->decommit(inner, (char *)base + head, pages);
    memset((char *)base + head + pages, 0, size - head - pages);
    return OA_OK;
}

static bool create_arena(struct arena *arena, struct oa_provider *inner, bool large)
{
    *arena = (struct arena){.hooks = {.alloc = extent_alloc,
                                      .purge_forced = extent_purge,
                                      .split = extent_split,
                                      .merge = extent_merge},
                            .inner = inner,
                            .large = large};
    extent_hooks_t *hooks = &arena->hooks;
    unsigned index;
    size_t size = sizeof index;
    if (mallctl("arenas.create", &index, &size, (void *)&hooks, sizeof(extent_hooks_t *)) != 0)
        return false;
    arena->flags = MALLOCX_ARENA(index) | MALLOCX_TCACHE_NONE;
    return true;
}

struct oa_provider *oa_jemalloc_wrap(struct oa_provider *inner)
{
    struct wrapper *wrapper = mallocx(sizeof *wrapper, 0);
    if (!wrapper)
        return NULL;
    /* If only the second fails, the first stays idle and never calls its hooks again. */
    if (!create_arena(&wrapper->arenas[false], inner, false) ||
        !create_arena(&wrapper->arenas[true], inner, true)) {
        dallocx(wrapper, 0);
        return NULL;
    }
    wrapper->base = *inner;
    wrapper->base.anonymous = false;
    wrapper->base.operations = &wrapper->operations;
    wrapper->operations = (struct oa_provider_operations){
        .map = map,
        .unmap = unmap,
        .commit = commit,
        .decommit = decommit,
        .reuse = inner->operations->reuse ? reuse : NULL,
        .release = inner->operations->release ? release : NULL,
        .resize = inner->operations->resize ? resize : NULL,
        .shortfall = inner->operations->shortfall ? shortfall : NULL};
    wrapper->inner = inner;
    wrapper->decays = !inner->scarce && inner->fresh_from == SIZE_MAX;
    if (wrapper->decays) {
        static const struct oa_provider_hooks hooks = {.clear = clear};
        wrapper->base.hooks = &hooks;
        wrapper->base.zeroes = false;
        wrapper->base.fresh_from = OA_LARGE_MIN;
    }
    return &wrapper->base;
}
