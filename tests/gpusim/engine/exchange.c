/* Votes, matches and shuffles among the lanes of a warp. */
#include "gpu.h"

/* What a lane reads from one that takes no part: undefined on NVIDIA, and zero on AMD. */
static const uint64_t undefined = 0xa5a5a5a5a5a5a5a5;

static uint64_t read_lane(const struct warp *warp, lane_mask lanes, unsigned source, int argument,
                          uint64_t otherwise)
{
    return lanes >> source & 1 ? warp->lanes[source].arguments[argument] : otherwise;
}

static lane_mask lanes_with(const struct warp *warp, lane_mask lanes, int argument, uint64_t value)
{
    lane_mask found = 0;
    EACH_LANE (lane, warp, lanes)
        if (lane->arguments[argument] == value)
            found |= lane->bit;
    return found;
}

/* By the rules of PTX's shfl.sync. A source outside the lane's segment means the lane itself. */
static unsigned shuffle_source(const struct lane *lane)
{
    int own = __builtin_ctzll(lane->bit), distance = lane->arguments[2] & 31;
    int segment = lane->arguments[3] >> 8 & 31;
    int bound = (own & segment) | (lane->arguments[3] & 31 & ~segment);
    if (lane->operation == GPUSIM_SHUFFLE_UP)
        return own - distance >= bound ? own - distance : own;
    int source = lane->operation == GPUSIM_SHUFFLE_DOWN  ? own + distance
                 : lane->operation == GPUSIM_SHUFFLE_XOR ? own ^ distance
                                                         : (own & segment) | (distance & ~segment);
    return source <= bound ? source : own;
}

/* The result of an operation that gives all lanes the same. */
static uint64_t common_result(const struct warp *warp, lane_mask lanes)
{
    const struct lane *first = first_lane(warp, lanes);
    switch (first->operation) {
    case GPUSIM_ACTIVE_MASK:
        return lanes;
    case GPUSIM_ACTIVE_BALLOT:
        return lanes_with(warp, lanes, 0, true);
    case GPUSIM_FIRST_LANE:
        return first->arguments[0];
    case GPUSIM_READ_LANE:
        return read_lane(warp, lanes, first->arguments[1] % 64, 0, undefined);
    case GPUSIM_BALLOT:
        return lanes_with(warp, lanes, 1, true);
    case GPUSIM_ANY:
        return lanes_with(warp, lanes, 1, true) != 0;
    case GPUSIM_ALL:
        return lanes_with(warp, lanes, 1, true) == lanes;
    case GPUSIM_MATCH_ALL:
        return lanes_with(warp, lanes, 1, first->arguments[1]) == lanes ? lanes | 1ULL << 32 : 0;
    default:
        return 0;
    }
}

void exchange(struct warp *warp, lane_mask lanes)
{
    if (!lanes)
        return;
    uint64_t common = common_result(warp, lanes);
    EACH_LANE (lane, warp, lanes) {
        if (lane->operation == GPUSIM_PERMUTE)
            lane->result = read_lane(warp, lanes, lane->arguments[0] / 4 % 64, 1, 0);
        else if (lane->operation == GPUSIM_MATCH_ANY)
            lane->result = lanes_with(warp, lanes, 1, lane->arguments[1]);
        else if (lane->operation >= GPUSIM_SHUFFLE_INDEX)
            lane->result = read_lane(warp, lanes, shuffle_source(lane), 1, undefined);
        else
            lane->result = common;
    }
}
