/* Tells a kernel that will never end from a slow one.
 *
 * While no store changes memory, a warp's next state follows from its stacks alone. So once every
 * warp that runs has come back to an earlier state, nothing will ever change. A spin that counts
 * its rounds has no such cycle, and is given up on after gpu.patience steps. */
#include "gpu.h"

#include <inttypes.h>

/* Hashing is slow, so only one period in WATCH_EVERY is watched. */
enum { PERIOD = 1 << 17, WATCH_EVERY = 16, MOST_WARPS_SHOWN = 4 };

static uint64_t state_of(const struct warp *warp)
{
    uint64_t hash = mix(warp->deferred + warp->idle_rounds) ^ warp->cleared;
    EACH_LANE (lane, warp, warp->live) {
        const uint64_t *top = (const uint64_t *)stack_top(lane);
        for (const uint64_t *at = lane->context; at < top; at++)
            hash = (hash << 5 | hash >> 59) * 0x9e3779b97f4a7c15 + *at;
    }
    return hash;
}

static void follow_cycle(struct warp *warp)
{
    struct cycle *cycle = &warp->cycle;
    if (cycle->watch != gpu.watch)
        *cycle = (struct cycle){.watch = gpu.watch};
    if (cycle->is_found)
        return;
    uint64_t state = state_of(warp);
    cycle->is_found = cycle->steps && state == cycle->remembered;
    cycle->steps++;
    if ((cycle->steps & (cycle->steps - 1)) == 0)
        cycle->remembered = state;
}

static bool all_are_in_cycles(void)
{
    for (const struct team *team = gpu.teams; team < gpu.teams + gpu.resident; team++) {
        if (!team->live_warps && gpu.unstarted)
            return false;
        for (unsigned i = 0; team->live_warps && i < gpu.warps; i++) {
            const struct warp *warp = &team->warps[i];
            bool has_run = warp->cycle.watch == gpu.watch;
            if (has_run ? !warp->cycle.is_found : runnable_lanes(warp) != 0)
                return false;
        }
    }
    return true;
}

static void describe_warp(const struct warp *warp)
{
    for (lane_mask rest = warp->live, together; rest; rest &= ~together) {
        const struct lane *first = first_lane(warp, rest);
        together = 0;
        EACH_LANE (lane, warp, rest)
            if (lane->site == first->site && lane->frame == first->frame)
                together |= lane->bit;
        bool is_held = gpu.object->is_lockstep && !(together & warp->latest);
        describe_place(first, together,
                       together & warp->at_barrier ? "at a barrier"
                       : together & warp->at_sync  ? "waiting for the lanes of a mask"
                       : is_held                   ? "held up by lockstep"
                                                   : "spinning");
    }
}

/* Shows the warps whose lanes have parted first, since they are the likely cause. */
static void describe_teams(const struct team *first, unsigned count)
{
    unsigned shown = 0;
    for (int want_parted = 1; want_parted >= 0; want_parted--)
        for (const struct team *team = first; team < first + count; team++)
            for (unsigned i = 0; team->live_warps && i < gpu.warps; i++) {
                const struct warp *warp = &team->warps[i];
                if (warp->live && (warp->latest != warp->live) == want_parted &&
                    shown++ < MOST_WARPS_SHOWN)
                    describe_warp(warp);
            }
    if (shown > MOST_WARPS_SHOWN)
        complain("  and %u more warps", shown - MOST_WARPS_SHOWN);
}

void report_stuck_team(const struct team *team)
{
    complain("%s: deadlock: all threads of a team wait for each other", gpu.entry->name);
    describe_teams(team, 1);
    abandon(GPUSIM_DEADLOCK);
}

void look_for_deadlock(struct warp *warp)
{
    if (gpu.idle >= gpu.patience) {
        complain("%s: deadlock, it seems: no memory has changed in %" PRIu64
                 " steps (GPUSIM_PATIENCE)",
                 gpu.entry->name, gpu.patience);
    } else if (gpu.idle / PERIOD % WATCH_EVERY != 1) {
        gpu.watch++;
        return;
    } else {
        follow_cycle(warp);
        if (!warp->cycle.is_found || !all_are_in_cycles())
            return;
        complain("%s: deadlock: threads spin on memory that none will change", gpu.entry->name);
    }
    describe_teams(gpu.teams, gpu.resident);
    if (gpu.unstarted)
        complain("  and %" PRIu64 " teams that start only when one of these ends", gpu.unstarted);
    abandon(GPUSIM_DEADLOCK);
}
