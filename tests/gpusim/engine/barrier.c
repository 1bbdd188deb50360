/* Lanes that wait for other lanes: at a team's barrier, or at one of NVIDIA's .sync operations.
 *
 * A barrier counts warps. An NVIDIA warp arrives once all its live lanes have. An AMD wavefront
 * arrives as soon as any lanes do, and its other lanes stand still meanwhile. */
#include "gpu.h"

#include <inttypes.h>

enum { IS_ALIGNED, NUMBER, THREADS }; /* the arguments of GPUSIM_BARRIER */

lane_mask runnable_lanes(const struct warp *warp)
{
    return warp->has_arrived ? 0 : warp->live & ~warp->at_barrier & ~warp->at_sync;
}

static uint32_t warp_bit(const struct warp *warp)
{
    return 1U << (warp - warp->team->warps);
}

static void update_runnable(struct warp *warp)
{
    if (runnable_lanes(warp))
        warp->team->runnable |= warp_bit(warp);
    else
        warp->team->runnable &= ~warp_bit(warp);
}

static void try_to_open(struct team *team, unsigned number)
{
    unsigned needed = team->expected[number] ? team->expected[number] : team->live_warps;
    if ((unsigned)__builtin_popcount(team->arrived[number]) < needed)
        return;
    for (uint32_t rest = team->arrived[number]; rest; rest &= rest - 1) {
        struct warp *warp = &team->warps[__builtin_ctz(rest)];
        warp->cleared |= warp->at_barrier;
        warp->at_barrier = warp->deferred = 0;
        warp->has_arrived = false;
        update_runnable(warp);
    }
    team->arrived[number] = 0;
}

static void try_to_arrive(struct warp *warp)
{
    const struct lane *first = first_lane(warp, warp->at_barrier);
    if (!first || warp->has_arrived || (!gpu.object->is_lockstep && warp->at_barrier != warp->live))
        return;
    uint64_t number = first->arguments[NUMBER], threads = first->arguments[THREADS];
    if (number >= BARRIERS || threads % gpu.lanes)
        fail(GPUSIM_MISUSE, first, "there is no barrier %" PRIu64 " for %" PRIu64 " threads",
             number, threads);
    EACH_LANE (lane, warp, warp->at_barrier) {
        if (lane->arguments[NUMBER] != number)
            fail(GPUSIM_DEADLOCK, lane,
                 "deadlock: the lanes of a warp wait at barriers %" PRIu64 " and %" PRIu64, number,
                 lane->arguments[NUMBER]);
        if (lane->arguments[IS_ALIGNED] && lane->site != first->site)
            fail(GPUSIM_MISUSE, lane, "the lanes of a warp are at different aligned barriers");
    }
    struct team *team = warp->team;
    warp->has_arrived = true;
    team->arrived[number] |= warp_bit(warp);
    team->expected[number] = threads / gpu.lanes;
    try_to_open(team, number);
}

void wait_at_barrier(struct warp *warp, lane_mask lanes)
{
    warp->at_barrier |= lanes;
    try_to_arrive(warp);
    update_runnable(warp);
}

/* Lanes meet if they have the same operation and mask, at whatever place. */
static void try_to_meet(struct warp *warp)
{
    for (lane_mask rest = warp->at_sync; rest;) {
        const struct lane *first = first_lane(warp, rest);
        lane_mask needed = first->arguments[0] & warp->live, present = 0;
        EACH_LANE (lane, warp, rest & needed)
            if (lane->operation == first->operation && lane->arguments[0] == first->arguments[0])
                present |= lane->bit;
        rest &= ~present;
        if (present != needed)
            continue;
        exchange(warp, present);
        warp->at_sync &= ~present;
        warp->deferred &= ~present;
        warp->cleared |= present;
    }
}

void wait_at_sync(struct warp *warp, lane_mask lanes)
{
    EACH_LANE (lane, warp, lanes)
        if (!(lane->arguments[0] & lane->bit))
            fail(GPUSIM_MISUSE, lane, "the mask %#" PRIx64 " leaves out the lane that gives it",
                 lane->arguments[0]);
    warp->at_sync |= lanes;
    try_to_meet(warp);
    update_runnable(warp);
}

/* Nothing waits for a lane that has ended. */
void retire(struct warp *warp, lane_mask lanes)
{
    gpu.idle = 0;
    warp->live &= ~lanes;
    try_to_meet(warp);
    try_to_arrive(warp);
    update_runnable(warp);
    if (warp->live)
        return;
    warp->team->live_warps--;
    for (unsigned number = 0; number < BARRIERS; number++)
        try_to_open(warp->team, number);
}
