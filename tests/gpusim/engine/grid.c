/* Starts teams as slots become free, and draws from the seed which warp runs and for how long. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

/* A change of team copies shared memory, so it is rarer than a change of warp. */
enum { MOST_STEPS_IN_A_TURN = 8, MOST_TURNS_OF_A_TEAM = 16 };

static struct lane lanes[MOST_FIBERS];

/* Every team sees its shared memory at the same addresses, as on a GPU. */
static void show_shared_memory(struct team *team, struct team **shown)
{
    char *window = (char *)GPUSIM_SHARED_BASE;
    if (*shown == team)
        return;
    if (*shown && (*shown)->live_warps)
        memcpy((*shown)->shared, window, gpu.shared_bytes);
    if (team->live_warps)
        memcpy(window, team->shared, gpu.shared_bytes);
    *shown = team;
}

/* No byte is zero, so that nothing passes for initialised by luck. */
static void fill_with_garbage(void)
{
    uint64_t *window = (uint64_t *)GPUSIM_SHARED_BASE, garbage = draw();
    for (size_t i = 0; i * sizeof *window < gpu.shared_bytes; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.FixedAddressDereference): reserve_memory has mapped it
        window[i] = (garbage += 0x9e3779b97f4a7c15) | 0x0101010101010101;
}

static void start_team(struct team *team, uint64_t number)
{
    unsigned first_slot = (team - gpu.teams) * gpu.threads;
    team->number = number;
    team->live_warps = gpu.warps;
    team->runnable = (1ULL << gpu.warps) - 1;
    memset(team->arrived, 0, sizeof team->arrived);
    fill_with_garbage();
    for (unsigned i = 0; i < gpu.warps; i++)
        team->warps[i] = (struct warp){.team = team,
                                       .lanes = &lanes[first_slot + i * gpu.lanes],
                                       .later = ~0ULL << draw() % gpu.lanes};
    for (unsigned thread = 0; thread < gpu.threads; thread++) {
        struct lane *lane = &lanes[first_slot + thread];
        *lane = (struct lane){.frame = &gpu.root,
                              .operation = GPUSIM_PROCEED,
                              .bit = 1ULL << thread % gpu.lanes,
                              .warp = &team->warps[thread / gpu.lanes],
                              .thread = thread};
        lane->warp->live |= lane->bit;
        start_fiber(lane, first_slot + thread, run_thread);
    }
}

static unsigned draw_member(uint32_t set)
{
    for (unsigned skip = (uint32_t)draw() % __builtin_popcount(set); skip; skip--)
        set &= set - 1;
    return __builtin_ctz(set);
}

static void run_team(struct team *team)
{
    for (unsigned turns = 1 + draw() % MOST_TURNS_OF_A_TEAM; turns && team->live_warps; turns--) {
        if (!team->runnable)
            report_stuck_team(team);
        struct warp *warp = &team->warps[draw_member(team->runnable)];
        for (unsigned steps = 1 + draw() % MOST_STEPS_IN_A_TURN; steps && step(warp);)
            steps--;
    }
}

void run_grid(void)
{
    const uint32_t *extents = gpu.launch.teams;
    uint64_t started = 0, total = (uint64_t)extents[0] * extents[1] * extents[2];
    struct team *shown = NULL;
    open_shared_window(gpu.shared_bytes);
    for (unsigned i = 0; i < gpu.resident; i++) {
        gpu.teams[i].live_warps = 0;
        free(gpu.teams[i].shared);
        if (!(gpu.teams[i].shared = malloc(gpu.shared_bytes + 1)))
            fail(GPUSIM_BAD_LAUNCH, NULL, "no memory for its teams");
    }

    for (uint32_t slots = (1U << gpu.resident) - 1; slots;) {
        unsigned slot = draw_member(slots);
        struct team *team = &gpu.teams[slot];
        if (!team->live_warps && started == total) {
            slots &= ~(1U << slot);
            continue;
        }
        show_shared_memory(team, &shown);
        if (!team->live_warps)
            start_team(team, started++);
        gpu.unstarted = total - started;
        run_team(team);
    }
}
