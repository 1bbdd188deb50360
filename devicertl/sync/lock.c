/* A held lock has its holder's warp and lane, and a nestable one also the task and a depth.
 *
 * In lockstep no lane leaves a call until all have, so a lane that has its lock keeps it while its
 * neighbours wait for theirs. Two things follow. The lanes take their locks in the order of the
 * addresses, or two wavefronts could each get what the other needs. And a wait is hopeless if the
 * holder is in the same wavefront, or in one that waits for this one: then the kernel stops.
 * tests/device/models/lock.pml checks this. */
#include "sync/lock.h"

#include "base/message.h"
#include "base/warp.h"
#include "team/place.h"

enum { TASK_SHIFT = 16, LANE_SHIFT = 26, WARP_SHIFT = 32 };
enum { DEEPEST = (1 << TASK_SHIFT) - 1, DEEPEST_TASK = (1 << (LANE_SHIFT - TASK_SHIFT)) - 1 };
enum { WAITS = 1024, LONGEST_CYCLE = 64, TRIES_PER_SEARCH = 64, SIGHTINGS = 256 };

/* Which warp waits for which, in the high and the low half. Warps that share an element write it
 * in turn. It is only a hint until a cycle has been seen many times, so its orders are relaxed. */
static oa_word waits[WAITS];

/* Kernels that run at the same time have the same block indexes. So a team draws numbers for its
 * warps when it first uses a lock. The first is in the low half, and the high half is then set. */
static OA_TEAM_SHARED oa_word first_warp;
static oa_word warps_drawn;

void oa_locks_start(void)
{
    first_warp = 0;
}

/* Relaxed throughout: the numbers guard nothing. */
static OA_OUTLINE uint64_t draw_warps(void)
{
    oa_share_registers();
    oa_lanes lanes = oa_active_lanes();
    if (oa_leads(lanes)) {
        uint32_t warps = (oa_block_size() + oa_warp_size() - 1) / oa_warp_size();
        uint32_t first = oa_add(&warps_drawn, warps, OA_RELAXED, OA_DEVICE);
        oa_compare_swap((oa_word *)&first_warp, 0, oa_bit(32) | first, OA_RELAXED, OA_TEAM);
    }
    oa_sync_lanes(lanes);
    return oa_load((oa_word *)&first_warp, OA_RELAXED, OA_TEAM);
}

/* What a simple lock holds while the calling thread has it. */
static uint64_t held_by_thread(void)
{
    uint64_t first = oa_load((oa_word *)&first_warp, OA_RELAXED, OA_TEAM);
    uint32_t warp = (first ? first : draw_warps()) + oa_thread_index() / oa_warp_size();
    return (uint64_t)warp << WARP_SHIFT | (uint64_t)oa_lane_index() << LANE_SHIFT | 1;
}

/* NVIDIA has no atomic operations on a thread's own stack, and no other thread can reach a lock
 * that lies there. */
static uint64_t read_lock(oa_word *lock)
{
    return oa_is_private(lock) ? *(volatile oa_word *)lock : oa_load(lock, OA_RELAXED, OA_DEVICE);
}

static inline OA_INLINE void write_lock(oa_word *lock, uint64_t value, enum oa_order order)
{
    if (oa_is_private(lock))
        *(volatile oa_word *)lock = value;
    else
        oa_store(lock, value, order, OA_DEVICE);
}

/* Zero if the caller has it now, as OWN, and otherwise what it holds. */
static uint64_t attempt(oa_word *lock, uint64_t own)
{
    /* Acquire, with the release in oa_lock_release: the holder sees all that the last one wrote.
     * The scope is the device, since that may have been a thread of any team. */
    if (!oa_is_private(lock))
        return oa_compare_swap(lock, 0, own, OA_ACQUIRE, OA_DEVICE);
    uint64_t held = read_lock(lock);
    write_lock(lock, held ? held : own, OA_RELAXED);
    return held;
}

void oa_lock_init(oa_word *lock)
{
    /* Relaxed: the program must order this before any use. */
    write_lock(lock, 0, OA_RELAXED);
}

bool oa_lock_try(oa_word *lock)
{
    return attempt(lock, held_by_thread()) == 0;
}

void oa_lock_release(oa_word *lock)
{
    write_lock(lock, 0, OA_RELEASE);
}

static _Noreturn void give_up(const char *format)
{
    oa_stop(format, oa_thread_index(), oa_block_index());
}

static bool is_waiting_for(uint32_t warp, uint32_t own)
{
    for (int i = 0; i < LONGEST_CYCLE; i++) {
        uint64_t wait = oa_load(&waits[warp % WAITS], OA_RELAXED, OA_DEVICE);
        if (wait == 0 || wait >> 32 != warp)
            return false;
        if ((warp = (uint32_t)wait) == own)
            return true;
    }
    return false;
}

/* One lane of a wavefront is here at a time. */
static OA_OUTLINE void wait_in_lockstep(oa_word *lock, uint64_t value, bool is_critical)
{
    uint32_t own = value >> WARP_SHIFT, sightings = 0;
    uint64_t held, earlier = 0;
    for (uint32_t tries = 1; (held = attempt(lock, value)) != 0; tries++, earlier = held) {
        uint32_t holder = held >> WARP_SHIFT;
        if (holder == own && !is_critical)
            give_up("thread %lu of team %lu waits for a lock that a thread of its own wavefront "
                    "holds. They move in lockstep, so it would wait for ever; use `critical`");
        sightings = held == earlier ? sightings : 0;
        if (holder != own && tries % TRIES_PER_SEARCH == 0) {
            oa_store(&waits[own % WAITS], (uint64_t)own << 32 | holder, OA_RELAXED, OA_DEVICE);
            if (is_waiting_for(holder, own) && ++sightings == SIGHTINGS)
                give_up("thread %lu of team %lu waits for a lock whose holder's wavefront waits "
                        "for its own. In lockstep they would wait for ever; use `critical`");
        }
        oa_sleep();
    }
    if (earlier)
        oa_store(&waits[own % WAITS], 0, OA_RELAXED, OA_DEVICE);
}

static void wait_alone(oa_word *lock, uint64_t own)
{
    for (uint64_t held; (held = attempt(lock, own)) != 0; oa_sleep())
        if (held >> LANE_SHIFT == own >> LANE_SHIFT)
            give_up("thread %lu of team %lu waits for a lock that it holds itself, perhaps in an "
                    "outer task, so it would wait for ever");
}

static uint32_t lane_with_lowest(oa_lanes lanes, oa_lanes among, uint64_t address)
{
    uint32_t lane = oa_first_bit(among);
    for (oa_lanes lower;
         (lower = oa_ballot(lanes, address < oa_shuffle_word(lanes, lane, address)) & among);)
        lane = oa_first_bit(lower);
    return lane;
}

static OA_OUTLINE void take_in_lockstep(oa_word *lock, uint64_t own)
{
    oa_lanes lanes = oa_active_lanes();
    bool has_it = attempt(lock, own) == 0;
    if (!oa_ballot(lanes, !has_it))
        return;
    if (has_it)
        oa_lock_release(lock);
    for (oa_lanes rest = lanes; rest;) {
        uint32_t lane = lane_with_lowest(lanes, rest, (uintptr_t)lock);
        if (lane == oa_lane_index())
            wait_in_lockstep(lock, own, false);
        oa_sync_lanes(lanes);
        rest &= ~oa_bit(lane);
    }
}

static void take(oa_word *lock, uint64_t own)
{
    if (oa_lanes_move_in_lockstep())
        take_in_lockstep(lock, own);
    else
        wait_alone(lock, own);
}

void oa_lock_take(oa_word *lock)
{
    take(lock, held_by_thread());
}

static uint64_t held_by_task(void)
{
    uint32_t task = oa_task_depth();
    if (task > DEEPEST_TASK)
        oa_stop("a task that uses a nestable lock lies %lu tasks deep, and the limit is %lu", task,
                DEEPEST_TASK);
    return held_by_thread() | (uint64_t)task << TASK_SHIFT;
}

/* The new depth, or zero unless the calling task holds the lock. Relaxed, here and below: only the
 * holder changes a held lock. */
static uint32_t take_again(oa_word *lock, uint64_t own)
{
    uint64_t held = read_lock(lock);
    if (held == 0 || held >> TASK_SHIFT != own >> TASK_SHIFT)
        return 0;
    if ((held & DEEPEST) == DEEPEST)
        oa_stop("a task has set a nestable lock more than %lu times", DEEPEST, 0);
    write_lock(lock, held + 1, OA_RELAXED);
    return (held & DEEPEST) + 1;
}

uint32_t oa_nest_lock_try(oa_word *lock)
{
    uint64_t own = held_by_task();
    uint32_t depth = take_again(lock, own);
    return depth > 0 ? depth : attempt(lock, own) == 0;
}

void oa_nest_lock_take(oa_word *lock)
{
    uint64_t own = held_by_task();
    if (take_again(lock, own) == 0)
        take(lock, own);
}

void oa_nest_lock_release(oa_word *lock)
{
    uint64_t held = read_lock(lock);
    if ((held & DEEPEST) > 1)
        write_lock(lock, held - 1, OA_RELAXED);
    else
        oa_lock_release(lock);
}

/* In lockstep the lowest active lane holds the lock for its wavefront. */
void oa_critical_enter(oa_word *lock)
{
    uint64_t own = held_by_thread();
    if (!oa_lanes_move_in_lockstep())
        wait_alone(lock, own);
    else if (oa_leads(oa_active_lanes()))
        wait_in_lockstep(lock, own, true);
}

void oa_critical_leave(oa_word *lock)
{
    if (!oa_lanes_move_in_lockstep() || oa_leads(oa_active_lanes()))
        oa_lock_release(lock);
}
