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
    return __nvvm_shfl_sync_idx_i32(lanes, value, from_lane, WARP_SIZE - 1);
}

void oa_sync_lanes(oa_lanes lanes)
{
    __nvvm_bar_warp_sync(lanes);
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

/* The builtin wants a processor to be named, and assembly would look like a call of unknown code.
 */
void oa_nanosleep(uint32_t nanoseconds) __asm__("llvm.nvvm.nanosleep");

void oa_sleep(void)
{
    oa_nanosleep(100);
}

/* In nvptx_ir.ll. */
void oa_acquire_team(void), oa_release_team(void), oa_acquire_device(void), oa_release_device(void);
void __ompalloc_device_opaque(void);

OA_INLINE void oa_fence(enum oa_order order, enum oa_fence_scope scope)
{
    if (order == OA_RELAXED)
        return;
    if (order == OA_ACQUIRE_RELEASE)
        scope == OA_TEAM     ? __nvvm_membar_cta()
        : scope == OA_DEVICE ? __nvvm_membar_gl()
                             : __nvvm_membar_sys();
    else if (order == OA_ACQUIRE)
        scope == OA_TEAM     ? oa_acquire_team()
        : scope == OA_DEVICE ? oa_acquire_device()
                             : __atomic_thread_fence(__ATOMIC_ACQUIRE);
    else
        scope == OA_TEAM     ? oa_release_team()
        : scope == OA_DEVICE ? oa_release_device()
                             : __atomic_thread_fence(__ATOMIC_RELEASE);
}

void oa_share_registers(void)
{
    __ompalloc_device_opaque();
}

uint64_t oa_clock_rate(uint64_t reported)
{
    (void)reported;
    return 1000000000;
}
