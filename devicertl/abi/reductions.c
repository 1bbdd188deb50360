/* Reductions within a team and across teams. The compiler's functions do all that needs the types:
 * they get a list of the addresses of one thread's values. The functions that call them are always
 * inlined, so that those calls are direct. */
#include "abi/compiler.h"
#include "base/warp.h"
#include "team/place.h"

/* With EVEN_LANES_COMBINE, all lanes read the list OFFSET lanes up, and those that call themselves
 * even add it to their own. */
typedef void shuffle_function(void *list, int16_t lane, int16_t offset, int16_t method);
enum { EVEN_LANES_COMBINE = 2 };

/* Moves the list of each warp's first lane to the thread with that warp's number. It has barriers.
 */
typedef void gather_function(void *list, int32_t warps);

typedef void record_function(void *buffer, int32_t record, void *list);

/* The threads of the caller's warp that are in the region, or in serial code in the block. */
static uint32_t lanes_present(void)
{
    uint32_t size = oa_team_size(), threads = size > 0 ? size : oa_block_size();
    return oa_lesser(threads - (oa_thread_index() & -oa_warp_size()), oa_warp_size());
}

int32_t __kmpc_shuffle_int32(int32_t value, int16_t offset, OA_UNUSED int16_t width)
{
    uint32_t last = lanes_present() - 1;
    return oa_shuffle(UINT64_MAX >> (63 - last), oa_lesser(oa_lane_index() + offset, last), value);
}

int64_t __kmpc_shuffle_int64(int64_t value, int16_t offset, OA_UNUSED int16_t width)
{
    uint32_t last = lanes_present() - 1;
    return oa_shuffle_word(UINT64_MAX >> (63 - last), oa_lesser(oa_lane_index() + offset, last),
                           value);
}

/* Leaves the total of the first COUNT lanes in the first. All that are present call it. */
static inline OA_INLINE void fold_lanes(void *list, uint32_t count, shuffle_function *shuffle)
{
    while (count > 1) {
        uint32_t offset = (count + 1) / 2;
        bool has_partner = oa_lane_index() + offset < count;
        shuffle(list, !has_partner, offset, EVEN_LANES_COMBINE);
        count = offset;
    }
}

OA_INLINE int32_t __kmpc_nvptx_parallel_reduce_nowait_v2(OA_LOCATION, OA_UNUSED uint64_t size,
                                                         void *list, shuffle_function *shuffle,
                                                         gather_function *gather)
{
    struct oa_place place = oa_place();
    if (place.threads == 1)
        return true;
    fold_lanes(list, lanes_present(), shuffle);
    uint32_t warps = (place.threads + oa_warp_size() - 1) / oa_warp_size();
    if (warps > 1) {
        gather(list, warps);
        if (place.number < oa_warp_size())
            fold_lanes(list, warps, shuffle);
    }
    return place.number == 0;
}

void *__kmpc_reduction_get_fixed_buffer(void)
{
    return (void *)oa_launch_environment()->buffer;
}

/* Puts the team's value in the buffer, and tells whether it was the last to do so.
 *
 * With more teams than records, they share them in the order in which they get here. A team waits
 * only for those that got here before it, which are running. The launch's word counts the teams
 * that have come in its low half, and those that are done in its high half. */
static inline OA_INLINE bool hand_in(void *buffer, uint32_t records, void *list,
                                     record_function *store, record_function *add)
{
    oa_word *counts = (oa_word *)oa_launch_environment()->counters;
    uint32_t turn = oa_block_index();
    /* Relaxed: it only numbers the teams. */
    if (oa_block_count() > records)
        turn = (uint32_t)oa_add(counts, 1, OA_RELAXED, OA_DEVICE);
    if (turn < records) {
        store(buffer, turn, list);
    } else {
        /* Acquire, with the release below: the record has the earlier rounds' values. */
        while (oa_load(counts, OA_ACQUIRE, OA_DEVICE) >> 32 < turn - turn % records)
            oa_sleep();
        add(buffer, turn % records, list);
    }
    /* Release for this record, and acquire so that the last team sees all. */
    return oa_add(counts, oa_bit(32), OA_ACQUIRE_RELEASE, OA_DEVICE) >> 32 == oa_block_count() - 1;
}

OA_INLINE int32_t __kmpc_nvptx_teams_reduce_nowait_v2(
    OA_LOCATION, void *buffer, uint32_t records, OA_UNUSED uint64_t size, void *list,
    shuffle_function *shuffle, OA_UNUSED gather_function *gather, record_function *store,
    record_function *add_to_record, record_function *load, record_function *add_to_list)
{
    /* In a kernel that the optimiser has made SPMD, the threads may share one list, or be gone. */
    uint32_t helpers = oa_is_born_spmd() ? oa_lesser(oa_block_size(), oa_warp_size()) : 1;
    uint32_t lane = oa_thread_index() - oa_initial_thread();
    if (lane >= helpers)
        return false;
    if (oa_block_count() == 1)
        return lane == 0;
    bool is_last = lane == 0 && hand_in(buffer, records, list, store, add_to_record);
    if (helpers > 1) {
        /* Passes on what the first lane has acquired. */
        oa_sync_lanes(oa_low_bits(helpers));
        is_last = oa_shuffle(oa_low_bits(helpers), 0, is_last);
    }
    if (!is_last)
        return false;
    uint32_t used = oa_lesser(oa_block_count(), records);
    if (lane < used)
        load(buffer, lane, list);
    for (uint32_t record = lane + helpers; record < used; record += helpers)
        add_to_list(buffer, record, list);
    fold_lanes(list, oa_lesser(helpers, used), shuffle);
    return lane == 0;
}
