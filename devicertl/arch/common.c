/* What clang's header gives for both vendors. */
#include <gpuintrin.h>

#include "arch/arch.h"

uint32_t oa_thread_index(void)
{
    return __gpu_thread_id_x();
}

uint32_t oa_block_size(void)
{
    return __gpu_num_threads_x();
}

uint32_t oa_block_index(void)
{
    return __gpu_block_id_x();
}

uint32_t oa_block_count(void)
{
    return __gpu_num_blocks_x();
}

uint32_t oa_lane_index(void)
{
    return __gpu_lane_id();
}

oa_lanes oa_active_lanes(void)
{
    return __gpu_lane_mask();
}

oa_lanes oa_ballot(oa_lanes lanes, bool vote)
{
    return __gpu_ballot(lanes, vote);
}

void oa_trap(void)
{
    __builtin_trap();
}

bool oa_is_private(void *address)
{
    return __gpu_is_ptr_private(address);
}

uint64_t oa_clock(void)
{
    return __builtin_readsteadycounter();
}
