/* The state of a team, which is a block of the GPU, and its one level of real parallelism.
 *
 * In an SPMD kernel all threads run the serial code side by side, and each must see a team of one
 * there. In a generic kernel the first lane of the last warp runs it, and the threads before that
 * warp are its workers. Either way a thread's number in a parallel region is its index in the
 * block, unless the region has only one. */
#ifndef OA_DEVICERTL_TEAM_TEAM_H
#define OA_DEVICERTL_TEAM_TEAM_H

#include "arch/arch.h"
#include "interface.h"

enum oa_schedule { OA_STATIC = 1, OA_DYNAMIC = 2, OA_GUIDED = 3, OA_AUTO = 4 };

#define OA_MONOTONIC UINT32_C(0x80000000)

/* The internal control variables of a task. */
struct oa_controls {
    uint64_t allocator;
    uint32_t threads;  /* zero for as many as there are */
    uint32_t schedule; /* an enum oa_schedule, perhaps with OA_MONOTONIC */
    int32_t chunk, default_device;
    uint32_t task_depth; /* the explicit tasks around this one, itself included */
    bool is_dynamic, may_be_active, is_explicit, is_final;
};

/* All threads call it, before a barrier. */
void oa_team_start(const struct oa_kernel_environment *kernel);

bool oa_is_spmd(void);

/* The same as 0 or 1, under a name that the optimiser knows. It puts in the answer if all callers
 * are reached from kernels of one mode, and none from inside a parallel region. */
int8_t oa_spmd_answer(void) __asm__("__kmpc_is_spmd_exec_mode");

/* Whether it was written as SPMD. Serial code has its own copy of each variable only then. */
bool oa_is_born_spmd(void);

/* False if the optimiser has found that no parallel region of this kernel has another inside. */
bool oa_may_nest(void);

/* The one that stands for the team in serial code. */
uint32_t oa_initial_thread(void);

/* The most threads that a parallel region can have. */
uint32_t oa_team_capacity(void);

/* The threads of the outermost parallel region, and zero outside it. */
uint32_t oa_team_size(void);
void oa_set_team_size(uint32_t size);

/* Those of the serial code, which each thread of a region starts with. */
volatile struct oa_controls *oa_team_controls(void);

/* Among the COUNT threads, two or more, of the outermost region. */
void oa_team_barrier(uint32_t count);

#endif
