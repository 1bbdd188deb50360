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

uint32_t oa_grid_thread(int dimension)
{
    return __gpu_thread_id(dimension);
}

uint32_t oa_grid_threads(int dimension)
{
    return __gpu_num_threads(dimension);
}

uint32_t oa_grid_block(int dimension)
{
    return __gpu_block_id(dimension);
}

uint32_t oa_grid_blocks(int dimension)
{
    return __gpu_num_blocks(dimension);
}

uint32_t oa_lane_index(void)
{
    return __gpu_lane_id();
}

/* OpenMPOpt may let all threads run a kernel's serial code, with a barrier after each store in the
 * functions that it calls. That breaks code in which lanes take different ways, which all starts
 * here. So this is an entry point that the optimiser knows to rule that out, and has no region in
 * it. The optimiser inlines it once it has seen it. */
OA_OUTLINE uint64_t oa_active_lanes(void)
{
    OA_KEEP_THE_CALL();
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
