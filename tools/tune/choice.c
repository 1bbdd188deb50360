#include "choice.h"

#include <stdlib.h>

#include "../report/values.h"
#include "allocator/plan_table.h"

/* Rules for the rest come on top of these. */
enum { MOST_RULES_FOR_A_TIER = OA_PLAN_RULES / 4 };

bool is_lasting(const struct candidate *candidate)
{
    double allocated = 0;
    EACH (member, candidate->members)
        allocated +=
            (double)count_of(member, "allocations") * (double)count_of(member, "largest_bytes");
    return allocated <= 4 * (double)candidate->size;
}

/* ---- Fast memory ---- */

/* The accesses for each byte of room. A scratch array leaves its room to others for part of the
 * time, and SHARING says how far that counts, from 0 to 1. */
static double density_of(const struct candidate *candidate, size_t phase_count, double sharing)
{
    double mean = 0;
    for (size_t i = 0; i < phase_count; i++)
        mean += (double)candidate->live[i] / (double)phase_count;
    return (double)candidate->accesses / (sharing * mean + (1 - sharing) * (double)candidate->size);
}

struct order {
    size_t phase_count;
    double sharing;
};

/* Of two that are equally cold, the smaller comes first. */
static int by_density(const void *first, const void *second, void *context)
{
    const struct order *order = context;
    const struct candidate *a = first, *b = second;
    double left = density_of(a, order->phase_count, order->sharing),
           right = density_of(b, order->phase_count, order->sharing);
    return left != right ? (left < right) - (left > right)
                         : (a->size > b->size) - (a->size < b->size);
}

/* How much of a candidate fits in every phase, of the room that is LEFT in each. */
static double share_that_fits(const struct candidate *candidate, const double *left,
                              size_t phase_count)
{
    double share = 1;
    for (size_t i = 0; i < phase_count; i++)
        if (candidate->live[i] > 0 && left[i] < share * (double)candidate->live[i])
            share = left[i] / (double)candidate->live[i];
    /* Only a lasting array is split, and a sliver is not worth a rule. */
    return share >= 1 || (is_lasting(candidate) && share * (double)candidate->size >= OA_MIB &&
                          share > 0.02)
               ? share
               : 0;
}

static void place(struct candidate *candidate, enum tier tier, double share, double *left,
                  size_t phase_count)
{
    candidate->tier = tier;
    candidate->share = share;
    candidate->has_rule = true;
    for (size_t i = 0; i < phase_count; i++)
        left[i] -= share * (double)candidate->live[i];
}

static void find_room(double *left, const struct candidates *candidates,
                      const struct target *target, enum tier tier)
{
    for (size_t i = 0; i < PHASES; i++)
        left[i] = (double)target->room[tier] - (double)candidates->taken[tier][i];
}

int64_t accesses_served_fast(const struct candidates *candidates)
{
    double served = 0;
    for (const struct candidate *each = candidates->all; each < candidates->all + candidates->count;
         each++)
        served += each->tier == FAST ? each->share * (double)each->accesses : 0;
    return (int64_t)served;
}

static int64_t fill_fast_memory(struct candidates *candidates, const struct target *target,
                                double sharing)
{
    size_t phase_count = candidates->phase_count, rules = 0;
    qsort_r(candidates->all, candidates->count, sizeof *candidates->all, by_density,
            &(struct order){phase_count, sharing});
    double left[PHASES];
    find_room(left, candidates, target, FAST);
    for (struct candidate *each = candidates->all; each < candidates->all + candidates->count;
         each++) {
        double share = each->accesses > 0 ? share_that_fits(each, left, phase_count) : 0;
        each->tier = ORDINARY;
        each->has_rule = false;
        if (share > 0 && rules++ < MOST_RULES_FOR_A_TIER)
            place(each, FAST, share, left, phase_count);
    }
    return accesses_served_fast(candidates);
}

/* ---- When the ordinary memory is short ---- */

static bool eases_shortage(const struct candidate *candidate, const double *left,
                           size_t phase_count)
{
    for (size_t i = 0; i < phase_count; i++)
        if (left[i] < 0 && candidate->live[i] > 0)
            return true;
    return false;
}

static void send_off_cold_data(struct candidates *candidates, const struct target *target)
{
    size_t phase_count = candidates->phase_count, rules = 0;
    double ordinary[PHASES], large[PHASES];
    find_room(ordinary, candidates, target, ORDINARY);
    find_room(large, candidates, target, LARGE);
    struct candidate *first = candidates->all, *end = first + candidates->count;
    for (const struct candidate *each = first; each < end; each++)
        for (size_t i = 0; i < phase_count; i++)
            ordinary[i] -= (1 - (each->tier == FAST ? each->share : 0)) * (double)each->live[i];
    for (struct candidate *each = end; each-- > first;) {
        if (each->tier == FAST || !eases_shortage(each, ordinary, phase_count))
            continue;
        double share = share_that_fits(each, large, phase_count);
        if (share == 0 || rules++ >= MOST_RULES_FOR_A_TIER)
            continue;
        place(each, LARGE, share, large, phase_count);
        for (size_t i = 0; i < phase_count; i++)
            ordinary[i] += share * (double)each->live[i];
    }
}

/* ---- Several sockets ---- */

/* On a machine with one socket nothing shows who has filled an array. But to spread it as its
 * threads use it is right whoever has. */
static const char *partition_for(const struct candidate *candidate)
{
    json_t *members = candidate->members;
    int64_t largest = 0, remote = total_of(members, "remote_accesses");
    EACH (member, members)
        largest = larger(
            largest, count_of(member, list_of(member, "stack") ? "largest_bytes" : "size_bytes"));
    bool is_near_already = total_of(members, "local_accesses") > 3 * remote && remote > 0;
    if (largest < (int64_t)OA_MIB || !is_lasting(candidate) || is_near_already)
        return NULL;
    return total_of(members, "divided_accesses") > candidate->accesses / 2  ? "blocked"
           : total_of(members, "shared_accesses") > candidate->accesses / 2 ? "interleaved"
                                                                            : NULL;
}

void choose_places(struct candidates *candidates, const struct target *target)
{
    /* No one order is best for every program, so a few are tried. */
    static const double sharings[] = {0, 0.5, 0.8, 1};
    double best = 0;
    int64_t most = -1;
    for (size_t i = 0; i < OA_COUNT(sharings); i++) {
        int64_t served = fill_fast_memory(candidates, target, sharings[i]);
        best = served > most ? sharings[i] : best;
        most = larger(most, served);
    }
    fill_fast_memory(candidates, target, best);
    send_off_cold_data(candidates, target);
    struct candidate *first = candidates->all, *end = first + candidates->count;
    size_t rules = 0;
    for (struct candidate *each = first; target->has_sockets && each < end; each++) {
        each->partition =
            each->has_rule || rules < MOST_RULES_FOR_A_TIER ? partition_for(each) : NULL;
        rules += each->partition && !each->has_rule;
        each->has_rule |= each->partition != NULL;
    }
    rules = 0;
    for (struct candidate *each = first; each < end; each++)
        for (const struct candidate *taker = first; taker < end && !each->has_rule; taker++)
            if (taker->has_rule && (taker->tier != ORDINARY || taker->partition) &&
                would_take(taker, each))
                each->has_rule = rules++ < MOST_RULES_FOR_A_TIER;
}
