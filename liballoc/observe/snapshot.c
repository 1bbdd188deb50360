#include "config.h"

#include "observe/snapshot.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

#include "machine/system.h"

enum { FIRST_INTERVAL = 1000000, SITE_SLOTS = 2 * OA_SNAPSHOT_STACKS };

struct oa_snapshot *oa_snapshot;
oa_mutex oa_snapshot_lock = OA_MUTEX(OA_RANK_SNAPSHOT);

static uint16_t site_slots[SITE_SLOTS];
static atomic_uint stack_count; /* rare, so sequentially consistent; written under the lock */
static int64_t start_time;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* ---- Allocators and sites ---- */

/* The last tier takes all that find the table full. */
static uint32_t tier_named(const char space[static OA_NAME_SIZE])
{
    uint32_t tier = 0;
    while (tier < oa_snapshot->tier_count && strcmp(oa_snapshot->tiers[tier].space, space) != 0)
        tier++;
    if (tier == OA_SNAPSHOT_TIERS)
        return tier - 1;
    if (tier == oa_snapshot->tier_count) {
        static const char other[OA_NAME_SIZE] = "other";
        memcpy(oa_snapshot->tiers[oa_snapshot->tier_count++].space,
               tier + 1 < OA_SNAPSHOT_TIERS ? space : other, OA_NAME_SIZE);
    }
    return tier;
}

static struct oa_stats *add_stats(const struct oa_stats *like)
{
    uint32_t index = oa_snapshot->allocator_count++;
    struct oa_stats *stats = &oa_snapshot->allocators[index];
    *stats = *like;
    stats->spare_site = oa_snapshot->site_count++;
    oa_snapshot->sites[stats->spare_site] = (struct oa_site){.asked = index, .served = index};
    return stats;
}

static bool is_vacant_shadow(const struct oa_stats *stats, const struct oa_stats *like)
{
    /* The fb_data may be a new handle each time too. */
    struct oa_descriptor traits = like->traits;
    traits.handle = stats->traits.handle;
    traits.fallback_allocator = stats->traits.fallback_allocator;
    return !stats->pools && stats->creator.addresses[0] == like->creator.addresses[0] &&
           memcmp(&stats->traits, &traits, sizeof traits) == 0 &&
           strcmp(stats->name, like->name) == 0 && strcmp(stats->space, like->space) == 0;
}

struct oa_stats *oa_snapshot_stats(const struct oa_stats *like, oa_pool_list *pools)
{
    uint32_t index = 1;
    while (index < oa_snapshot->allocator_count &&
           !is_vacant_shadow(&oa_snapshot->allocators[index], like))
        index++;
    if (index == OA_SNAPSHOT_ALLOCATORS) {
        oa_snapshot->allocators[0].tier = tier_named(oa_snapshot->allocators[0].space);
        oa_snapshot->allocators[0].instances++;
        return &oa_snapshot->allocators[0];
    }
    struct oa_stats *stats =
        index < oa_snapshot->allocator_count ? &oa_snapshot->allocators[index] : add_stats(like);
    stats->traits = like->traits;
    stats->tier = tier_named(like->space);
    stats->pools = pools;
    stats->instances++;
    return stats;
}

bool oa_snapshot_has_room_for_stacks(bool is_small)
{
    return stack_count < OA_SNAPSHOT_STACKS / (is_small ? 4 : 2);
}

uint32_t oa_snapshot_site(const struct oa_site *like, bool add)
{
    size_t slot = oa_site_hash(like) % SITE_SLOTS;
    for (; site_slots[slot] != 0; slot = (slot + 1) % SITE_SLOTS)
        if (oa_is_same_site(&oa_snapshot->sites[site_slots[slot]], like))
            return site_slots[slot];
    if (stack_count == OA_SNAPSHOT_STACKS)
        return oa_snapshot->allocators[like->served].spare_site;
    if (!add)
        return 0;
    stack_count++;
    oa_snapshot->sites[oa_snapshot->site_count] = *like;
    return site_slots[slot] = (uint16_t)oa_snapshot->site_count++;
}

/* ---- Time ---- */

static int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static void double_interval(void)
{
    for (uint32_t tier = 0; tier < oa_snapshot->tier_count; tier++) {
        int64_t *moments = oa_snapshot->tiers[tier].moments;
        for (size_t i = 0; i < OA_SNAPSHOT_MOMENTS; i++)
            moments[i] =
                2 * i < OA_SNAPSHOT_MOMENTS ? larger(moments[2 * i], moments[2 * i + 1]) : 0;
    }
    oa_snapshot->moment_count /= 2;
    oa_snapshot->interval *= 2;
}

void oa_snapshot_advance(uint32_t tier, int64_t delta, int64_t high)
{
    struct oa_snapshot *snapshot = oa_snapshot;
    snapshot->elapsed = now() - start_time;
    // NOLINTBEGIN(clang-analyzer-security.ArrayBound): the count ends between 1 and
    // OA_SNAPSHOT_MOMENTS
    while (snapshot->moment_count * snapshot->interval <= snapshot->elapsed) {
        if (snapshot->moment_count == OA_SNAPSHOT_MOMENTS)
            double_interval();
        for (uint32_t each = 0; each < snapshot->tier_count; each++)
            snapshot->tiers[each].moments[snapshot->moment_count] =
                larger(snapshot->tiers[each].live, 0);
        snapshot->moment_count++;
    }
    struct oa_tier_line *line = &snapshot->tiers[tier];
    int64_t *moment = &line->moments[snapshot->moment_count - 1];
    *moment = larger(*moment, line->live + high);
    // NOLINTEND(clang-analyzer-security.ArrayBound)
    snapshot->peak = larger(snapshot->peak, snapshot->live + high);
    line->live += delta;
    snapshot->live += delta;
}

/* ---- The whole ---- */

bool oa_snapshot_open(void)
{
    if (oa_snapshot)
        return true;
    size_t size = oa_round_up(sizeof *oa_snapshot, oa_page_size());
    struct oa_snapshot *snapshot = oa_map_pages(size, 1);
    if (!snapshot)
        return false;
    oa_advise_huge_pages(snapshot, size, false);
    strcpy(snapshot->version, PACKAGE_VERSION);
    snapshot->size = sizeof *snapshot;
    snapshot->interval = FIRST_INTERVAL;
    snapshot->site_count = snapshot->module_count = snapshot->variable_count = 1;
    start_time = now();
    oa_snapshot = snapshot;
    add_stats(
        &(struct oa_stats){.name = "further allocators", .space = "other", .limit = UINT64_MAX});
    return true;
}

void oa_snapshot_restart(void)
{
    struct oa_snapshot *snapshot = oa_snapshot;
    for (uint32_t i = 1; i < snapshot->site_count; i++) {
        struct oa_site *site = &snapshot->sites[i];
        site->inherited_blocks += site->folded.allocations - site->folded.frees;
        site->failed = site->missed = site->missed_live = (struct oa_refusals){0};
        snapshot->site_spreads[i] = (struct oa_spread){0};
        site->inherited_bytes = site->folded.live;
        site->folded = (struct oa_counts){.live = site->folded.live, .peak = site->folded.live};
    }
    for (uint32_t i = 0; i < snapshot->allocator_count; i++) {
        struct oa_stats *stats = &snapshot->allocators[i];
        stats->highest_peak = stats->folded.peak = stats->folded.live;
        stats->earlier = (struct oa_counts){0};
        stats->earlier_refusals = (struct oa_refusals){0};
        stats->widest = stats->spread = (struct oa_spread){0};
        memset(stats->refusals, 0, sizeof stats->refusals);
    }
    for (uint32_t i = 0; i < snapshot->variable_count; i++) {
        memset(snapshot->variables[i].counts, 0, sizeof snapshot->variables[i].counts);
        memset(snapshot->variables[i].bytes, 0, sizeof snapshot->variables[i].bytes);
    }
    for (uint32_t i = 0; i < snapshot->tier_count; i++)
        memset(snapshot->tiers[i].moments, 0, sizeof snapshot->tiers[i].moments);
    snapshot->peak = snapshot->live;
    snapshot->problem_count = snapshot->moment_count = snapshot->phase_count = 0;
    /* Relaxed: the child has one thread. */
    atomic_store_explicit(&snapshot->samples_offered, 0, memory_order_relaxed);
    snapshot->interval = FIRST_INTERVAL;
    start_time = now();
}

static bool write_part(int file, const void *start, const void *end)
{
    ssize_t size = (const char *)end - (const char *)start;
    return pwrite(file, start, (size_t)size, (const char *)start - (const char *)oa_snapshot) ==
           size;
}

bool oa_snapshot_write(int file)
{
    const struct oa_snapshot *snapshot = oa_snapshot;
    return write_part(file, snapshot, snapshot->modules + snapshot->module_count) &&
           write_part(file, snapshot->allocators,
                      snapshot->allocators + snapshot->allocator_count) &&
           write_part(file, snapshot->sites, snapshot->sites + snapshot->site_count) &&
           write_part(file, snapshot->site_spreads,
                      snapshot->site_spreads + snapshot->site_count) &&
           write_part(file, snapshot->variables, snapshot->variables + snapshot->variable_count) &&
           write_part(file, snapshot->phases, snapshot->phases + snapshot->phase_count) &&
           write_part(file, snapshot->samples, snapshot->samples + oa_samples_kept(snapshot));
}
