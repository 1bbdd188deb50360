#include "observe/stats.h"

#include <stdio.h>

#include "observe/check.h"
#include "observe/heat.h"
#include "observe/misses.h"
#include "observe/publish.h"
#include "observe/shadow.h"
#include "observe/stack.h"
#include "observe/survey.h"
#include "observe/thread_stats.h"

atomic_bool oa_stats_started;

bool oa_stats_start(void)
{
    oa_lock(&oa_snapshot_lock);
    bool opened = oa_snapshot_open();
    /* A guard or a shadow needs the full count for each block. */
    if (opened && !oa_is_observing() && !oa_is_checking() && !oa_has_shadows)
        oa_thread_stats_start();
    /* Release: see oa_is_observing. */
    atomic_store_explicit(&oa_stats_started, opened, memory_order_release);
    oa_unlock(&oa_snapshot_lock);
    return opened;
}

/* ---- Limits ---- */

bool oa_stats_reserve(struct oa_stats *stats, size_t size)
{
    if (!stats->space_used)
        return true;
    size_t used = atomic_load_explicit(stats->space_used, memory_order_relaxed);
    do {
        if (size > stats->limit || used > stats->limit - size)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(stats->space_used, &used, used + size,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

void oa_stats_unreserve(struct oa_stats *stats, size_t size)
{
    if (stats->space_used)
        atomic_fetch_sub_explicit(stats->space_used, size, memory_order_relaxed);
}

/* ---- Allocators ---- */

struct oa_stats *oa_stats_open(const struct oa_subject *subject)
{
    struct oa_stats like = {
        .traits = *subject->traits, .limit = subject->limit, .space_used = subject->space_used};
    (void)snprintf(like.space, sizeof like.space, "%s", subject->space);
    oa_stack_capture(&like.creator, subject->creator, false);
    oa_stack_locate(&like.creator);
    oa_lock(&oa_snapshot_lock);
    /* Relaxed: the lock orders the writers. */
    struct oa_stats *stats = atomic_load_explicit(subject->stats, memory_order_relaxed);
    if (!stats) {
        (void)snprintf(like.name, sizeof like.name, "%s", *subject->name ? *subject->name : "");
        stats = oa_snapshot_stats(&like, subject->pools);
        atomic_store_explicit(subject->stats, stats, memory_order_release);
    }
    oa_unlock(&oa_snapshot_lock);
    return stats;
}

static void count_out(const struct oa_block *block, void *unused)
{
    (void)unused;
    oa_count_out_locked(oa_site_of(block), oa_requested_size(block));
    oa_stats_unreserve(block->heap->observer, oa_requested_size(block));
}

/* The next instance counts from zero. */
static void retire(struct oa_stats *stats)
{
    if (stats->folded.peak > stats->highest_peak)
        stats->highest_peak = stats->folded.peak;
    stats->folded.peak = 0;
    stats->earlier = oa_stats_counts(stats);
    stats->earlier_refusals = oa_stats_refusals(stats);
    stats->spread = (struct oa_spread){0};
    stats->pools = NULL;
}

void oa_stats_close(struct oa_stats *stats, uint64_t handle, oa_pool_list *pools,
                    const void *caller)
{
    if (oa_is_checking()) {
        oa_check_all(pools, caller);
        oa_check_drain(handle);
    }
    if (oa_has_shadows)
        oa_shadows_free_all(handle);
    oa_lock(&oa_snapshot_lock);
    bool is_shared = oa_stats_index(stats) == 0;
    if (!is_shared)
        oa_thread_stats_close(stats);
    oa_survey_if_at_peak(stats, stats->folded.live);
    oa_misses_count_live(stats, true);
    oa_visit_blocks(pools, count_out, NULL);
    if (!is_shared)
        retire(stats);
    oa_unlock(&oa_snapshot_lock);
}

void oa_stats_refusal(struct oa_stats *stats, size_t size, unsigned cause)
{
    oa_publish_begin();
    oa_lock(&oa_snapshot_lock);
    struct oa_refusals *refusals = &stats->refusals[cause % OA_SNAPSHOT_CAUSES];
    refusals->count++;
    refusals->bytes = oa_add_saturating(refusals->bytes, size);
    oa_unlock(&oa_snapshot_lock);
}

/* ---- Blocks ---- */

static bool is_worth_a_stack(size_t size)
{
    bool is_small = size < OA_STACK_FROM && !oa_is_checking();
    return (!is_small || oa_snapshot->is_tuning || oa_snapshot->has_plan) &&
           oa_snapshot_has_room_for_stacks(is_small);
}

static uint32_t find_site(struct oa_site *like)
{
    /* A tuning run comes here for every block, and its threads must not queue. */
    struct oa_thread_stats *thread = oa_own_stats;
    uint16_t *known = thread ? &thread->known_sites[oa_site_hash(like) % OA_RECENT_SITES] : NULL;
    if (known && *known != 0 && oa_is_same_site(&oa_snapshot->sites[*known], like))
        return *known;
    oa_lock(&oa_snapshot_lock);
    uint32_t site = oa_snapshot_site(like, false);
    oa_unlock(&oa_snapshot_lock);
    if (known)
        *known = (uint16_t)site;
    if (site != 0)
        return site;
    oa_stack_locate(&like->stack);
    oa_lock(&oa_snapshot_lock);
    site = oa_snapshot_site(like, true);
    oa_unlock(&oa_snapshot_lock);
    return site;
}

static uint32_t site_for(const struct oa_origin *origin, uint32_t served, bool deep)
{
    struct oa_site like = {.asked = origin->asked ? oa_stats_index(origin->asked) : served,
                           .served = served,
                           .cause = origin->cause};
    oa_stack_capture(&like.stack, origin->caller, deep);
    return find_site(&like);
}

void oa_stats_failed(size_t size, const struct oa_origin *origin)
{
    struct oa_site *site =
        &oa_snapshot
             ->sites[site_for(origin, oa_stats_index(origin->asked), is_worth_a_stack(size))];
    oa_lock(&oa_snapshot_lock);
    site->failed.count++;
    site->failed.bytes = oa_add_saturating(site->failed.bytes, size);
    oa_unlock(&oa_snapshot_lock);
}

static void enter(const struct oa_block *block, struct oa_thread_stats *thread,
                  struct oa_holding holding)
{
    if (oa_is_checking())
        oa_check_guard(block, holding.size);
    if (!oa_block_is_in_slab(block))
        oa_heat_note_block(block->extent);
    oa_info_set_site(block->info, holding.site);
    oa_count_in(thread, holding.site, holding.size);
}

void oa_stats_allocated(const struct oa_block *block, size_t size, const struct oa_origin *origin)
{
    struct oa_thread_stats *thread = oa_thread_stats_open();
    uint64_t handle = block->heap->pool->owner;
    struct oa_recent_site *recent =
        thread && origin->cause == OA_OK && size < OA_STACK_FROM && !is_worth_a_stack(size)
            ? oa_recent_site_for(thread, origin->caller, handle)
            : NULL;
    uint32_t site;
    if (recent && recent->caller == origin->caller && recent->handle == handle &&
        oa_snapshot->sites[recent->site].served == oa_stats_index(block->heap->observer)) {
        site = recent->site;
    } else {
        oa_publish_begin();
        site = site_for(origin, oa_stats_index(block->heap->observer), is_worth_a_stack(size));
        if (recent)
            *recent = (struct oa_recent_site){origin->caller, handle, &thread->sites[site], site};
    }
    if (oa_snapshot->is_tuning && (int64_t)size > oa_local_get(&oa_snapshot->sites[site].largest))
        oa_local_set(&oa_snapshot->sites[site].largest, (int64_t)size);
    enter(block, thread, (struct oa_holding){site, size});
}

struct oa_holding oa_stats_withdraw(const struct oa_block *block)
{
    struct oa_holding holding = {oa_site_of(block), oa_requested_size(block)};
    if (holding.site == 0)
        return holding;
    oa_count_out(oa_thread_stats_open(), holding.site, holding.size);
    if (holding.size >= OA_STACK_FROM)
        oa_survey_block_if_due(block);
    oa_info_set_site(block->info, 0);
    oa_stats_unreserve(block->heap->observer, holding.size);
    return holding;
}

void oa_stats_restore(const struct oa_block *block, struct oa_holding holding)
{
    struct oa_stats *stats = block->heap->observer;
    if (stats->space_used)
        atomic_fetch_add_explicit(stats->space_used, holding.size, memory_order_relaxed);
    enter(block, oa_thread_stats_open(), holding);
    oa_lock(&oa_snapshot_lock);
    oa_snapshot->sites[holding.site].folded.allocations--;
    oa_snapshot->sites[holding.site].folded.frees--;
    oa_unlock(&oa_snapshot_lock);
}

void oa_stats_after_fork(void)
{
    if (!oa_snapshot)
        return;
    oa_thread_stats_after_fork();
    oa_snapshot_restart();
    oa_publish_after_fork();
}
