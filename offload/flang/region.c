/* What flang 22's regions call on a host device. It is linked into each such image.
 *
 * flang compiles a region for the CPU as it does for a GPU, as the code of one team. The host calls
 * that once for each team, one after the other, and each parallel region in it is one of libomp's.
 * A team runs in a serialised region, which keeps it apart from the host's code around it: from its
 * threads, barriers and control variables. The queries at the end hide that region. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "devicertl/interface.h"

/* ---- libomp ---- */

typedef void microtask(int32_t *thread, int32_t *bound_thread, void *argument);

int32_t __kmpc_global_thread_num(void *location);
void __kmpc_serialized_parallel(void *location, int32_t thread);
void __kmpc_end_serialized_parallel(void *location, int32_t thread);
void __kmpc_push_num_threads(void *location, int32_t thread, int32_t threads);
void __kmpc_fork_call(void *location, int32_t count, microtask *function, ...);
void __kmpc_barrier(void *location, int32_t thread);
int omp_get_thread_num(void);
int omp_get_num_threads(void);
int omp_get_max_threads(void);
int omp_get_max_teams(void);
int omp_get_teams_thread_limit(void);
void omp_set_num_threads(int threads);

/* This file's own functions are hidden, so the loader finds libomp's of the same name. Relaxed:
 * all threads find the same. */
#define OF_LIBOMP(name)                                                                            \
    ({                                                                                             \
        static void *_Atomic found;                                                                \
        if (!atomic_load_explicit(&found, memory_order_relaxed))                                   \
            atomic_store_explicit(&found, dlsym(RTLD_DEFAULT, #name), memory_order_relaxed);       \
        (__typeof__(name) *)atomic_load_explicit(&found, memory_order_relaxed);                    \
    })

int omp_get_level(void);
int omp_get_active_level(void);

/* ---- Teams ---- */

/* All zeros outside flang's regions: the image may hold clang's too. */
static _Thread_local struct team {
    uint32_t number, count;
    int thread_limit;               /* zero for none */
    int outer_levels, outer_active; /* the regions around the team's code */
    void *location;
} team;

static _Thread_local bool is_in_loop;

static uint32_t choose_teams(int32_t clause)
{
    int wanted = clause != 0 ? clause : omp_get_max_teams();
    return wanted > 0 ? (uint32_t)wanted : 1;
}

int32_t __kmpc_target_init(const struct oa_kernel_environment *kernel,
                           struct oa_host_league *league)
{
    enum { RUNS_THE_REGION = -1 };
    void *location = (void *)(uintptr_t)kernel->location;
    if (league->teams == 0)
        league->teams = choose_teams(league->num_teams);
    int limit = league->thread_limit > 0 ? league->thread_limit
                : league->num_teams >= 0 ? omp_get_teams_thread_limit()
                                         : 0;
    __kmpc_serialized_parallel(location, __kmpc_global_thread_num(location));
    team = (struct team){league->team,
                         league->teams,
                         limit,
                         OF_LIBOMP(omp_get_level)(),
                         OF_LIBOMP(omp_get_active_level)(),
                         location};
    if (limit > 0 && limit < omp_get_max_threads())
        omp_set_num_threads(limit);
    return RUNS_THE_REGION;
}

void __kmpc_target_deinit(void)
{
    __kmpc_end_serialized_parallel(team.location, __kmpc_global_thread_num(team.location));
    team = (struct team){0};
}

/* ---- Parallel regions ---- */

struct region {
    microtask *function;
    void *argument;
    struct team team;
};

static void run_thread(int32_t *thread, int32_t *bound_thread, void *argument)
{
    const struct region *region = argument;
    struct team outer = team;
    bool was_in_loop = is_in_loop;
    team = region->team;
    is_in_loop = false;
    region->function(thread, bound_thread, region->argument);
    /* The region's tasks must run while the thread still knows its team. */
    __kmpc_barrier(team.location, *thread);
    team = outer;
    is_in_loop = was_in_loop;
}

/* flang packs a region's variables into one argument. */
void __kmpc_parallel_60(void *location, int32_t thread, int32_t may_be_active, int32_t clause,
                        int32_t binding, microtask *function, void *wrapper, void **arguments,
                        int64_t count, int32_t is_strict)
{
    (void)binding, (void)wrapper, (void)is_strict;
    struct region region = {function, count > 0 ? arguments[0] : NULL, team};
    int threads = !may_be_active ? 1 : clause > 0 ? clause : omp_get_max_threads();
    if (team.thread_limit > 0 && threads > team.thread_limit)
        threads = team.thread_limit;
    __kmpc_push_num_threads(location, thread, threads);
    __kmpc_fork_call(location, 1, run_thread, &region);
}

/* ---- Loops. Iterations count from zero, and a chunk of zero gives each one block. ---- */

struct share {
    uint64_t start, length, stride;
};

static struct share share_of(uint64_t first, uint64_t end, uint64_t chunk, uint64_t number,
                             uint64_t takers)
{
    uint64_t least = (end - first) / takers, longer = (end - first) % takers;
    if (chunk > 0)
        return (struct share){first + number * chunk, chunk, takers * chunk};
    return (struct share){first + number * least + (number < longer ? number : longer),
                          least + (number < longer), end};
}

static struct share thread_share(uint64_t first, uint64_t end, uint64_t chunk)
{
    return share_of(first, end, chunk, (uint64_t)omp_get_thread_num(),
                    (uint64_t)omp_get_num_threads());
}

static struct share team_share(uint64_t end, uint64_t chunk)
{
    return share_of(0, end, chunk, team.number, team.count > 0 ? team.count : 1);
}

static uint64_t end_of(struct share share, uint64_t end)
{
    return share.length < end - share.start ? share.start + share.length : end;
}

#define POSITIVE(number) ((number) > 0 ? (uint64_t)(number) : 0)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define DEFINE_LOOPS(suffix, type)                                                                 \
    typedef void body_##suffix(type iteration, void *data);                                        \
                                                                                                   \
    static void run_##suffix(body_##suffix *body, void *data, struct share share, uint64_t end)    \
    {                                                                                              \
        for (; share.start < end; share.start += share.stride)                                     \
            for (uint64_t i = share.start, last = end_of(share, end); i < last; i++)               \
                body((type)i, data);                                                               \
    }                                                                                              \
                                                                                                   \
    /* flang 22 leaves out the barrier that ends the construct, with nowait or without. */         \
    void __kmpc_for_static_loop_##suffix(void *location, body_##suffix *body, void *data,          \
                                         type count, type threads, type chunk, int8_t one_each)    \
    {                                                                                              \
        (void)one_each;                                                                            \
        is_in_loop = threads > 1;                                                                  \
        run_##suffix(body, data, thread_share(0, POSITIVE(count), POSITIVE(chunk)),                \
                     POSITIVE(count));                                                             \
        is_in_loop = false;                                                                        \
        __kmpc_barrier(location, __kmpc_global_thread_num(location));                              \
    }                                                                                              \
                                                                                                   \
    void __kmpc_distribute_static_loop_##suffix(void *location, body_##suffix *body, void *data,   \
                                                type count, type chunk, int8_t one_each)           \
    {                                                                                              \
        (void)location, (void)one_each;                                                            \
        run_##suffix(body, data, team_share(POSITIVE(count), POSITIVE(chunk)), POSITIVE(count));   \
    }                                                                                              \
                                                                                                   \
    void __kmpc_distribute_for_static_loop_##suffix(void *location, body_##suffix *body,           \
                                                    void *data, type count, type threads,          \
                                                    type team_chunk, type chunk, int8_t one_each)  \
    {                                                                                              \
        (void)location, (void)threads, (void)one_each;                                             \
        uint64_t end = POSITIVE(count);                                                            \
        for (struct share own = team_share(end, POSITIVE(team_chunk)); own.start < end;            \
             own.start += own.stride)                                                              \
            run_##suffix(body, data, thread_share(own.start, end_of(own, end), POSITIVE(chunk)),   \
                         end_of(own, end));                                                        \
    }

DEFINE_LOOPS(4, int32_t)
DEFINE_LOOPS(4u, uint32_t)
DEFINE_LOOPS(8, int64_t)
DEFINE_LOOPS(8u, uint64_t)
// NOLINTEND(bugprone-macro-parentheses)

/* flang 22 does not tell a loop that it is ordered, so nothing could keep the order. */
void __kmpc_ordered(void *location, int32_t thread)
{
    if (is_in_loop) {
        (void)fputs("ompalloc: " OA_ORDERED_REFUSAL "\n", stderr);
        abort();
    }
    OF_LIBOMP(__kmpc_ordered)(location, thread);
}

/* ---- Queries ---- */

int omp_get_team_num(void)
{
    return team.count > 0 ? (int)team.number : OF_LIBOMP(omp_get_team_num)();
}

int omp_get_num_teams(void)
{
    return team.count > 0 ? (int)team.count : OF_LIBOMP(omp_get_num_teams)();
}

int omp_get_thread_limit(void)
{
    return team.thread_limit > 0 ? team.thread_limit : OF_LIBOMP(omp_get_thread_limit)();
}

int omp_get_level(void)
{
    return OF_LIBOMP(omp_get_level)() - team.outer_levels;
}

int omp_get_active_level(void)
{
    return OF_LIBOMP(omp_get_active_level)() - team.outer_active;
}

int omp_in_parallel(void)
{
    return omp_get_active_level() > 0;
}

int omp_get_ancestor_thread_num(int level)
{
    return level < 0 ? -1 : OF_LIBOMP(omp_get_ancestor_thread_num)(level + team.outer_levels);
}

int omp_get_team_size(int level)
{
    return level < 0 ? -1 : OF_LIBOMP(omp_get_team_size)(level + team.outer_levels);
}
