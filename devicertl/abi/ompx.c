/* <ompx.h>: the grid, barriers and shuffles of an ompx_bare kernel, which has no team's state. */
#include "abi/compiler.h"
#include "base/warp.h"

int ompx_thread_id(int dimension)
{
    return oa_grid_thread(dimension);
}

int ompx_block_dim(int dimension)
{
    return oa_grid_threads(dimension);
}

int ompx_block_id(int dimension)
{
    return oa_grid_block(dimension);
}

int ompx_grid_dim(int dimension)
{
    return oa_grid_blocks(dimension);
}

/* The barrier orders the block's memory, which serves all orders, and lanes may reach it apart. */
void ompx_sync_block(OA_UNUSED int order)
{
    oa_sync_block();
}

void ompx_sync_block_acq_rel(void)
{
    oa_sync_block();
}

void ompx_sync_block_divergent(OA_UNUSED int order)
{
    oa_sync_block();
}

uint64_t ompx_ballot_sync(uint64_t lanes, int vote)
{
    return oa_ballot(lanes, vote != 0) & lanes;
}

/* As in CUDA, a lane whose source lies past its group of WIDTH lanes reads itself. */
static uint32_t lane_below(unsigned distance, int width)
{
    uint32_t own = oa_lane_index(), left = width - (own & (width - 1));
    return distance < left ? own + distance : own;
}

int ompx_shfl_down_sync_i(uint64_t lanes, int value, unsigned distance, int width)
{
    return oa_shuffle(lanes, lane_below(distance, width), value);
}

long ompx_shfl_down_sync_l(uint64_t lanes, long value, unsigned distance, int width)
{
    return oa_shuffle_word(lanes, lane_below(distance, width), value);
}

float ompx_shfl_down_sync_f(uint64_t lanes, float value, unsigned distance, int width)
{
    int bits = ompx_shfl_down_sync_i(lanes, __builtin_bit_cast(int, value), distance, width);
    return __builtin_bit_cast(float, bits);
}

double ompx_shfl_down_sync_d(uint64_t lanes, double value, unsigned distance, int width)
{
    long bits = ompx_shfl_down_sync_l(lanes, __builtin_bit_cast(long, value), distance, width);
    return __builtin_bit_cast(double, bits);
}
