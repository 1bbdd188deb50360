/* A held lock has its holder's warp and lane, and a depth.
 *
 * In lockstep no lane leaves a call until all have, so a lane that has its lock keeps it while its
 * neighbours wait for theirs. Two things follow. The lanes take their locks in the order of the
 * addresses, or two wavefronts could each get what the other needs. And a wait is hopeless if the
 * holder is in the same wavefront, or in one that waits for this one: then the kernel stops.
 * tests/device/models/lock.pml checks this. */
#include "sync/lock.h"

#include "base/message.h"
#include "base/warp.h"

enum { DEPTH_BITS = 26, LANE_BITS = 6, WARP_SHIFT = DEPTH_BITS + LANE_BITS };
enum { WAITS = 1024, LONGEST_CYCLE = 64, TRIES_PER_SEARCH = 64, SIGHTINGS = 256 };

/* Which warp waits for which, in the high and the low half. Warps that share an element write it
 * in turn. It is only a hint until a cycle has been seen many times, so its orders are relaxed. */
static oa_word waits[WAITS];

static uint64_t held_once(void)
{
    return (uint64_t)oa_warp_number() << WARP_SHIFT | (uint64_t)oa_lane_index() << DEPTH_BITS | 1;
}

/* Zero if the caller has it now, and otherwise what it holds. */
static uint64_t attempt(oa_word *lock)
{
    /* Acquire, with the release in oa_lock_release: the holder sees all that the last one wrote.
     * The scope is the device, since that may have been a thread of any team. */
    return oa_compare_swap(lock, 0, held_once(), OA_ACQUIRE, OA_DEVICE);
}

bool oa_lock_try(oa_word *lock)
{
    return attempt(lock) == 0;
}

void oa_lock_release(oa_word *lock)
{
    oa_store(lock, 0, OA_RELEASE, OA_DEVICE);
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
static OA_OUTLINE void wait_in_lockstep(oa_word *lock, bool is_critical)
{
    uint32_t own = oa_warp_number(), sightings = 0;
    uint64_t held, earlier = 0;
    for (uint32_t tries = 1; (held = attempt(lock)) != 0; tries++, earlier = held) {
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

static void wait_alone(oa_word *lock)
{
    while (!oa_lock_try(lock))
        oa_sleep();
}

static uint32_t lane_with_lowest(oa_lanes lanes, oa_lanes among, uint64_t address)
{
    uint32_t lane = oa_first_bit(among);
    for (oa_lanes lower;
         (lower = oa_ballot(lanes, address < oa_shuffle_word(lanes, lane, address)) & among);)
        lane = oa_first_bit(lower);
    return lane;
}

static OA_OUTLINE void take_in_lockstep(oa_word *lock)
{
    oa_lanes lanes = oa_active_lanes();
    bool has_it = oa_lock_try(lock);
    if (!oa_ballot(lanes, !has_it))
        return;
    if (has_it)
        oa_lock_release(lock);
    for (oa_lanes rest = lanes; rest;) {
        uint32_t lane = lane_with_lowest(lanes, rest, (uintptr_t)lock);
        if (lane == oa_lane_index())
            wait_in_lockstep(lock, false);
        oa_sync_lanes(lanes);
        rest &= ~oa_bit(lane);
    }
}

void oa_lock_take(oa_word *lock)
{
    if (oa_lanes_move_in_lockstep())
        take_in_lockstep(lock);
    else
        wait_alone(lock);
}

/* Zero unless the caller holds it. Relaxed, here and below: only the holder changes a held lock. */
static uint32_t own_depth(oa_word *lock)
{
    uint64_t held = oa_load(lock, OA_RELAXED, OA_DEVICE);
    return held >> DEPTH_BITS == held_once() >> DEPTH_BITS ? held & oa_low_bits(DEPTH_BITS) : 0;
}

static uint32_t set_depth(oa_word *lock, uint32_t depth)
{
    oa_store(lock, held_once() - 1 + depth, OA_RELAXED, OA_DEVICE);
    return depth;
}

uint32_t oa_nest_lock_try(oa_word *lock)
{
    uint32_t depth = own_depth(lock);
    return depth > 0 ? set_depth(lock, depth + 1) : oa_lock_try(lock);
}

void oa_nest_lock_take(oa_word *lock)
{
    uint32_t depth = own_depth(lock);
    if (depth > 0)
        set_depth(lock, depth + 1);
    else
        oa_lock_take(lock);
}

void oa_nest_lock_release(oa_word *lock)
{
    uint32_t depth = own_depth(lock);
    if (depth > 1)
        set_depth(lock, depth - 1);
    else
        oa_lock_release(lock);
}

/* In lockstep the lowest active lane holds the lock for its wavefront. */
void oa_critical_enter(oa_word *lock)
{
    if (!oa_lanes_move_in_lockstep())
        wait_alone(lock);
    else if (oa_leads(oa_active_lanes()))
        wait_in_lockstep(lock, true);
}

void oa_critical_leave(oa_word *lock)
{
    if (!oa_lanes_move_in_lockstep() || oa_leads(oa_active_lanes()))
        oa_lock_release(lock);
}
