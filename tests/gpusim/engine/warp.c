/* One step of a warp: which of its lanes are active, and what their event does. */
#include "gpu.h"

/* Rounds of a loop after which NVIDIA's lanes let the rest of their warp go ahead. */
enum { MOST_IDLE_ROUNDS = 16, MOST_ROUNDS = 1024 };

/* Compares the sites in the innermost call that both lanes are in. */
static bool is_earlier(const struct lane *left, const struct lane *right)
{
    const struct frame *left_frame = left->frame, *right_frame = right->frame;
    uint32_t left_site = left->site, right_site = right->site;
    while (left_frame != right_frame) {
        if (left_frame->depth >= right_frame->depth) {
            left_site = left_frame->site;
            left_frame = left_frame->caller;
        } else {
            right_site = right_frame->site;
            right_frame = right_frame->caller;
        }
    }
    return left_site < right_site;
}

static lane_mask earliest_lanes(const struct warp *warp, lane_mask candidates)
{
    const struct lane *earliest = first_lane(warp, candidates);
    lane_mask active = 0;
    for (; candidates; candidates &= candidates - 1) {
        const struct lane *lane = first_lane(warp, candidates);
        if (lane->site == earliest->site && lane->frame == earliest->frame) {
            active |= lane->bit;
        } else if (is_earlier(lane, earliest)) {
            earliest = lane;
            active = lane->bit;
        }
    }
    return active;
}

/* NVIDIA promises that every thread makes progress. AMD does not. */
static void share_time(struct warp *warp, lane_mask active, bool is_asleep)
{
    if (gpu.object->is_lockstep)
        return;
    bool others_wait = runnable_lanes(warp) != active;
    if (others_wait && !is_asleep && ++warp->idle_rounds < MOST_IDLE_ROUNDS &&
        ++warp->rounds < MOST_ROUNDS)
        return;
    if (others_wait)
        warp->deferred |= active;
    warp->rounds = warp->idle_rounds = 0;
}

/* Returns whether the lanes can go on. */
static bool carry_out(struct warp *warp, lane_mask active)
{
    const struct lane *first = first_lane(warp, active);
    const uint64_t *arguments = first->arguments;
    switch (first->operation) {
    case GPUSIM_PROCEED:
        return true;
    case GPUSIM_LOOP:
    case GPUSIM_SLEEP:
        share_time(warp, active, first->operation == GPUSIM_SLEEP);
        return true;
    case GPUSIM_EXIT:
        retire(warp, active);
        return false;
    case GPUSIM_EXIT_WARP:
        retire(warp, warp->live);
        return false;
    case GPUSIM_STOP:
        fail(GPUSIM_TRAP, first, "trap");
    case GPUSIM_ASSERTION:
        fail(GPUSIM_TRAP, first, "%s:%d: assertion `%s' failed", (const char *)arguments[1],
             (int)arguments[2], (const char *)arguments[0]);
    case GPUSIM_UNREACHABLE:
        fail(GPUSIM_MISUSE, first, "it reached code that the compiler took for unreachable");
    case GPUSIM_BARRIER:
        wait_at_barrier(warp, active);
        return false;
    default:
        if (first->operation >= GPUSIM_SYNC) {
            wait_at_sync(warp, active);
            return false;
        }
        exchange(warp, active);
        return true;
    }
}

bool step(struct warp *warp)
{
    lane_mask runnable = runnable_lanes(warp);
    if (!runnable)
        return false;
    if (!(runnable & ~warp->deferred))
        warp->deferred = 0;
    lane_mask active = earliest_lanes(warp, runnable & ~warp->deferred);
    bool is_asleep = first_lane(warp, active)->operation == GPUSIM_SLEEP;

    if (active & warp->cleared)
        active &= warp->cleared;
    else if (!carry_out(warp, active))
        return true;
    warp->cleared &= ~active;
    warp->latest = active;
    unsigned count = __builtin_popcountll(active);
    gpu.steps += count;
    gpu.idle += count;
    run_lanes(warp, active);
    look_for_deadlock(warp);
    return !is_asleep;
}
