/* A dynamic or guided loop is the team's. A thread leaves it only when all its pieces are taken, so
 * the first to reach the next loop may replace it at once: those that come late find a later loop's
 * number, and know that theirs has nothing left. Threads may be any number of loops apart.
 *
 * A static loop is each thread's own, since a late thread must still get its pieces. So is any loop
 * of a region with one thread.
 *
 * No thread ever waits inside `ordered`, where lockstep would stop the one that it waits for.
 * Instead one piece runs at a time, and a thread whose turn has not come gets an empty piece. */
#include "work/dispatch.h"

#include "base/warp.h"
#include "team/threads.h"

/* ---- The team's loop ---- */

enum { MOST_THREADS = 1024, NUMBER_SHIFT = 32, MOST_UNITS = 1 << 29 };

#define TAKEN UINT64_C(0x3fffffff)
#define STARTED UINT64_C(0x40000000)
#define BUSY UINT64_C(0x80000000)

/* The loop's number in its region, and below it the units that are taken. It is zero before the
 * region's first loop, and BUSY while a thread fills in the rest. */
static OA_TEAM_SHARED oa_word progress;

static volatile OA_TEAM_SHARED struct team_loop {
    uint64_t first, count;
    uint64_t unit;  /* iterations; a piece is a whole number of these */
    uint32_t units; /* that any thread may take */
    bool is_guided;
    bool keeps_last; /* one more unit waits for the block's first thread: see loops.h */
} team_loop;

/* The number of the latest loop that each thread has entered. */
static volatile OA_TEAM_SHARED uint32_t entered[MOST_THREADS];

/* The pieces of the region's ordered static loops that have been run. */
static OA_TEAM_SHARED oa_word turn;

void oa_dispatch_reset(void)
{
    progress = 0;
    turn = 0;
}

static uint64_t settled_progress(void)
{
    uint64_t seen;
    /* Acquire, with the release in start_for_team: the loop is filled in. */
    while ((seen = oa_load((oa_word *)&progress, OA_ACQUIRE, OA_TEAM)) & BUSY)
        oa_sleep();
    return seen;
}

static void fill_in(bool is_guided, uint64_t first, uint64_t count, uint64_t chunk)
{
    uint64_t unit = chunk, units = count > 0 ? (count - 1) / chunk + 1 : 0;
    for (; units > MOST_UNITS; unit *= 2)
        units = units / 2 + units % 2;
    bool keeps_last = count > 0 && oa_is_final_chunk(first + count);
    team_loop.first = first;
    team_loop.count = count;
    team_loop.unit = unit;
    team_loop.units = units - keeps_last;
    team_loop.is_guided = is_guided;
    team_loop.keeps_last = keeps_last;
}

static void start_for_team(bool is_guided, uint64_t first, uint64_t count, uint64_t chunk)
{
    oa_await_earlier_chunks(first + count);
    oa_lanes lanes = oa_active_lanes();
    uint64_t seen = settled_progress();
    uint32_t before = seen == 0 ? 0 : entered[oa_thread_index()];
    uint64_t fresh = (uint64_t)(before + 1) << NUMBER_SHIFT | STARTED;
    /* Acquire, with the release in take_units: whoever took a piece has read the old loop. */
    if (seen >> NUMBER_SHIFT == before &&
        oa_compare_swap((oa_word *)&progress, seen, fresh | BUSY, OA_ACQUIRE, OA_TEAM) == seen) {
        for (uint32_t i = 0; seen == 0 && i < oa_team_size(); i++)
            entered[i] = 0;
        fill_in(is_guided, first, count, chunk);
        oa_store((oa_word *)&progress, fresh, OA_RELEASE, OA_TEAM);
    }
    /* In lockstep no lane may wait until the one that fills in is done. */
    oa_sync_lanes(lanes);
    settled_progress();
    entered[oa_thread_index()] = before + 1;
}

/* Takes a piece for each of TAKERS lanes, if loop NUMBER has any. Gives the first unit in the low
 * half, and the units of a piece in the high half. */
static uint64_t take_units(uint32_t number, uint32_t units, bool is_guided, uint32_t takers)
{
    /* Relaxed: the swap confirms it. */
    for (uint64_t seen = oa_load((oa_word *)&progress, OA_RELAXED, OA_TEAM), old;; seen = old) {
        uint32_t taken = seen & TAKEN;
        if (seen >> NUMBER_SHIFT != number || taken >= units)
            return 0;
        uint64_t size = is_guided ? oa_greater((units - taken) / (2 * oa_team_size()), 1) : 1;
        uint64_t wanted = oa_lesser(size * takers, units - taken);
        old = oa_compare_swap((oa_word *)&progress, seen, seen + wanted, OA_RELEASE, OA_TEAM);
        if (old == seen)
            return size << 32 | taken;
    }
}

static bool next_of_team(struct oa_share *piece)
{
    uint32_t number = entered[oa_thread_index()];
    oa_lanes lanes = oa_lanes_like(oa_active_lanes(), number);
    /* These may be a later loop's already, but then no unit is taken. */
    uint64_t first = team_loop.first, count = team_loop.count, unit = team_loop.unit, taken = 0;
    uint32_t units = team_loop.units;
    oa_sync_lanes(lanes);
    if (oa_leads(lanes))
        taken = take_units(number, units, team_loop.is_guided, oa_count_bits(lanes));
    taken = oa_shuffle_word(lanes, oa_first_bit(lanes), taken);

    uint64_t size = taken >> 32, start = (uint32_t)taken + size * oa_rank_in(lanes);
    if (size > 0 && start < units) {
        size = oa_lesser(size, units - start);
    } else if (oa_thread_index() == 0 && team_loop.keeps_last) {
        team_loop.keeps_last = false;
        start = units;
        size = 1;
    } else {
        return false;
    }
    uint64_t left = count - start * unit, length;
    if (__builtin_mul_overflow(size, unit, &length) || length > left)
        length = left;
    *piece = (struct oa_share){first + start * unit, length, 0, length == left};
    return true;
}

/* ---- A thread's own loop ---- */

/* For serial code, and for an outermost region of one thread. */
static OA_TEAM_SHARED struct oa_loop lone_loops[2];

static volatile struct oa_loop *lone_loop(void)
{
    uint32_t level = oa_level();
    return level > 1 ? &oa_thread_if_any()->context.loop : (struct oa_loop *)&lone_loops[level];
}

static void start_own(volatile struct oa_loop *loop, struct oa_place place, bool is_ordered,
                      uint64_t first, uint64_t count, uint64_t chunk)
{
    loop->first = first;
    loop->count = count;
    loop->chunk = chunk;
    loop->next = place.number;
    loop->is_running = true;
    loop->is_ordered = is_ordered;
    loop->has_the_turn = false;
}

static bool next_of_own(volatile struct oa_loop *loop, uint32_t threads, struct oa_share *piece)
{
    uint64_t count = loop->count, chunk = loop->chunk, index = loop->next;
    uint64_t pieces =
        count == 0 || chunk == 0 ? oa_lesser(threads, count) : (count - 1) / chunk + 1;
    uint64_t *earlier_turns = loop->is_ordered ? &oa_thread_if_any()->context.earlier_turns : NULL;
    /* Release, with the acquire below: each piece sees what those before it wrote. */
    if (loop->has_the_turn)
        oa_add((oa_word *)&turn, 1, OA_RELEASE, OA_TEAM);
    loop->has_the_turn = false;
    if (index >= pieces) {
        if (earlier_turns)
            *earlier_turns += pieces;
        return loop->is_running = false;
    }
    if (earlier_turns && oa_load((oa_word *)&turn, OA_ACQUIRE, OA_TEAM) != *earlier_turns + index) {
        *piece = (struct oa_share){0};
        return true;
    }
    loop->has_the_turn = loop->is_ordered;
    loop->next = index + oa_lesser(threads, pieces - index);
    *piece = chunk == 0 ? oa_share_of((struct oa_place){index, threads}, count, 0)
                        : (struct oa_share){.start = index * chunk,
                                            .length = oa_lesser(chunk, count - index * chunk)};
    piece->has_last = index == pieces - 1;
    piece->start += loop->first;
    return true;
}

/* ---- Either ---- */

/* Always inlined, so that only a kernel with a static or unknown schedule needs the global pool. */
OA_INLINE void oa_dispatch_start(enum oa_schedule schedule, bool is_ordered, uint64_t first,
                                 uint64_t count, uint64_t chunk)
{
    struct oa_place place = oa_place();
    if (place.threads == 1)
        start_own(lone_loop(), place, false, first, count, 0);
    else if (oa_is_in_doacross() || (is_ordered && schedule != OA_STATIC))
        start_for_team(false, first, count, oa_greater(count, 1));
    else if (schedule != OA_STATIC)
        start_for_team(schedule == OA_GUIDED, first, count, oa_greater(chunk, 1));
    else
        start_own(&oa_thread_state()->context.loop,
                  count > 0 ? oa_place_in_loop(first, count, chunk) : place, is_ordered, first,
                  count, chunk);
}

bool oa_dispatch_next(struct oa_share *piece)
{
    uint32_t threads = oa_place().threads;
    struct oa_thread_state *thread = oa_thread_if_any();
    if (threads > 1 && !(thread && thread->context.loop.is_running))
        return next_of_team(piece);
    return next_of_own(threads > 1 ? &thread->context.loop : lone_loop(), threads, piece);
}

bool oa_dispatch_can_order(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    /* Relaxed: the caller has seen the loop start. */
    return oa_place().threads == 1 || (thread && thread->context.loop.is_running) ||
           oa_load((oa_word *)&progress, OA_RELAXED, OA_TEAM) != 0;
}
