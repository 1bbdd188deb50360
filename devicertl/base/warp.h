/* Work that the lanes of a warp do together. All of LANES make each call, and the loops inside end
 * for all at once, so that the lanes are still together afterwards. */
#ifndef OA_DEVICERTL_BASE_WARP_H
#define OA_DEVICERTL_BASE_WARP_H

#include "arch/arch.h"
#include "base/numbers.h"

static inline bool oa_leads(oa_lanes lanes)
{
    return oa_lane_index() == oa_first_bit(lanes);
}

/* How many of LANES are below the caller. */
static inline uint32_t oa_rank_in(oa_lanes lanes)
{
    return oa_count_bits(lanes & oa_low_bits(oa_lane_index()));
}

/* No two warps of a launch have the same. */
uint32_t oa_warp_number(void);

uint64_t oa_shuffle_word(oa_lanes lanes, uint32_t from_lane, uint64_t value);

/* Those that give the same key as the caller. */
oa_lanes oa_lanes_like(oa_lanes lanes, uint64_t key);

/* The sum over all, and in *BELOW over those below the caller. */
uint64_t oa_sum_lanes(oa_lanes lanes, uint32_t value, uint64_t *below);

#endif
