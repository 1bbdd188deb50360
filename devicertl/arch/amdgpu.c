/* AMD: the lanes of a wavefront share one program counter. */
#include <gpuintrin.h>

#include "arch/arch.h"

/* The runtime is built for no particular version of code object, and its code asks this. Versions
 * 5 and 6 keep the sizes of a launch in the same place. */
__attribute__((weak)) const OA_CONSTANT int __oclc_ABI_version = 500;

/* What ROCm's library of mathematics asks: IEEE's results, on a GPU with fast fused multiply-add.
 */
__attribute__((weak)) const OA_CONSTANT int __oclc_ISA_version = 9000;
__attribute__((weak)) const OA_CONSTANT bool __oclc_correctly_rounded_sqrt32 = true;
__attribute__((weak)) const OA_CONSTANT bool __oclc_daz_opt = false;
__attribute__((weak)) const OA_CONSTANT bool __oclc_finite_only_opt = false;
__attribute__((weak)) const OA_CONSTANT bool __oclc_unsafe_math_opt = false;

uint32_t oa_warp_size(void)
{
    return __gpu_num_lanes();
}

bool oa_lanes_move_in_lockstep(void)
{
    return true;
}

uint32_t oa_shuffle(oa_lanes lanes, uint32_t from_lane, uint32_t value)
{
    (void)lanes;
    return __builtin_amdgcn_ds_bpermute(from_lane * sizeof value, value);
}

/* Neither of the two barriers orders memory by itself: a release before it publishes what this
 * thread wrote, and an acquire after it lets it see what the others did. */
void oa_sync_lanes(oa_lanes lanes)
{
    (void)lanes;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

void oa_sync_block(void)
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

bool oa_sync_first_threads(uint32_t count)
{
    (void)count;
    return false;
}

void oa_sleep(void)
{
    __builtin_amdgcn_s_sleep(2);
}

#define FENCE(order, scope)                                                                        \
    ((scope) == OA_TEAM     ? __builtin_amdgcn_fence(order, "workgroup")                           \
     : (scope) == OA_DEVICE ? __builtin_amdgcn_fence(order, "agent")                               \
                            : __builtin_amdgcn_fence(order, ""))

OA_INLINE void oa_fence(enum oa_order order, enum oa_fence_scope scope)
{
    if (order == OA_ACQUIRE)
        FENCE(__ATOMIC_ACQUIRE, scope);
    else if (order == OA_RELEASE)
        FENCE(__ATOMIC_RELEASE, scope);
    else if (order == OA_ACQUIRE_RELEASE)
        FENCE(__ATOMIC_SEQ_CST, scope);
}

void oa_share_registers(void)
{
}

uint64_t oa_clock_rate(uint64_t reported)
{
    enum { USUAL_RATE = 100000000 };
    return reported ? reported : USUAL_RATE;
}
