#include "memory/runs.h"

#include "base/warp.h"
#include "memory/layout.h"

static oa_word *length_at(uint32_t granule)
{
    return &oa_page_records(granule / OA_WORD_GRANULES)->lengths[granule % OA_WORD_GRANULES];
}

static OA_OUTLINE uint32_t find(uint32_t from, uint32_t count)
{
    oa_share_registers();
    return oa_bitmap_find(oa_pool_head()->pages, oa_page_count(), from, count, OA_DEVICE);
}

static OA_OUTLINE bool take(uint32_t first, uint32_t count)
{
    oa_share_registers();
    return oa_bitmap_claim(oa_pool_head()->pages, first, count, OA_DEVICE);
}

/* Moving the sweep on by an addition gives warps that come at once a different place each. */
static OA_OUTLINE uint32_t claim(uint64_t count)
{
    struct oa_sweep *sweep = &oa_pool_head()->runs;
    uint32_t total = oa_page_count() * OA_WORD_GRANULES;
    if (count > total)
        return OA_NO_RUN;
    oa_add(&sweep->live, count, OA_RELAXED, OA_DEVICE);
    for (;;) {
        uint64_t guess = oa_add(&sweep->position, count, OA_RELAXED, OA_DEVICE);
        uint64_t others = oa_load(&sweep->live, OA_RELAXED, OA_DEVICE) - count;
        uint32_t from = guess + count <= total && guess <= 2 * others ? guess : 0;
        uint32_t first = find(from, count);
        if (first == OA_NO_RUN && from > 0)
            first = find(0, count);
        if (first == OA_NO_RUN) {
            oa_add(&sweep->live, -count, OA_RELAXED, OA_DEVICE);
            return OA_NO_RUN;
        }
        if (!take(first, count))
            continue;
        if (first != guess)
            oa_store(&sweep->position, first + count, OA_RELAXED, OA_DEVICE);
        return first;
    }
}

/* The lanes divide one run. Each part is a block of its own from then on. */
OA_OUTLINE void *oa_run_allocate(oa_lanes lanes, size_t size)
{
    uint32_t count = oa_align_up(size, OA_GRANULE) / OA_GRANULE, first = OA_NO_RUN;
    uint64_t below, total = oa_sum_lanes(lanes, count, &below);
    if (oa_leads(lanes))
        first = claim(total);
    /* Passes on what the leader has acquired. */
    oa_sync_lanes(lanes);
    first = oa_shuffle(lanes, oa_first_bit(lanes), first);
    if (first != OA_NO_RUN)
        first += below;
    else if (count == total || (first = claim(count)) == OA_NO_RUN)
        return NULL;
    /* Relaxed: the program orders it, along with the address, for whoever frees the block. */
    oa_store(length_at(first), count, OA_RELAXED, OA_DEVICE);
    return (void *)(oa_pool_start() + (uint64_t)first * OA_GRANULE);
}

size_t oa_run_size_of(uint64_t offset)
{
    if (offset % OA_GRANULE)
        return 0;
    /* Relaxed: as where it is stored. */
    return oa_load(length_at(offset / OA_GRANULE), OA_RELAXED, OA_DEVICE) * OA_GRANULE;
}

OA_INLINE bool oa_run_free(uint64_t offset)
{
    if (offset % OA_GRANULE)
        return false;
    /* Relaxed: the granules are released after it. Of two frees, one gets the length. */
    uint64_t count = oa_and(length_at(offset / OA_GRANULE), 0, OA_RELAXED, OA_DEVICE);
    if (count == 0)
        return false;
    oa_bitmap_release(oa_pool_head()->pages, offset / OA_GRANULE, count, OA_DEVICE);
    oa_add(&oa_pool_head()->runs.live, -count, OA_RELAXED, OA_DEVICE);
    return true;
}
