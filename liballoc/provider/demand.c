#include "provider/demand.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "base/bits.h"
#include "machine/room.h"
#include "machine/system.h"
#include "machine/turn.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

#define STEP (2 * OA_MIB)

/* Below this, asking the nodes for room would cost more than a refusal could waste. */
#define WORTH_ASKING OA_MIB

/* With less room than this left, requests take turns. Otherwise each of many threads and ranks
 * could find room for its next step, and all together pass the limit. */
#define CLOSE_TO_THE_LIMIT (256 * OA_MIB)

/* A move that splits a huge page of zeros leaves those pages unmapped, from Linux 6.12 on. They are
 * then faulted in again, and may have to be moved again. */
enum { MOST_MOVES = 3 };

enum { CENSUS_SAMPLES = 4096 };

struct job {
    const struct oa_page_policy *policy;
    const struct oa_range *range;
    char *start, *end; /* of the pages to place */
    char *gain;        /* the start of those that were not the block's before */
    size_t lacking;    /* bytes that are not resident */
    size_t misplaced;  /* and bytes that are not on the policy's nodes */

    /* The room that must be left on the machine after each step. */
    size_t margin;
    bool is_paid_for, has_reclaimed, keeps_part_rules;
};

oa_status oa_populate(void *base, size_t size)
{
    if (madvise(base, size, MADV_POPULATE_WRITE) == 0)
        return OA_OK;
    if (errno != EINVAL)
        return OA_SPACE_FULL;
    /* Linux before 5.14. Atomic, in any order, only so that a live block loses no write. */
    for (size_t offset = 0; offset < size; offset += oa_page_size())
        __atomic_fetch_or((volatile char *)base + offset, 0, __ATOMIC_RELAXED);
    return OA_OK;
}

/* ---- Room ---- */

/* Huge pages come from a pool, which is no part of the free memory or of a cgroup's limit. */
static bool is_from_pool(const struct job *job)
{
    return job->range->page_size > oa_page_size();
}

static bool is_placed(const struct job *job)
{
    return job->policy->layout != OA_LAYOUT_ANYWHERE;
}

static struct job job_for(const struct oa_page_policy *policy, const struct oa_range *range)
{
    struct job job = {.policy = policy,
                      .range = range,
                      .start = oa_first_to_place(policy, range),
                      .end = range->base + range->size,
                      .gain = range->base + oa_min(range->old_size, range->size)};
    size_t gained = (size_t)(job.end - job.gain);
    struct oa_census there = {0};
    if (!range->is_fresh && gained >= WORTH_ASKING)
        there = oa_numa_census(job.gain, gained, &policy->reach, CENSUS_SAMPLES);
    job.misplaced = gained - there.inside;
    job.lacking = job.misplaced - there.outside;
    return job;
}

static bool node_has_room(int node, size_t size)
{
    struct oa_nodes one = oa_nodes_of_one(node);
    return oa_nodes_room(&one, size) >= size;
}

static bool nodes_have_room(const struct job *job)
{
    const struct oa_page_policy *policy = job->policy;
    if (!is_placed(job) || is_from_pool(job) || job->misplaced < WORTH_ASKING)
        return true;
    size_t count = oa_nodes_count(&policy->nodes);
    if (!oa_page_policy_spreads(policy) || oa_part_count(policy, job->range) < count)
        return oa_nodes_room(policy->spills ? &policy->reach : &policy->nodes, job->misplaced) >=
               job->misplaced;
    OA_NODES_EACH (node, &policy->nodes)
        if (!node_has_room(node, job->misplaced / count))
            return false;
    return true;
}

bool oa_demand_may_fit(const struct oa_page_policy *policy, const struct oa_range *range)
{
    struct job job = job_for(policy, range);
    return nodes_have_room(&job);
}

static oa_status lack_of_memory(const struct job *job)
{
    return is_placed(job) ? OA_SPACE_FULL : OA_OUT_OF_MEMORY;
}

/* The program's other threads, and other programs, go on taking memory while a block is placed. */
static bool may_take_step(const struct job *job, size_t size)
{
    size = oa_min(size, job->lacking);
    return job->is_paid_for || oa_machine_room_is_known(size) ||
           oa_machine_room(size, !is_placed(job)) >= size + job->margin;
}

static size_t step_at(const struct job *job, const char *at, const char *end)
{
    size_t step = oa_max(STEP, job->range->page_size);
    return oa_min(step - (uintptr_t)at % step, (size_t)(end - at));
}

/* ---- Placing ---- */

/* The step's rule is to prefer NODE. */
static bool settle(struct job *job, char *base, size_t size, int node)
{
    for (int moves = 0; oa_populate(base, size) == OA_OK; moves++) {
        if (oa_numa_check_rule(base, size, oa_numa_prefer(node)))
            return true;
        if (moves == MOST_MOVES || (!is_from_pool(job) && !node_has_room(node, size)))
            return false;
        /* The node may only lack a huge page, and to make one the kernel would evict far more. A
         * short step may lie in one too, which would move whole. */
        if (moves == 0 && job->range->is_fresh && !is_from_pool(job) && oa_kernel_evicts()) {
            oa_discard_pages(base, size);
            oa_numa_touch_small_page(base, node);
        } else {
            oa_numa_move_range(base, size, node, true);
            job->has_reclaimed = true;
        }
    }
    return false;
}

/* Places from *AT up to END on NODE, and advances *AT as far as it got. */
static oa_status place_on(struct job *job, char **at, char *end, int node)
{
    /* One rule for all parts. Pages that were faulted in while they had a mapping of their own
     * could not be joined with their neighbours again. */
    oa_status status =
        job->keeps_part_rules
            ? OA_OK
            : oa_numa_set_rule(job->start, (size_t)(job->end - job->start), oa_numa_prefer(node));
    while (status == OA_OK && *at < end) {
        size_t size = step_at(job, *at, end);
        if (!may_take_step(job, size) || !settle(job, *at, size, node))
            return OA_SPACE_FULL;
        *at += size;
    }
    return status;
}

static oa_status fill(struct job *job)
{
    struct oa_nodes further = {0};
    if (job->policy->spills)
        further = job->policy->reach;
    oa_nodes_subtract(&further, &job->policy->nodes);
    const struct oa_nodes *sets[] = {&job->policy->nodes, &further};
    char *at = job->start;
    for (size_t i = 0; i < OA_COUNT(sets); i++) {
        OA_NODES_EACH (node, sets[i]) {
            oa_status status = place_on(job, &at, job->end, node);
            if (status != OA_SPACE_FULL)
                return status;
        }
    }
    return OA_SPACE_FULL;
}

/* A slab lies on the one node that has had the fewest bytes of such slabs. */
static oa_status spread_slab(struct job *job)
{
    /* Relaxed: a stale count only makes the shares a little less even. */
    static atomic_size_t slab_bytes[OA_MAX_NODES];
    int chosen = 0;
    size_t least = SIZE_MAX;
    OA_NODES_EACH (node, &job->policy->nodes) {
        size_t bytes = atomic_load_explicit(&slab_bytes[node], memory_order_relaxed);
        if (bytes < least) {
            least = bytes;
            chosen = node;
        }
    }
    atomic_fetch_add_explicit(&slab_bytes[chosen], job->range->size, memory_order_relaxed);
    char *at = job->start;
    return place_on(job, &at, job->end, chosen);
}

static oa_status spread_block(struct job *job)
{
    const struct oa_page_policy *policy = job->policy;
    const struct oa_range *range = job->range;
    /* With rules of their own, the parts stay apart when they are copied after a fork or come back
     * from swap. */
    job->keeps_part_rules = policy->layout == OA_LAYOUT_BLOCKED &&
                            oa_may_add_mappings(oa_part_count(policy, range) + 1);
    oa_advise_on_parts(policy, range, job->keeps_part_rules, true);
    oa_status status =
        job->keeps_part_rules ? oa_set_part_rules(policy, range, job->start, false) : OA_OK;
    for (char *at = job->start; at < job->end && status == OA_OK;) {
        struct oa_part part = oa_part_at(policy, range, at);
        status = place_on(job, &at, part.end, part.node);
    }
    return status;
}

static oa_status place(struct job *job)
{
    if (job->policy->layout == OA_LAYOUT_NEAR)
        return fill(job);
    return job->range->use == OA_FOR_SLAB ? spread_slab(job) : spread_block(job);
}

static oa_status place_and_verify(struct job *job)
{
    const struct oa_page_policy *policy = job->policy;
    size_t size = (size_t)(job->end - job->start);
    job->has_reclaimed = false;
    oa_status status = place(job);
    /* What was reclaimed for a later step may have been an earlier one. */
    if (status == OA_OK && job->has_reclaimed && size > STEP && oa_kernel_evicts()) {
        if (oa_populate(job->start, size) != OA_OK ||
            oa_numa_census(job->start, size, &policy->reach, size / oa_page_size()).outside > 0)
            status = OA_SPACE_FULL;
    }
    bool is_at_rest = oa_nodes_count(&policy->reach) == 1;
    if (!is_at_rest && !(status == OA_OK && job->keeps_part_rules))
        oa_numa_set_rule(job->start, size, oa_resting_rule(policy));
    return status;
}

/* ---- Locking ---- */

static oa_status lock_pages(const struct job *job)
{
    /* Where nothing has placed the pages, it is mlock that faults them in. */
    for (char *at = job->gain; at < job->end;) {
        size_t size = is_placed(job) ? (size_t)(job->end - at) : step_at(job, at, job->end);
        if (!is_placed(job) && !may_take_step(job, size))
            return OA_OUT_OF_MEMORY;
        if (mlock(at, size) != 0)
            return errno == EAGAIN ? OA_OUT_OF_MEMORY : OA_LOCK_LIMIT;
        at += size;
    }
    return OA_OK;
}

/* ---- The whole job ---- */

static oa_status run(struct job *job)
{
    oa_status status = is_placed(job) ? place_and_verify(job) : OA_OK;
    if (status == OA_OK && job->policy->pinned)
        status = lock_pages(job);
    if (status != OA_OK && job->policy->pinned)
        munlock(job->gain, (size_t)(job->end - job->gain));
    if (status != OA_OK && job->range->is_fresh)
        oa_discard_pages(job->range->base, job->range->size);
    return status;
}

/* False if it is worth another try with a turn alone. */
static bool run_in_turn(struct job *job, bool alone, oa_status *status)
{
    struct oa_turn turn = oa_turn_begin(alone);
    size_t room = oa_machine_room(job->lacking, !is_placed(job));
    /* Without the turn, every other CPU may be taking a step too. */
    size_t for_others = alone && !turn.is_held ? oa_cpu_count() * STEP : 0;
    job->margin = alone ? for_others : CLOSE_TO_THE_LIMIT;
    bool is_decided = true;
    if (room < job->lacking + for_others || !nodes_have_room(job))
        *status = lack_of_memory(job);
    else if (!alone && room - job->lacking < job->margin)
        is_decided = false;
    else
        is_decided = (*status = run(job)) == OA_OK || *status == OA_BINDING_REFUSED;
    oa_turn_end(turn);
    return is_decided;
}

static bool passes_lock_limit(const struct job *job)
{
    /* A single mlock finds that out by itself, before it has done any work. */
    size_t size = (size_t)(job->end - job->gain);
    return job->policy->pinned && job->range->is_fresh && (is_placed(job) || size > STEP) &&
           !oa_may_lock(size);
}

oa_status oa_demand_place(const struct oa_page_policy *policy, const struct oa_range *range)
{
    struct job job = job_for(policy, range);
    if (job.start == job.end || (!is_placed(&job) && !policy->pinned))
        return OA_OK;
    if (passes_lock_limit(&job))
        return OA_LOCK_LIMIT;
    job.is_paid_for = is_from_pool(&job) || ((job.misplaced < WORTH_ASKING || !is_placed(&job)) &&
                                             oa_machine_room_is_known(job.lacking));
    if (job.is_paid_for)
        return run(&job);
    /* Two requests that fit one at a time may both be let in, and both run out. Each then gives its
     * pages up, and the first to have a turn alone wins. */
    oa_status status;
    if (!run_in_turn(&job, false, &status)) {
        if (passes_lock_limit(&job))
            return OA_LOCK_LIMIT;
        run_in_turn(&job, true, &status);
    }
    return status;
}

oa_status oa_demand_place_region(const struct oa_page_policy *policy, void *base, size_t size,
                                 size_t page_size)
{
    struct oa_page_policy changed;
    struct oa_range range = {
        .base = base, .size = size, .page_size = page_size, .use = OA_FOR_BLOCK};
    policy = oa_page_policy_now(policy, &changed);
    return policy ? oa_demand_place(policy, &range) : OA_UNAVAILABLE;
}

bool oa_demand_still_holds(const struct oa_page_policy *policy, void *base, size_t size)
{
    /* Writing copies the pages that a forked child shares, and that takes room. */
    return (oa_machine_room_is_known(size) || oa_machine_room(0, false) >= 2 * size) &&
           oa_populate(base, size) == OA_OK &&
           oa_numa_check_rule(base, size, oa_resting_rule(policy));
}
