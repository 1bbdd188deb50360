/* The start and end of a kernel, and the workers of a generic one. OpenMPOpt may write the workers'
 * loop into the kernel itself, so its steps are fixed, and it must find the functions for them. */
#include "abi/compiler.h"
#include "memory/team_pool.h"
#include "sync/lock.h"
#include "team/frames.h"
#include "team/place.h"
#include "team/threads.h"
#include "work/loops.h"
#include "work/task_reductions.h"

typedef void wrapper_function(uint16_t level, uint32_t thread);
typedef struct oa_launch_environment *launch_pointer;
typedef void *pointer;

enum { RUNS_THE_REGION = -1 };

static OA_TEAM_SHARED launch_pointer launch_environment;

/* From the main thread to its workers. No work means that the kernel is over. */
static volatile OA_TEAM_SHARED pointer work;
static volatile OA_TEAM_SHARED pointer work_arguments[OA_USUAL_ARGUMENTS];
static volatile OA_TEAM_SHARED pointer work_list; /* those, or a frame with more */

struct oa_launch_environment *oa_launch_environment(void)
{
    return launch_environment;
}

OA_KEPT uint32_t __kmpc_get_hardware_thread_id_in_block(void)
{
    return oa_thread_index();
}

OA_KEPT uint32_t __kmpc_get_hardware_num_threads_in_block(void)
{
    return oa_block_size();
}

OA_KEPT uint32_t __kmpc_get_warp_size(void)
{
    return oa_warp_size();
}

int32_t __kmpc_global_thread_num(OA_LOCATION)
{
    return oa_thread_index();
}

OA_KEPT void __kmpc_barrier_simple_spmd(OA_CALLER)
{
    oa_sync_block();
}

OA_KEPT void __kmpc_barrier_simple_generic(OA_CALLER)
{
    oa_sync_block();
}

OA_KEPT bool __kmpc_kernel_parallel(void **wrapper)
{
    if ((*wrapper = work))
        return oa_thread_index() < oa_team_size();
    if (oa_threads_have_state()) {
        oa_thread_end();
        oa_sync_block();
    }
    return false;
}

OA_KEPT void __kmpc_kernel_end_parallel(void)
{
    oa_leave_region();
}

void __kmpc_get_shared_variables(void ***arguments)
{
    OA_KEEP_THE_CALL();
    *arguments = work_list;
}

OA_INLINE void oa_workers_run(void *wrapper, uint32_t threads, void **arguments,
                              uint32_t argument_count)
{
    bool has_many = argument_count > OA_USUAL_ARGUMENTS;
    void *volatile *list =
        has_many ? oa_frame_push(argument_count * sizeof *list) : (void *)work_arguments;
    for (uint32_t i = 0; i < argument_count; i++)
        list[i] = arguments[i];
    work_list = (void *)list;
    work = wrapper;
    oa_set_team_size(threads);
    oa_sync_block();
    oa_sync_block();
    oa_set_team_size(0);
    if (has_many)
        oa_frame_pop((void *)list, argument_count * sizeof *list);
}

static void be_a_worker(void)
{
    for (;;) {
        void *wrapper;
        oa_sync_block();
        bool takes_part = __kmpc_kernel_parallel(&wrapper);
        if (!wrapper)
            return;
        if (takes_part) {
            ((wrapper_function *)wrapper)(0, oa_thread_index());
            __kmpc_kernel_end_parallel();
        }
        oa_sync_block();
    }
}

int32_t __kmpc_target_init(const struct oa_kernel_environment *kernel,
                           struct oa_launch_environment *launch)
{
    uint32_t thread = oa_thread_index();
    oa_team_start(kernel);
    oa_frames_start();
    if (thread == 0) {
        launch_environment = launch;
        oa_threads_start();
        oa_team_pool_start();
        oa_loops_start();
        oa_locks_start();
        oa_task_reductions_start();
    }
    oa_sync_block();
    if (kernel->mode & OA_MODE_SPMD || thread == oa_initial_thread())
        return RUNS_THE_REGION;
    if (kernel->use_state_machine && thread + oa_warp_size() < oa_block_size())
        be_a_worker();
    return thread;
}

OA_INLINE void __kmpc_target_deinit(void)
{
    /* After this barrier no thread makes a state, and the workers see that there is no work. */
    if (!oa_is_spmd())
        work = NULL;
    oa_sync_block();
    if (!oa_threads_have_state())
        return;
    oa_thread_end();
    oa_sync_block();
    if (oa_thread_index() == oa_initial_thread())
        oa_threads_end();
}

void *__kmpc_alloc_shared(size_t size)
{
    return oa_frame_push(size);
}

void __kmpc_free_shared(void *frame, size_t size)
{
    oa_frame_pop(frame, size);
}
