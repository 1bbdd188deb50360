#include "base/warp.h"

uint32_t oa_warp_number(void)
{
    uint32_t warps = (oa_block_size() + oa_warp_size() - 1) / oa_warp_size();
    return oa_block_index() * warps + oa_thread_index() / oa_warp_size();
}

uint64_t oa_shuffle_word(oa_lanes lanes, uint32_t from_lane, uint64_t value)
{
    uint64_t high = oa_shuffle(lanes, from_lane, (uint32_t)(value >> 32));
    return high << 32 | oa_shuffle(lanes, from_lane, (uint32_t)value);
}

oa_lanes oa_lanes_like(oa_lanes lanes, uint64_t key)
{
    oa_lanes own = 0;
    for (oa_lanes rest = lanes, group; rest; rest &= ~group) {
        bool is_like = key == oa_shuffle_word(lanes, oa_first_bit(rest), key);
        group = oa_ballot(lanes, is_like);
        own = is_like ? group : own;
    }
    return own;
}

uint64_t oa_sum_lanes(oa_lanes lanes, uint32_t value, uint64_t *below)
{
    uint64_t sum = 0;
    *below = 0;
    for (oa_lanes rest = lanes; rest; rest &= rest - 1) {
        *below = oa_leads(rest) ? sum : *below;
        sum += oa_shuffle(lanes, oa_first_bit(rest), value);
    }
    return sum;
}
