#include "observe/thread_stats.h"

#include <string.h>

#include "machine/system.h"
#include "observe/phases.h"
#include "observe/survey.h"

enum { EXACT_FOLDS = 256, LEAST_BAND = 32 * 1024, BAND_SHARE = 4096 };

OA_THREAD_LOCAL struct oa_thread_stats *oa_own_stats;
static OA_THREAD_LOCAL bool is_exiting;

/* These are set before anything is observed, or guarded by the snapshot's lock. */
static bool has_exit_key;
static pthread_key_t exit_key;
static struct oa_thread_stats *records;

/* ---- Folding ---- */

static void add_local(struct oa_counts *counts, int64_t base, const struct oa_local_counts *local)
{
    if (base + oa_local_get(&local->high) > counts->peak)
        counts->peak = base + oa_local_get(&local->high);
    counts->live += oa_local_get(&local->delta);
    counts->allocations += oa_local_get(&local->allocations);
    counts->frees += oa_local_get(&local->frees);
}

static void fold(struct oa_counts *counts, struct oa_local_counts *local)
{
    add_local(counts, counts->live, local);
    oa_local_set(&local->delta, 0);
    oa_local_set(&local->high, 0);
    oa_local_set(&local->allocations, 0);
    oa_local_set(&local->frees, 0);
    local->floor = local->ceiling = 0;
}

static void fold_stats(struct oa_stats *stats, struct oa_local_counts *local)
{
    if (oa_local_get(&local->delta) != 0 || oa_local_get(&local->high) != 0)
        oa_snapshot_advance(stats->tier, oa_local_get(&local->delta), oa_local_get(&local->high));
    fold(&stats->folded, local);
}

static void open_band(struct oa_local_counts *local, const struct oa_counts *counts)
{
    if (local->folds < EXACT_FOLDS) {
        local->folds++;
        return;
    }
    local->ceiling = (int64_t)oa_max(LEAST_BAND, (size_t)counts->peak / BAND_SHARE);
    local->floor = -local->ceiling;
}

/* A limit needs every block. A new peak must be noticed, and then so must the free that ends it. */
static void open_bands(uint32_t index, struct oa_local_counts *site,
                       struct oa_local_counts *allocator)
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

void oa_count_in(struct oa_thread_stats *thread, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_snapshot->sites[index];
    struct oa_local_counts loose[2] = {0}, *site = thread ? &thread->sites[index] : &loose[0];
    struct oa_local_counts *allocator = thread ? &thread->allocators[record->served] : &loose[1];
    int64_t in_site = oa_local_get(&site->delta) + (int64_t)size;
    int64_t in_allocator = oa_local_get(&allocator->delta) + (int64_t)size;
    bool fits = in_site < site->ceiling && in_allocator < allocator->ceiling;
    site->allocator = allocator;
    oa_local_set(&site->allocations, oa_local_get(&site->allocations) + 1);
    oa_local_raise(site, in_site);
    oa_local_raise(allocator, in_allocator);
    if (fits)
        return;
    oa_lock(&oa_snapshot_lock);
    fold(&record->folded, site);
    oa_phases_note_growth(record);
    fold_stats(&oa_snapshot->allocators[record->served], allocator);
    open_bands(index, site, allocator);
    oa_unlock(&oa_snapshot_lock);
}

void oa_count_out_locked(uint32_t index, size_t size)
{
    struct oa_site *site = &oa_snapshot->sites[index];
    struct oa_stats *stats = &oa_snapshot->allocators[site->served];
    site->folded.frees++;
    site->folded.live -= (int64_t)size;
    stats->folded.live -= (int64_t)size;
    oa_snapshot_advance(stats->tier, -(int64_t)size, 0);
}

void oa_count_out(struct oa_thread_stats *thread, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_snapshot->sites[index];
    struct oa_stats *stats = &oa_snapshot->allocators[record->served];
    struct oa_local_counts loose[2] = {0}, *site = thread ? &thread->sites[index] : &loose[0];
    struct oa_local_counts *allocator = thread ? &thread->allocators[record->served] : &loose[1];
    int64_t in_site = oa_local_get(&site->delta) - (int64_t)size;
    int64_t in_allocator = oa_local_get(&allocator->delta) - (int64_t)size;
    if (in_site > site->floor && in_allocator > allocator->floor) {
        oa_local_set(&site->frees, oa_local_get(&site->frees) + 1);
        oa_local_set(&site->delta, in_site);
        oa_local_set(&allocator->delta, in_allocator);
        return;
    }
    oa_lock(&oa_snapshot_lock);
    fold(&record->folded, site);
    fold_stats(stats, allocator);
    oa_phases_note_crest();
    oa_survey_if_due(stats, stats->folded.live, (int64_t)size);
    oa_count_out_locked(index, size);
    open_bands(index, site, allocator);
    oa_unlock(&oa_snapshot_lock);
}

/* ---- Threads ---- */

/* Reading an untouched page costs no memory, while writing it would. */
static void fold_thread(struct oa_thread_stats *thread)
{
    for (uint32_t i = 1; i < oa_snapshot->site_count; i++)
        if (thread->sites[i].allocator)
            fold(&oa_snapshot->sites[i].folded, &thread->sites[i]);
    for (uint32_t i = 0; i < oa_snapshot->allocator_count; i++)
        if (thread->allocators[i].folds != 0)
            fold_stats(&oa_snapshot->allocators[i], &thread->allocators[i]);
}

static void at_thread_exit(void *value)
{
    struct oa_thread_stats *thread = value;
    is_exiting = true;
    oa_own_stats = NULL;
    oa_lock(&oa_snapshot_lock);
    fold_thread(thread);
    thread->is_taken = false;
    oa_unlock(&oa_snapshot_lock);
}

void oa_thread_stats_start(void)
{
    has_exit_key = pthread_key_create(&exit_key, at_thread_exit) == 0;
}

static struct oa_thread_stats *take_record(void)
{
    struct oa_thread_stats *thread = records;
    while (thread && thread->is_taken)
        thread = thread->next;
    size_t size = oa_round_up(sizeof *thread, oa_page_size());
    if (!thread && (thread = oa_map_pages(size, 1))) {
        oa_advise_huge_pages(thread, size, false);
        thread->next = records;
        records = thread;
    }
    if (thread)
        thread->is_taken = pthread_setspecific(exit_key, thread) == 0;
    return thread && thread->is_taken ? thread : NULL;
}

struct oa_thread_stats *oa_thread_stats_open(void)
{
    if (!oa_own_stats && has_exit_key && !is_exiting) {
        oa_lock(&oa_snapshot_lock);
        oa_own_stats = take_record();
        oa_unlock(&oa_snapshot_lock);
    }
    return oa_own_stats;
}

void oa_thread_stats_close(struct oa_stats *stats)
{
    for (struct oa_thread_stats *thread = records; thread; thread = thread->next) {
        struct oa_local_counts *local = &thread->allocators[oa_stats_index(stats)];
        if (local->folds != 0) {
            fold_stats(stats, local);
            local->folds = 0;
        }
    }
}

/* With no recent sites, the child's first allocation is counted in full, and is noticed. */
void oa_thread_stats_after_fork(void)
{
    for (struct oa_thread_stats *thread = records; thread; thread = thread->next) {
        fold_thread(thread);
        thread->is_taken = thread == oa_own_stats;
    }
    if (oa_own_stats)
        memset(oa_own_stats->recent_sites, 0, sizeof oa_own_stats->recent_sites);
}

/* ---- Sums ---- */

static struct oa_counts sum(const struct oa_counts *folded, size_t offset)
{
    struct oa_counts counts = *folded;
    for (const struct oa_thread_stats *thread = records; thread; thread = thread->next)
        add_local(&counts, folded->live, (const void *)((const char *)thread + offset));
    if (counts.live < 0)
        counts.live = 0;
    if (counts.peak < counts.live)
        counts.peak = counts.live;
    return counts;
}

struct oa_counts oa_site_counts(uint32_t site)
{
    return sum(&oa_snapshot->sites[site].folded,
               offsetof(struct oa_thread_stats, sites) + site * sizeof(struct oa_local_counts));
}

struct oa_counts oa_stats_level(const struct oa_stats *stats)
{
    return sum(&stats->folded, offsetof(struct oa_thread_stats, allocators) +
                                   oa_stats_index(stats) * sizeof(struct oa_local_counts));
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

void oa_thread_stats_settle(void)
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
