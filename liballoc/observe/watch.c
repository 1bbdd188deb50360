#include "observe/watch.h"

#include <stdio.h>
#include <string.h>

#include "observe/check.h"
#include "observe/publish.h"
#include "observe/stack.h"
#include "observe/survey.h"
#include "observe/tally.h"
#include "observe/twin.h"

/* From this size on a block is worth its whole stack, which leads out of a wrapper or a container
 * to the program's own line. */
#define DEEP_FROM (64 * OA_KIB)

atomic_bool oa_watch_started;

static struct limit {
    const char *space;
    size_t bytes;
    atomic_size_t used; /* relaxed: it guards no data */
} limits[OA_LEDGER_TIERS];

bool oa_watch_start(void)
{
    oa_lock(&oa_ledger_lock);
    bool opened = oa_ledger_open();
    /* A guard or a twin needs the general way for each block. */
    if (opened && !oa_is_watching() && !oa_is_checking() && !oa_has_twins)
        oa_tallies_start();
    /* Release: see oa_is_watching. */
    atomic_store_explicit(&oa_watch_started, opened, memory_order_release);
    oa_unlock(&oa_ledger_lock);
    return opened;
}

/* ---- Limits ---- */

/* That of the space, or else a vacant one. */
static struct limit *limit_for(const char *space)
{
    for (size_t i = 0; i < OA_COUNT(limits); i++)
        if (!limits[i].space || strcmp(limits[i].space, space) == 0)
            return &limits[i];
    return NULL;
}

bool oa_watch_limit(const char *space, size_t bytes)
{
    struct limit *limit = limit_for(space);
    if (limit)
        *limit = (struct limit){.space = space, .bytes = bytes};
    return limit != NULL;
}

bool oa_watch_reserve(struct oa_watch *watch, size_t size)
{
    if (!watch->space_used)
        return true;
    size_t used = atomic_load_explicit(watch->space_used, memory_order_relaxed);
    do {
        if (size > watch->limit || used > watch->limit - size)
            return false;
    } while (!atomic_compare_exchange_weak_explicit(watch->space_used, &used, used + size,
                                                    memory_order_relaxed, memory_order_relaxed));
    return true;
}

void oa_watch_unreserve(struct oa_watch *watch, size_t size)
{
    if (watch->space_used)
        atomic_fetch_sub_explicit(watch->space_used, size, memory_order_relaxed);
}

/* ---- Allocators ---- */

struct oa_watch *oa_watch_open(const struct oa_subject *subject)
{
    struct oa_watch like = {.traits = *subject->traits, .limit = UINT64_MAX};
    struct limit *limit = limit_for(subject->space);
    if (limit && limit->space) {
        like.limit = limit->bytes;
        like.space_used = &limit->used;
    }
    (void)snprintf(like.space, sizeof like.space, "%s", subject->space);
    oa_stack_capture(&like.creator, subject->creator, false);
    oa_stack_locate(&like.creator);
    oa_lock(&oa_ledger_lock);
    /* Relaxed: the lock orders the writers. */
    struct oa_watch *watch = atomic_load_explicit(subject->watch, memory_order_relaxed);
    if (!watch) {
        (void)snprintf(like.name, sizeof like.name, "%s", *subject->name ? *subject->name : "");
        watch = oa_ledger_watch(&like, subject->accounts);
        atomic_store_explicit(subject->watch, watch, memory_order_release);
    }
    oa_unlock(&oa_ledger_lock);
    return watch;
}

static void count_out(const struct oa_block *block, void *unused)
{
    (void)unused;
    oa_tally_out_locked(oa_noted_site(block), oa_noted_size(block));
    oa_watch_unreserve(block->heap->watch, oa_noted_size(block));
}

/* The next instance counts from zero. */
static void retire(struct oa_watch *watch)
{
    if (watch->folded.peak > watch->highest_peak)
        watch->highest_peak = watch->folded.peak;
    watch->folded.peak = 0;
    watch->earlier = oa_watch_counts(watch);
    watch->earlier_refusals = oa_watch_refusals(watch);
    watch->spread = (struct oa_spread){0};
    watch->accounts = NULL;
}

void oa_watch_close(struct oa_watch *watch, uint64_t handle, oa_account_list *accounts,
                    const void *caller)
{
    if (oa_is_checking()) {
        oa_check_all(accounts, caller);
        oa_check_drain(handle);
    }
    if (oa_has_twins)
        oa_twins_free_all(handle);
    oa_lock(&oa_ledger_lock);
    bool is_shared = oa_watch_index(watch) == 0;
    if (!is_shared)
        oa_tallies_close(watch);
    oa_survey_if_at_peak(watch, watch->folded.live);
    oa_visit_blocks(accounts, count_out, NULL);
    if (!is_shared)
        retire(watch);
    oa_unlock(&oa_ledger_lock);
}

void oa_watch_refusal(struct oa_watch *watch, size_t size, unsigned cause)
{
    oa_publish_begin();
    oa_lock(&oa_ledger_lock);
    struct oa_refusals *refusals = &watch->refusals[cause % OA_LEDGER_CAUSES];
    refusals->count++;
    refusals->bytes = oa_add_saturating(refusals->bytes, size);
    oa_unlock(&oa_ledger_lock);
}

/* ---- Blocks ---- */

static bool is_worth_a_stack(size_t size)
{
    return size >= DEEP_FROM || oa_is_checking();
}

static uint32_t find_site(struct oa_site *like)
{
    oa_lock(&oa_ledger_lock);
    uint32_t site = oa_ledger_site(like, false);
    oa_unlock(&oa_ledger_lock);
    if (site != 0)
        return site;
    oa_stack_locate(&like->stack);
    oa_lock(&oa_ledger_lock);
    site = oa_ledger_site(like, true);
    oa_unlock(&oa_ledger_lock);
    return site;
}

static uint32_t site_for(const struct oa_origin *origin, uint32_t served, bool deep)
{
    struct oa_site like = {.asked = origin->asked ? oa_watch_index(origin->asked) : served,
                           .served = served,
                           .cause = origin->cause};
    oa_stack_capture(&like.stack, origin->caller, deep && oa_ledger_has_room_for_stacks());
    return find_site(&like);
}

void oa_watch_failed(size_t size, const struct oa_origin *origin)
{
    struct oa_site *site =
        &oa_ledger->sites[site_for(origin, oa_watch_index(origin->asked), is_worth_a_stack(size))];
    oa_lock(&oa_ledger_lock);
    site->failed.count++;
    site->failed.bytes = oa_add_saturating(site->failed.bytes, size);
    oa_unlock(&oa_ledger_lock);
}

static void enter(const struct oa_block *block, struct oa_sheet *sheet, struct oa_holding holding)
{
    if (oa_is_checking())
        oa_check_guard(block, holding.size);
    oa_note_write(oa_note_of(block), holding.site, holding.size);
    oa_tally_in(sheet, holding.site, holding.size);
}

void oa_watch_allocated(const struct oa_block *block, size_t size, const struct oa_origin *origin)
{
    struct oa_sheet *sheet = oa_sheet_for_thread();
    uint64_t handle = block->heap->account->owner;
    struct oa_site_shortcut *shortcut = sheet && origin->cause == OA_OK && size < DEEP_FROM
                                            ? oa_site_shortcut(sheet, origin->caller, handle)
                                            : NULL;
    uint32_t site;
    if (shortcut && shortcut->caller == origin->caller && shortcut->handle == handle &&
        oa_ledger->sites[shortcut->site].served == oa_watch_index(block->heap->watch)) {
        site = shortcut->site;
    } else {
        oa_publish_begin();
        site = site_for(origin, oa_watch_index(block->heap->watch), is_worth_a_stack(size));
        if (shortcut)
            *shortcut =
                (struct oa_site_shortcut){origin->caller, handle, &sheet->sites[site], site};
    }
    enter(block, sheet, (struct oa_holding){site, size});
}

struct oa_holding oa_watch_withdraw(const struct oa_block *block)
{
    struct oa_holding holding = {oa_noted_site(block), oa_noted_size(block)};
    if (holding.site == 0)
        return holding;
    oa_tally_out(oa_sheet_for_thread(), holding.site, holding.size);
    oa_note_write(oa_note_of(block), 0, 0);
    oa_watch_unreserve(block->heap->watch, holding.size);
    return holding;
}

void oa_watch_restore(const struct oa_block *block, struct oa_holding holding)
{
    if (block->heap->watch->space_used)
        atomic_fetch_add_explicit(block->heap->watch->space_used, holding.size,
                                  memory_order_relaxed);
    enter(block, oa_sheet_for_thread(), holding);
    oa_lock(&oa_ledger_lock);
    oa_ledger->sites[holding.site].folded.allocations--;
    oa_ledger->sites[holding.site].folded.frees--;
    oa_unlock(&oa_ledger_lock);
}

void oa_watch_after_fork(void)
{
    if (!oa_ledger)
        return;
    oa_tallies_after_fork();
    oa_ledger_restart();
    oa_publish_after_fork();
}
