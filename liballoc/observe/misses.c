#include "observe/misses.h"

#include "observe/survey.h"
#include "provider/preference.h"

static size_t missed_bytes(const struct oa_block *block)
{
    const struct oa_page_policy *policy = block->heap->backend->provider->preference;
    const struct oa_extent *extent = block->extent;
    if (extent->state != OA_EXTENT_SLAB && extent->yielded_pages > 0)
        return oa_min((size_t)extent->yielded_pages * OA_MAP_PAGE, extent->requested);
    if (!policy || extent->state == OA_EXTENT_SLAB || extent->moved)
        return 0;
    return oa_min(oa_preference_missed(policy, extent->base, extent->size), extent->requested);
}

static void add(struct oa_refusals *total, int64_t count, int64_t bytes)
{
    total->count += count;
    total->bytes =
        bytes < 0 ? total->bytes + bytes : oa_add_saturating(total->bytes, (size_t)bytes);
}

static void count_for(struct oa_site *site, int64_t count, int64_t bytes)
{
    add(&site->missed, count, bytes);
    add(&oa_snapshot->allocators[site->served].refusals[OA_SPACE_FULL], count, bytes);
}

void oa_misses_count_freed(const struct oa_block *block, uint32_t site)
{
    size_t bytes = missed_bytes(block);
    if (bytes == 0)
        return;
    oa_lock(&oa_snapshot_lock);
    count_for(&oa_snapshot->sites[site], 1, (int64_t)bytes);
    oa_unlock(&oa_snapshot_lock);
}

static void count_live(const struct oa_block *block, void *for_good)
{
    int64_t bytes = (int64_t)missed_bytes(block);
    if (bytes == 0)
        return;
    struct oa_site *site = &oa_snapshot->sites[oa_site_of(block)];
    count_for(site, 1, bytes);
    if (!*(bool *)for_good)
        add(&site->missed_live, 1, bytes);
}

void oa_misses_count_live(struct oa_stats *stats, bool for_good)
{
    if (!stats->pools || (!oa_preferences_are_used() && stats->limit == UINT64_MAX))
        return;
    /* What the last look counted is taken back first. */
    for (uint32_t i = 1; i < oa_snapshot->site_count; i++) {
        struct oa_site *site = &oa_snapshot->sites[i];
        if (site->served == oa_stats_index(stats)) {
            count_for(site, -site->missed_live.count, -site->missed_live.bytes);
            site->missed_live = (struct oa_refusals){0};
        }
    }
    oa_visit_blocks(stats->pools, count_live, &for_good);
}
