#include "observe/tally.h"

#include <string.h>

#include "machine/system.h"
#include "observe/survey.h"

enum { EXACT_FOLDS = 256, LEAST_BAND = 32 * 1024, BAND_SHARE = 4096 };

OA_THREAD_LOCAL struct oa_sheet *oa_own_sheet;
static OA_THREAD_LOCAL bool is_exiting;

/* These are set before anything is observed, or guarded by the snapshot's lock. */
static bool has_sheets;
static pthread_key_t exit_key;
static struct oa_sheet *sheets;

/* ---- Folding ---- */

static void add_tally(struct oa_counts *counts, int64_t base, const struct oa_tally *tally)
{
    if (base + oa_tally_get(&tally->high) > counts->peak)
        counts->peak = base + oa_tally_get(&tally->high);
    counts->live += oa_tally_get(&tally->delta);
    counts->allocations += oa_tally_get(&tally->allocations);
    counts->frees += oa_tally_get(&tally->frees);
}

static void fold(struct oa_counts *counts, struct oa_tally *tally)
{
    add_tally(counts, counts->live, tally);
    oa_tally_set(&tally->delta, 0);
    oa_tally_set(&tally->high, 0);
    oa_tally_set(&tally->allocations, 0);
    oa_tally_set(&tally->frees, 0);
    tally->floor = tally->ceiling = 0;
}

static void fold_stats(struct oa_stats *stats, struct oa_tally *tally)
{
    if (oa_tally_get(&tally->delta) != 0 || oa_tally_get(&tally->high) != 0)
        oa_snapshot_advance(stats->tier, oa_tally_get(&tally->delta), oa_tally_get(&tally->high));
    fold(&stats->folded, tally);
}

static void open_band(struct oa_tally *tally, const struct oa_counts *counts)
{
    if (tally->folds < EXACT_FOLDS) {
        tally->folds++;
        return;
    }
    tally->ceiling = (int64_t)oa_max(LEAST_BAND, (size_t)counts->peak / BAND_SHARE);
    tally->floor = -tally->ceiling;
}

/* A limit needs every block. A new peak must be noticed, and then so must the free that ends it. */
static void open_bands(uint32_t index, struct oa_tally *site, struct oa_tally *allocator)
{
    const struct oa_stats *stats = &oa_snapshot->allocators[oa_snapshot->sites[index].served];
    if (stats->space_used)
        return;
    site->allocator = allocator;
    open_band(site, &oa_snapshot->sites[index].folded);
    open_band(allocator, &stats->folded);
    int64_t threshold = oa_survey_threshold(stats);
    if (stats->folded.live > threshold)
        allocator->floor = INT64_MAX;
    else if (stats->folded.live + allocator->ceiling > threshold)
        allocator->ceiling = threshold - stats->folded.live + 1;
}

void oa_tally_in(struct oa_sheet *sheet, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_snapshot->sites[index];
    struct oa_tally loose[2] = {0}, *site = sheet ? &sheet->sites[index] : &loose[0];
    struct oa_tally *allocator = sheet ? &sheet->allocators[record->served] : &loose[1];
    int64_t in_site = oa_tally_get(&site->delta) + (int64_t)size;
    int64_t in_allocator = oa_tally_get(&allocator->delta) + (int64_t)size;
    bool fits = in_site < site->ceiling && in_allocator < allocator->ceiling;
    site->allocator = allocator;
    oa_tally_set(&site->allocations, oa_tally_get(&site->allocations) + 1);
    oa_tally_raise(site, in_site);
    oa_tally_raise(allocator, in_allocator);
    if (fits)
        return;
    oa_lock(&oa_snapshot_lock);
    fold(&record->folded, site);
    fold_stats(&oa_snapshot->allocators[record->served], allocator);
    open_bands(index, site, allocator);
    oa_unlock(&oa_snapshot_lock);
}

void oa_tally_out_locked(uint32_t index, size_t size)
{
    struct oa_site *site = &oa_snapshot->sites[index];
    struct oa_stats *stats = &oa_snapshot->allocators[site->served];
    site->folded.frees++;
    site->folded.live -= (int64_t)size;
    stats->folded.live -= (int64_t)size;
    oa_snapshot_advance(stats->tier, -(int64_t)size, 0);
}

void oa_tally_out(struct oa_sheet *sheet, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_snapshot->sites[index];
    struct oa_stats *stats = &oa_snapshot->allocators[record->served];
    struct oa_tally loose[2] = {0}, *site = sheet ? &sheet->sites[index] : &loose[0];
    struct oa_tally *allocator = sheet ? &sheet->allocators[record->served] : &loose[1];
    int64_t in_site = oa_tally_get(&site->delta) - (int64_t)size;
    int64_t in_allocator = oa_tally_get(&allocator->delta) - (int64_t)size;
    if (in_site > site->floor && in_allocator > allocator->floor) {
        oa_tally_set(&site->frees, oa_tally_get(&site->frees) + 1);
        oa_tally_set(&site->delta, in_site);
        oa_tally_set(&allocator->delta, in_allocator);
        return;
    }
    oa_lock(&oa_snapshot_lock);
    fold(&record->folded, site);
    fold_stats(stats, allocator);
    oa_survey_if_due(stats, stats->folded.live, (int64_t)size);
    oa_tally_out_locked(index, size);
    open_bands(index, site, allocator);
    oa_unlock(&oa_snapshot_lock);
}

/* ---- Sheets ---- */

/* Reading an untouched page costs no memory, while writing it would. */
static void fold_sheet(struct oa_sheet *sheet)
{
    for (uint32_t i = 1; i < oa_snapshot->site_count; i++)
        if (sheet->sites[i].allocator)
            fold(&oa_snapshot->sites[i].folded, &sheet->sites[i]);
    for (uint32_t i = 0; i < oa_snapshot->allocator_count; i++)
        if (sheet->allocators[i].folds != 0)
            fold_stats(&oa_snapshot->allocators[i], &sheet->allocators[i]);
}

static void at_thread_exit(void *value)
{
    struct oa_sheet *sheet = value;
    is_exiting = true;
    oa_own_sheet = NULL;
    oa_lock(&oa_snapshot_lock);
    fold_sheet(sheet);
    sheet->is_taken = false;
    oa_unlock(&oa_snapshot_lock);
}

void oa_tallies_start(void)
{
    has_sheets = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

static struct oa_sheet *take_sheet(void)
{
    struct oa_sheet *sheet = sheets;
    while (sheet && sheet->is_taken)
        sheet = sheet->next;
    size_t size = oa_round_up(sizeof *sheet, oa_page_size());
    if (!sheet && (sheet = oa_map_pages(size, 1))) {
        oa_advise_huge_pages(sheet, size, false);
        sheet->next = sheets;
        sheets = sheet;
    }
    if (sheet)
        sheet->is_taken = pthread_setspecific(exit_key, sheet) == 0;
    return sheet && sheet->is_taken ? sheet : NULL;
}

struct oa_sheet *oa_sheet_for_thread(void)
{
    if (!oa_own_sheet && has_sheets && !is_exiting) {
        oa_lock(&oa_snapshot_lock);
        oa_own_sheet = take_sheet();
        oa_unlock(&oa_snapshot_lock);
    }
    return oa_own_sheet;
}

void oa_tallies_close(struct oa_stats *stats)
{
    for (struct oa_sheet *sheet = sheets; sheet; sheet = sheet->next) {
        struct oa_tally *tally = &sheet->allocators[oa_stats_index(stats)];
        if (tally->folds != 0) {
            fold_stats(stats, tally);
            tally->folds = 0;
        }
    }
}

/* Without shortcuts, the child's first allocation takes the general way, and is noticed. */
void oa_tallies_after_fork(void)
{
    for (struct oa_sheet *sheet = sheets; sheet; sheet = sheet->next) {
        fold_sheet(sheet);
        sheet->is_taken = sheet == oa_own_sheet;
    }
    if (oa_own_sheet)
        memset(oa_own_sheet->shortcuts, 0, sizeof oa_own_sheet->shortcuts);
}

/* ---- Sums ---- */

static struct oa_counts sum(const struct oa_counts *folded, size_t offset)
{
    struct oa_counts counts = *folded;
    for (const struct oa_sheet *sheet = sheets; sheet; sheet = sheet->next)
        add_tally(&counts, folded->live, (const void *)((const char *)sheet + offset));
    if (counts.live < 0)
        counts.live = 0;
    if (counts.peak < counts.live)
        counts.peak = counts.live;
    return counts;
}

struct oa_counts oa_site_counts(uint32_t site)
{
    return sum(&oa_snapshot->sites[site].folded,
               offsetof(struct oa_sheet, sites) + site * sizeof(struct oa_tally));
}

struct oa_counts oa_stats_level(const struct oa_stats *stats)
{
    return sum(&stats->folded, offsetof(struct oa_sheet, allocators) +
                                   oa_stats_index(stats) * sizeof(struct oa_tally));
}

struct oa_counts oa_stats_counts(const struct oa_stats *stats)
{
    struct oa_counts counts = oa_stats_level(stats);
    for (uint32_t i = 1; i < oa_snapshot->site_count; i++) {
        if (oa_snapshot->sites[i].served == oa_stats_index(stats)) {
            struct oa_counts site = oa_site_counts(i);
            counts.allocations += site.allocations;
            counts.frees += site.frees;
        }
    }
    return counts;
}

void oa_tallies_settle(void)
{
    for (uint32_t i = 1; i < oa_snapshot->site_count; i++)
        oa_snapshot->sites[i].settled = oa_site_counts(i);
    for (uint32_t i = 0; i < oa_snapshot->allocator_count; i++) {
        struct oa_stats *stats = &oa_snapshot->allocators[i];
        struct oa_counts level = oa_stats_level(stats);
        if (level.peak > stats->highest_peak)
            stats->highest_peak = level.peak;
        oa_snapshot_advance(stats->tier, 0, level.live - stats->folded.live);
    }
}
