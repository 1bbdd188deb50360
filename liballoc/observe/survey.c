#include "observe/survey.h"

#include "heap/large.h"
#include "machine/numa.h"
#include "machine/system.h"

enum {
    MOST_SAMPLES = 65536,     /* pages; more are sampled */
    EAGER_SURVEYS = 64,       /* after these, only growth by a SHARE is worth another */
    BLOCKS_PER_SURVEY = 4096, /* so many blocks count for one more */
    SHARE = 16
};

size_t oa_guard_size;

/* ---- Walking ---- */

struct visitor {
    oa_block_visitor *visit;
    void *context;
};

static void visit_if_held(const char *base, const struct visitor *visitor)
{
    struct oa_block block;
    if (oa_block_at(base, &block) && oa_site_of(&block) != 0)
        visitor->visit(&block, visitor->context);
}

static void visit_central(struct oa_central *central, void *visitor)
{
    if (!central->heap->observer)
        return;
    oa_page_heap_lock(central->page_heap);
    OA_LIST_EACH (link, &central->extents) {
        const struct oa_extent *extent = OA_ITEM(link, struct oa_extent, by_age);
        if (extent->state != OA_EXTENT_SLAB)
            visit_if_held(oa_large_start(extent), visitor);
        for (size_t i = 0; extent->state == OA_EXTENT_SLAB && i < extent->block_count; i++)
            visit_if_held(oa_slab_block(extent, i), visitor);
    }
    oa_page_heap_unlock(central->page_heap);
}

void oa_visit_blocks(oa_pool_list *pools, oa_block_visitor *visit, void *context)
{
    oa_pools_visit_centrals(pools, visit_central, &(struct visitor){visit, context});
}

/* ---- Locating ---- */

struct survey {
    struct oa_spread spread;
    struct oa_spread *of_site; /* of the block at hand, or NULL if that is to stay as it is */
    uint32_t number;
    size_t blocks;
    size_t stride;     /* pages for which one sample stands */
    uint64_t random;   /* picks the sample, so that it does not keep step with an interleaving */
    const char *batch; /* the pages whose nodes are known */
    size_t batch_pages;
    int nodes[OA_NUMA_BATCH];
    size_t unsampled; /* bytes of small pieces that the next sample stands for */
    bool refused;
};

static int64_t *share_of(struct oa_spread *spread, int node)
{
    if (node < 0)
        return &spread->untouched;
    uint32_t slot = 0;
    while (slot < oa_snapshot->node_count && oa_snapshot->node_numbers[slot] != node)
        slot++;
    if (slot == oa_snapshot->node_count && slot < OA_SNAPSHOT_NODES)
        oa_snapshot->node_numbers[oa_snapshot->node_count++] = node;
    return slot < OA_SNAPSHOT_NODES ? &spread->nodes[slot] : NULL;
}

/* Counts BYTES for the node at ADDRESS. END is how far it is worth looking ahead. */
static void sample(struct survey *survey, const char *address, const char *end, size_t bytes)
{
    size_t page = oa_page_size();
    if (((uintptr_t)address - (uintptr_t)survey->batch) / page >= survey->batch_pages) {
        survey->batch = address - (uintptr_t)address % page;
        survey->batch_pages =
            oa_min(oa_round_up((size_t)(end - survey->batch), page) / page, OA_NUMA_BATCH);
        survey->refused |=
            oa_numa_locate(survey->batch, survey->batch_pages, survey->nodes) != OA_OK;
    }
    if (survey->refused)
        return;
    int node = survey->nodes[((uintptr_t)address - (uintptr_t)survey->batch) / page];
    struct oa_spread *spreads[] = {&survey->spread, survey->of_site};
    for (size_t i = 0; i < OA_COUNT(spreads) && spreads[i]; i++) {
        int64_t *share = share_of(spreads[i], node);
        if (share)
            *share += (int64_t)bytes;
    }
}

/* A site keeps the latest survey that has found about as much of it as any. */
static struct oa_spread *spread_to_fill(const struct survey *survey, uint32_t index, int64_t live)
{
    struct oa_site *site = &oa_snapshot->sites[index];
    struct oa_spread *spread = &oa_snapshot->site_spreads[index];
    if (site->survey != survey->number) {
        site->survey = survey->number;
        site->is_in_survey = live >= spread->live - spread->live / SHARE || spread->live == 0;
        if (site->is_in_survey)
            *spread = (struct oa_spread){.live = live > spread->live ? live : spread->live};
    }
    return site->is_in_survey ? spread : NULL;
}

static void locate(const struct oa_block *block, struct survey *survey)
{
    if (block->heap->backend->provider->unreachable) {
        survey->spread.on_device += (int64_t)oa_requested_size(block);
        return;
    }
    size_t page = oa_page_size(), step = survey->stride * page;
    const char *at = block->base, *end = at + oa_requested_size(block);
    for (size_t bytes; at < end && !survey->refused; at += bytes) {
        bytes = oa_min(step - (uintptr_t)at % page, (size_t)(end - at));
        if (survey->stride == 1) {
            sample(survey, at, block->extent->base + block->extent->size, bytes);
        } else if ((survey->unsampled += bytes) >= step / 2) {
            survey->random = survey->random * UINT64_C(6364136223846793005) + 1;
            const char *address = at + (survey->random >> 16) % bytes;
            sample(survey, address, address + 1, survey->unsampled);
            survey->unsampled = 0;
        }
    }
}

static struct survey start_survey(int64_t live, size_t most_samples)
{
    static uint32_t count;
    return (struct survey){.spread.live = live,
                           .number = ++count,
                           .stride = (size_t)(live - 1) / oa_page_size() / most_samples + 1};
}

static void locate_live(const struct oa_block *block, void *context)
{
    struct survey *survey = context;
    uint32_t site = oa_site_of(block);
    survey->blocks++;
    survey->of_site = spread_to_fill(survey, site, oa_snapshot->sites[site].folded.live);
    locate(block, survey);
}

void oa_survey_block_if_due(const struct oa_block *block)
{
    uint32_t site = oa_site_of(block);
    int64_t size = (int64_t)oa_requested_size(block);
    oa_lock(&oa_snapshot_lock);
    if (size / 2 > oa_snapshot->site_spreads[site].live) {
        struct survey survey = start_survey(size, OA_NUMA_BATCH);
        survey.of_site = spread_to_fill(&survey, site, size);
        locate(block, &survey);
    }
    oa_unlock(&oa_snapshot_lock);
}

static void take_survey(struct oa_stats *stats, int64_t live)
{
    struct survey survey = start_survey(live, MOST_SAMPLES);
    oa_visit_blocks(stats->pools, locate_live, &survey);
    stats->surveys =
        (unsigned)oa_min(stats->surveys + survey.blocks / BLOCKS_PER_SURVEY, UINT16_MAX);
    /* A second look at the same peak, for pages touched since, may come a little below it. */
    bool replaces = live >= stats->widest.live || stats->widest.live == stats->spread.live;
    if (survey.spread.live < stats->spread.live)
        survey.spread.live = stats->spread.live;
    stats->spread = survey.spread;
    if (replaces)
        stats->widest = survey.spread;
}

/* ---- When ---- */

int64_t oa_survey_threshold(const struct oa_stats *stats)
{
    if (!stats->pools)
        return INT64_MAX;
    return stats->spread.live + (stats->surveys < EAGER_SURVEYS ? 0 : stats->spread.live / SHARE);
}

static bool may_have_been_touched(const struct oa_stats *stats, int64_t live)
{
    return stats->pools && live >= stats->spread.live - stats->spread.live / SHARE &&
           stats->spread.untouched > live / SHARE;
}

void oa_survey_if_due(struct oa_stats *stats, int64_t live, int64_t leaving)
{
    if (live > oa_survey_threshold(stats)) {
        stats->surveys++;
        stats->retries[0] = stats->retries[1] = 0;
        take_survey(stats, live);
    } else if (may_have_been_touched(stats, live) &&
               oa_is_power_of_two(++stats->retries[leaving > live / SHARE])) {
        take_survey(stats, live);
    }
}

void oa_survey_if_at_peak(struct oa_stats *stats, int64_t live)
{
    if (stats->pools && live > 0 &&
        (live >= stats->spread.live || may_have_been_touched(stats, live)))
        take_survey(stats, live);
}
