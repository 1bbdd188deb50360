#include "observe/tally.h"

#include <string.h>

#include "machine/system.h"
#include "observe/survey.h"

enum { EXACT_FOLDS = 256, LEAST_BAND = 32 * 1024, BAND_SHARE = 4096 };

OA_THREAD_LOCAL struct oa_sheet *oa_own_sheet;
static OA_THREAD_LOCAL bool is_exiting;

/* These are set before anything is watched, or guarded by the ledger's lock. */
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

static void fold_watch(struct oa_watch *watch, struct oa_tally *tally)
{
    if (oa_tally_get(&tally->delta) != 0 || oa_tally_get(&tally->high) != 0)
        oa_ledger_advance(watch->tier, oa_tally_get(&tally->delta), oa_tally_get(&tally->high));
    fold(&watch->folded, tally);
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
    const struct oa_watch *watch = &oa_ledger->watches[oa_ledger->sites[index].served];
    if (watch->space_used)
        return;
    site->allocator = allocator;
    open_band(site, &oa_ledger->sites[index].folded);
    open_band(allocator, &watch->folded);
    int64_t threshold = oa_survey_threshold(watch);
    if (watch->folded.live > threshold)
        allocator->floor = INT64_MAX;
    else if (watch->folded.live + allocator->ceiling > threshold)
        allocator->ceiling = threshold - watch->folded.live + 1;
}

void oa_tally_in(struct oa_sheet *sheet, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_ledger->sites[index];
    struct oa_tally loose[2] = {0}, *site = sheet ? &sheet->sites[index] : &loose[0];
    struct oa_tally *allocator = sheet ? &sheet->watches[record->served] : &loose[1];
    int64_t in_site = oa_tally_get(&site->delta) + (int64_t)size;
    int64_t in_allocator = oa_tally_get(&allocator->delta) + (int64_t)size;
    bool fits = in_site < site->ceiling && in_allocator < allocator->ceiling;
    site->allocator = allocator;
    oa_tally_set(&site->allocations, oa_tally_get(&site->allocations) + 1);
    oa_tally_raise(site, in_site);
    oa_tally_raise(allocator, in_allocator);
    if (fits)
        return;
    oa_lock(&oa_ledger_lock);
    fold(&record->folded, site);
    fold_watch(&oa_ledger->watches[record->served], allocator);
    open_bands(index, site, allocator);
    oa_unlock(&oa_ledger_lock);
}

void oa_tally_out_locked(uint32_t index, size_t size)
{
    struct oa_site *site = &oa_ledger->sites[index];
    struct oa_watch *watch = &oa_ledger->watches[site->served];
    site->folded.frees++;
    site->folded.live -= (int64_t)size;
    watch->folded.live -= (int64_t)size;
    oa_ledger_advance(watch->tier, -(int64_t)size, 0);
}

void oa_tally_out(struct oa_sheet *sheet, uint32_t index, size_t size)
{
    struct oa_site *record = &oa_ledger->sites[index];
    struct oa_watch *watch = &oa_ledger->watches[record->served];
    struct oa_tally loose[2] = {0}, *site = sheet ? &sheet->sites[index] : &loose[0];
    struct oa_tally *allocator = sheet ? &sheet->watches[record->served] : &loose[1];
    int64_t in_site = oa_tally_get(&site->delta) - (int64_t)size;
    int64_t in_allocator = oa_tally_get(&allocator->delta) - (int64_t)size;
    if (in_site > site->floor && in_allocator > allocator->floor) {
        oa_tally_set(&site->frees, oa_tally_get(&site->frees) + 1);
        oa_tally_set(&site->delta, in_site);
        oa_tally_set(&allocator->delta, in_allocator);
        return;
    }
    oa_lock(&oa_ledger_lock);
    fold(&record->folded, site);
    fold_watch(watch, allocator);
    oa_survey_if_due(watch, watch->folded.live, (int64_t)size);
    oa_tally_out_locked(index, size);
    open_bands(index, site, allocator);
    oa_unlock(&oa_ledger_lock);
}

/* ---- Sheets ---- */

/* Reading an untouched page costs no memory, while writing it would. */
static void fold_sheet(struct oa_sheet *sheet)
{
    for (uint32_t i = 1; i < oa_ledger->site_count; i++)
        if (sheet->sites[i].allocator)
            fold(&oa_ledger->sites[i].folded, &sheet->sites[i]);
    for (uint32_t i = 0; i < oa_ledger->watch_count; i++)
        if (sheet->watches[i].folds != 0)
            fold_watch(&oa_ledger->watches[i], &sheet->watches[i]);
}

static void at_thread_exit(void *value)
{
    struct oa_sheet *sheet = value;
    is_exiting = true;
    oa_own_sheet = NULL;
    oa_lock(&oa_ledger_lock);
    fold_sheet(sheet);
    sheet->is_taken = false;
    oa_unlock(&oa_ledger_lock);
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
        oa_lock(&oa_ledger_lock);
        oa_own_sheet = take_sheet();
        oa_unlock(&oa_ledger_lock);
    }
    return oa_own_sheet;
}

void oa_tallies_close(struct oa_watch *watch)
{
    for (struct oa_sheet *sheet = sheets; sheet; sheet = sheet->next) {
        struct oa_tally *tally = &sheet->watches[oa_watch_index(watch)];
        if (tally->folds != 0) {
            fold_watch(watch, tally);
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
    return sum(&oa_ledger->sites[site].folded,
               offsetof(struct oa_sheet, sites) + site * sizeof(struct oa_tally));
}

struct oa_counts oa_watch_level(const struct oa_watch *watch)
{
    return sum(&watch->folded, offsetof(struct oa_sheet, watches) +
                                   oa_watch_index(watch) * sizeof(struct oa_tally));
}

struct oa_counts oa_watch_counts(const struct oa_watch *watch)
{
    struct oa_counts counts = oa_watch_level(watch);
    for (uint32_t i = 1; i < oa_ledger->site_count; i++) {
        if (oa_ledger->sites[i].served == oa_watch_index(watch)) {
            struct oa_counts site = oa_site_counts(i);
            counts.allocations += site.allocations;
            counts.frees += site.frees;
        }
    }
    return counts;
}

void oa_tallies_settle(void)
{
    for (uint32_t i = 1; i < oa_ledger->site_count; i++)
        oa_ledger->sites[i].settled = oa_site_counts(i);
    for (uint32_t i = 0; i < oa_ledger->watch_count; i++) {
        struct oa_watch *watch = &oa_ledger->watches[i];
        struct oa_counts level = oa_watch_level(watch);
        if (level.peak > watch->highest_peak)
            watch->highest_peak = level.peak;
        oa_ledger_advance(watch->tier, 0, level.live - watch->folded.live);
    }
}
