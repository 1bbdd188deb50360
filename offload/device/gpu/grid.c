/* A clause wins over its variable, and the variable over the default. All are upper bounds in
 * OpenMP, so what the kernel or the GPU cannot give is cut down without a message. */
#include "offload/device/gpu/grid.h"

#include <inttypes.h>

#include "offload/base/settings.h"

/* With several rounds of teams, those that finish early leave little of the GPU idle. More than
 * that only pays each team's start again. */
enum { ROUNDS = 4, TEAMS_PER_UNIT = 4 };

static size_t divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

/* The compiler writes 0 or -1 for what it does not know. */
static size_t bound(size_t value, int32_t limit)
{
    return limit > 0 ? oa_min(value, (size_t)limit) : value;
}

static size_t choose_threads(const struct oa_gpu_limits *limits, const struct oa_gpu_code *code,
                             const struct oa_kernel_environment *environment,
                             const struct oa_region_arguments *region)
{
    int32_t clause = (int32_t)region->threads[0];
    size_t threads = clause > 0 ? (size_t)clause : oa_gpu_settings()->team_threads;
    if (threads == 0) {
        threads = limits->usual_threads;
        /* Smaller teams spread a short loop over more of the GPU. */
        if (environment->mode == OA_MODE_SPMD && region->trip_count > 0 && region->teams[0] == 0) {
            size_t share = oa_min(threads, divide_up(region->trip_count, limits->units));
            threads = oa_round_up(share, limits->warp);
        }
    }
    /* The main thread of a generic kernel has a warp to itself. */
    if (!(environment->mode & OA_MODE_SPMD))
        threads += limits->warp;
    return bound(oa_min(threads, oa_min(limits->most_threads, code->most_threads)),
                 environment->max_threads);
}

static size_t choose_teams(const struct oa_gpu_limits *limits,
                           const struct oa_kernel_environment *environment,
                           const struct oa_region_arguments *region, size_t threads)
{
    /* A region that has no `teams` comes with -1. */
    int32_t clause = (int32_t)region->teams[0];
    if (clause != 0)
        return clause > 0 ? (size_t)clause : 1;
    size_t teams = oa_gpu_settings()->teams;
    if (region->trip_count == 0)
        return teams > 0 ? teams : (size_t)limits->units * TEAMS_PER_UNIT;
    if (teams == 0)
        teams = ROUNDS * limits->units * oa_max(limits->unit_threads / threads, 1);
    /* Only a combined construct spreads its loop over threads as well as teams. */
    return oa_min(teams,
                  divide_up(region->trip_count, environment->mode == OA_MODE_SPMD ? threads : 1));
}

oa_status oa_grid_choose(const struct oa_gpu_limits *limits, const struct oa_gpu_code *code,
                         const struct oa_kernel_environment *environment,
                         const struct oa_region_arguments *region, struct oa_grid *grid,
                         struct oa_complaint *complaint)
{
    grid->shared_bytes = (uint32_t)oa_max(region->group_memory, oa_gpu_settings()->shared_bytes);
    if ((size_t)grid->shared_bytes + code->shared_bytes > limits->most_shared_bytes)
        return oa_complain(complaint, OA_BAD_ARGUMENT,
                           "the region asks for %" PRIu32 " bytes of dynamic shared memory beside "
                           "its own %" PRIu32 ", and a team can have %" PRIu32,
                           grid->shared_bytes, code->shared_bytes, limits->most_shared_bytes);
    bool is_bare = environment->mode == 0;
    for (int i = 0; i < 3; i++) {
        grid->teams[i] = is_bare ? (uint32_t)oa_max(region->teams[i], 1) : 1;
        grid->threads[i] = is_bare ? (uint32_t)oa_max(region->threads[i], 1) : 1;
    }
    if (is_bare)
        return OA_OK;
    size_t threads = choose_threads(limits, code, environment, region);
    size_t teams =
        bound(choose_teams(limits, environment, region, threads), environment->max_teams);
    grid->threads[0] = (uint32_t)threads;
    grid->teams[0] =
        (uint32_t)oa_min(teams, oa_min(limits->most_teams, limits->most_grid_threads / threads));
    return OA_OK;
}
