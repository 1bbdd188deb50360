#include "unit/heap/unreachable.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "allocator/handles.h"
#include "allocator/placement.h"
#include "allocator/traits.h"
#include "unit/unit.h"

enum { MOST_REGIONS = 512 };

static struct world {
    struct unreachable kind;
    uint64_t random;
    size_t failures, region_count;
    struct region {
        char *base, *mapping;
        size_t size, mapping_size;
        bool *committed; /* for each page */
    } regions[MOST_REGIONS];
} world;

/* The heap holds locks when it calls, so a failed test could not be left by a jump. */
static void require(bool condition, const char *rule)
{
    if (!condition) {
        fprintf(stderr, "the heap broke a rule: %s\n", rule);
        abort();
    }
}

static bool is_time_to_fail(void)
{
    bool fails = random_below(&world.random, 100) < world.kind.failure_percent;
    world.failures += fails;
    return fails;
}

static struct region *region_around(const char *base, size_t size)
{
    for (struct region *each = world.regions; each < world.regions + world.region_count; each++)
        if (each->base <= base && base + size <= each->base + each->size)
            return each;
    return NULL;
}

static oa_status map(struct oa_provider *self, size_t size, size_t alignment, bool large,
                     void **base)
{
    (void)large;
    require(size % self->page_size == 0, "a region is whole pages");
    require(world.region_count < (self->single_region ? 1 : MOST_REGIONS), "regions are limited");
    if (is_time_to_fail())
        return OA_OUT_OF_MEMORY;
    struct region region = {.size = size,
                            .mapping_size = size + alignment,
                            .committed = calloc(size / self->page_size, sizeof(bool))};
    region.mapping = mmap(NULL, region.mapping_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(region.mapping != MAP_FAILED && region.committed, "a region has a sensible size");
    *base = region.base = region.mapping + oa_gap_to_alignment(region.mapping, alignment);
    world.regions[world.region_count++] = region;
    return OA_OK;
}

static void unmap(struct oa_provider *self, void *base, size_t size)
{
    (void)self;
    struct region *region = region_around(base, size);
    require(region && region->size == size, "only whole regions are unmapped");
    munmap(region->mapping, region->mapping_size);
    free(region->committed);
    *region = world.regions[--world.region_count];
}

static void mark(char *base, size_t size, bool committed)
{
    size_t page = world.kind.page_size;
    struct region *region = region_around(base, size);
    require(region && ((uintptr_t)base | size) % page == 0, "a range is whole pages of a region");
    bool *marks = &region->committed[(size_t)(base - region->base) / page];
    for (size_t i = 0; i < size / page; i++) {
        require(marks[i] != committed, "commit and decommit take turns");
        marks[i] = committed;
    }
}

static oa_status commit(struct oa_provider *self, void *base, size_t size, enum oa_use use)
{
    (void)use;
    (void)self;
    if (is_time_to_fail())
        return OA_SPACE_FULL;
    mark(base, size, true);
    return OA_OK;
}

static void decommit(struct oa_provider *self, void *base, size_t size)
{
    (void)self;
    mark(base, size, false);
}

oa_allocator create_unreachable_allocator(struct unreachable kind, size_t pool_size)
{
    static const struct oa_provider_operations whole = {.map = map, .unmap = unmap};
    static const struct oa_provider_operations paged = {
        .map = map, .unmap = unmap, .commit = commit, .decommit = decommit};
    world = (struct world){.kind = kind, .random = 1};
    struct oa_host_provider provider = {
        .base = oa_scarce_provider(kind.lacks_decommit ? &whole : &paged,
                                   kind.single_region ? kind.single_region : 2 * MIB)};
    provider.base.page_size = kind.page_size;
    provider.base.single_region = kind.single_region != 0;
    struct oa_descriptor descriptor = oa_default_descriptor(OA_SPACE_DEFAULT);
    descriptor.pool_size = pool_size;
    descriptor.fallback = OA_FALLBACK_NULL;
    oa_allocator allocator;
    struct oa_placement *placement = oa_placement_create(&provider, false);
    CHECK(placement && oa_handle_create(&descriptor, placement, &allocator) == OA_OK);
    return allocator;
}

bool is_committed(const char *block, size_t size)
{
    const struct region *region = region_around(block, size);
    if (!region || world.kind.lacks_decommit)
        return region != NULL;
    size_t offset = (size_t)(block - region->base), page = world.kind.page_size;
    for (size_t i = offset / page; i <= (offset + size - 1) / page; i++)
        if (!region->committed[i])
            return false;
    return true;
}

size_t mapped_regions(void)
{
    return world.region_count;
}

size_t injected_failures(void)
{
    return world.failures;
}
