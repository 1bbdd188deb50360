/* Each is a variable of its own, so that a kernel has only those that it reads. */
#include "team/team.h"

#include "base/warp.h"

/* These get one constant for each kernel, and the optimiser drops the paths that it rules out. */
static OA_TEAM_SHARED uint8_t mode, may_nest;

/* Volatile, or OpenMPOpt takes what the main thread writes for constant in the workers. */
static volatile OA_TEAM_SHARED uint32_t size;
static volatile OA_TEAM_SHARED struct oa_controls controls;

/* Arrivals in the low half, and completed rounds in the high half. */
static OA_TEAM_SHARED oa_word barrier;

OA_INLINE void oa_team_start(const struct oa_kernel_environment *kernel)
{
    mode = kernel->mode;
    may_nest = kernel->may_nest;
    if (oa_thread_index() != 0)
        return;
    size = 0;
    barrier = 0;
    /* One by one, since a volatile struct would be copied through the stack. */
    controls.allocator = OA_DEFAULT_HANDLE;
    controls.threads = 0;
    controls.schedule = OA_STATIC;
    controls.chunk = 1;
    controls.default_device = 0;
    controls.task_depth = 0;
    controls.may_be_active = true;
    controls.is_dynamic = controls.is_explicit = controls.is_final = false;
}

bool oa_is_spmd(void)
{
    return mode & OA_MODE_SPMD;
}

OA_OUTLINE int8_t oa_spmd_answer(void)
{
    return (int8_t)(mode / OA_MODE_SPMD);
}

bool oa_is_born_spmd(void)
{
    return mode == OA_MODE_SPMD;
}

bool oa_may_nest(void)
{
    return may_nest;
}

uint32_t oa_initial_thread(void)
{
    return oa_is_spmd() ? 0 : (oa_block_size() - 1) & -oa_warp_size();
}

uint32_t oa_team_capacity(void)
{
    if (oa_is_spmd())
        return oa_block_size();
    return oa_block_size() > oa_warp_size() ? oa_block_size() - oa_warp_size() : 1;
}

uint32_t oa_team_size(void)
{
    return size;
}

void oa_set_team_size(uint32_t new_size)
{
    size = new_size;
}

volatile struct oa_controls *oa_team_controls(void)
{
    return (volatile struct oa_controls *)&controls;
}

/* One lane arrives and waits for those that are here with it. In lockstep those are all of the
 * wavefront's that belong to the region, since OpenMP has them meet at one barrier. */
static void count_arrivals(uint32_t count)
{
    oa_word *word = (oa_word *)&barrier;
    oa_lanes lanes = oa_active_lanes();
    oa_sync_lanes(lanes);
    if (oa_leads(lanes)) {
        /* Release, with the acquire below: each thread sees what all wrote before the barrier. */
        uint64_t old = oa_add(word, oa_count_bits(lanes), OA_RELEASE, OA_TEAM);
        /* Relaxed: as a read-modify-write it passes on the releases before it. */
        if ((uint32_t)old + oa_count_bits(lanes) == count)
            oa_add(word, oa_bit(32) - count, OA_RELAXED, OA_TEAM);
        while (oa_load(word, OA_ACQUIRE, OA_TEAM) >> 32 == old >> 32)
            oa_sleep();
    }
    oa_sync_lanes(lanes);
}

/* Threads that the region leaves out are waiting in the block's barrier meanwhile. */
void oa_team_barrier(uint32_t count)
{
    if (count == oa_block_size())
        oa_sync_block();
    else if (!oa_sync_first_threads(count))
        count_arrivals(count);
}
