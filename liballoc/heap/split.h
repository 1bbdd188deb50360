/* Splitting and joining extents.
 *
 * Extents cover their region with no gaps. The page map leads to each from its first and its last
 * page, which is how an extent finds its neighbours. The caller holds the page heap's lock. */
#ifndef OA_HEAP_SPLIT_H
#define OA_HEAP_SPLIT_H

#include "heap/metadata.h"
#include "heap/page_map.h"
#include "heap/region.h"

/* Unused records. An operation reserves its own before any change, so that none fails half done. */
struct oa_spare_records {
    struct oa_extent *records[8];
    unsigned count;
};

static inline bool oa_records_reserve(struct oa_spare_records *spares, unsigned shard,
                                      unsigned count)
{
    while (spares->count < count) {
        struct oa_extent *record = oa_metadata_alloc(shard, sizeof *record);
        if (!record)
            return false;
        spares->records[spares->count++] = record;
    }
    return true;
}

static inline void oa_records_release(struct oa_spare_records *spares)
{
    while (spares->count > 0)
        oa_metadata_free(spares->records[--spares->count]);
}

static inline void oa_record_keep(struct oa_spare_records *spares, struct oa_extent *record)
{
    if (spares->count < OA_COUNT(spares->records))
        spares->records[spares->count++] = record;
    else
        oa_metadata_free(record);
}

static inline char *oa_extent_end(const struct oa_extent *extent)
{
    return extent->base + extent->size;
}

static inline void oa_extent_mark_first(const struct oa_extent *extent, struct oa_extent *entry)
{
    oa_page_map_set_one(extent->base, entry);
}

static inline void oa_extent_mark_last(const struct oa_extent *extent, struct oa_extent *entry)
{
    oa_page_map_set_one(oa_extent_end(extent) - OA_MAP_PAGE, entry);
}

/* Uses up a reserved record. The extent is in the state OA_EXTENT_TAKEN. */
static inline struct oa_extent *oa_extent_create(struct oa_spare_records *spares,
                                                 struct oa_region *region, char *base, size_t size)
{
    OA_ASSERT(spares->count > 0 && size > 0);
    OA_ASSERT(base >= region->base && base + size <= region->base + region->size);
    struct oa_extent *extent = spares->records[--spares->count];
    extent->base = base;
    extent->size = size;
    extent->region = region;
    extent->state = OA_EXTENT_TAKEN;
    oa_extent_mark_first(extent, extent);
    oa_extent_mark_last(extent, extent);
    return extent;
}

static inline void oa_extent_destroy(struct oa_spare_records *spares, struct oa_extent *extent)
{
    oa_extent_mark_first(extent, NULL);
    oa_extent_mark_last(extent, NULL);
    oa_record_keep(spares, extent);
}

/* Cuts EXTENT down to SIZE and returns the rest. */
static inline struct oa_extent *oa_extent_split(struct oa_spare_records *spares,
                                                struct oa_extent *extent, size_t size)
{
    OA_ASSERT(size > 0 && size < extent->size && size % OA_MAP_PAGE == 0);
    struct oa_extent *rest =
        oa_extent_create(spares, extent->region, extent->base + size, extent->size - size);
    extent->size = size;
    oa_extent_mark_last(extent, extent);
    return rest;
}

/* Extends EXTENT over the one that follows it. */
static inline void oa_extent_join(struct oa_spare_records *spares, struct oa_extent *extent,
                                  struct oa_extent *next)
{
    OA_ASSERT(oa_extent_end(extent) == next->base && extent->region == next->region);
    if (extent->size > OA_MAP_PAGE)
        oa_extent_mark_last(extent, NULL);
    oa_extent_mark_first(next, NULL);
    oa_extent_mark_last(next, extent);
    extent->size += next->size;
    oa_record_keep(spares, next);
}

/* Both give NULL at the end of the region. */
static inline struct oa_extent *oa_extent_before(const struct oa_extent *extent)
{
    return extent->base > extent->region->base ? oa_page_map_get(extent->base - 1) : NULL;
}

static inline struct oa_extent *oa_extent_after(const struct oa_extent *extent)
{
    const char *end = oa_extent_end(extent);
    return end < extent->region->base + extent->region->size ? oa_page_map_get(end) : NULL;
}

#endif
