/* NVIDIA, from Volta on: the lanes of a warp make progress independently. */
#include "arch/arch.h"

enum { WARP_SIZE = 32, BLOCK_BARRIER = 0, WORKERS_BARRIER = 1 };

uint32_t oa_warp_size(void)
{
    return WARP_SIZE;
}

bool oa_lanes_move_in_lockstep(void)
{
    return false;
}

uint32_t oa_shuffle(oa_lanes lanes, uint32_t from_lane, uint32_t value)
{
    return __nvvm_shfl_sync_idx_i32((uint32_t)lanes, value, from_lane, WARP_SIZE - 1);
}

void oa_sync_lanes(oa_lanes lanes)
{
    __nvvm_bar_warp_sync((uint32_t)lanes);
}

/* Not __syncthreads, which needs all lanes of a warp at one instruction. */
void oa_sync_block(void)
{
    __nvvm_barrier_sync(BLOCK_BARRIER);
}

bool oa_sync_first_threads(uint32_t count)
{
    if (count % WARP_SIZE != 0)
        return false;
    __nvvm_barrier_sync_cnt(WORKERS_BARRIER, count);
    return true;
}

void oa_sleep(void)
{
    __asm__ volatile("nanosleep.u32 100;" ::: "memory");
}

/* clang 22 gives each fence of C the scope of the whole system here, which is far slower. */
OA_INLINE void oa_fence(enum oa_order order, enum oa_fence_scope scope)
{
    if (order == OA_RELAXED)
        return;
    if (scope == OA_TEAM)
        __nvvm_membar_cta();
    else if (scope == OA_DEVICE)
        __nvvm_membar_gl();
    else
        __nvvm_membar_sys();
}

uint64_t oa_clock_rate(uint64_t reported)
{
    (void)reported;
    return 1000000000;
}
