/* A task runs on the thread that makes it, so one with in_reduction works on that thread's variable
 * itself. In a taskgroup that is the original. Under reduction(task, ...) it is the thread's
 * private copy, and a task that a called function makes knows only the original's address.
 *
 * If the original is a global variable, clang 22 asks for the copy and then updates the original
 * all the same. So under such a reduction a team's tasks run one at a time. */
#ifndef OA_DEVICERTL_WORK_TASK_REDUCTIONS_H
#define OA_DEVICERTL_WORK_TASK_REDUCTIONS_H

#include "arch/arch.h"

/* The compiler's record of one variable. */
struct oa_reduction_item {
    char *own, *original;
    size_t size;
    void *functions[3];
    uint32_t flags;
};

/* One thread calls it, before a barrier. */
void oa_task_reductions_start(void);

/* Around a construct with reduction(task, ...). The items last that long. */
void oa_task_reduction_start(uint32_t count, const struct oa_reduction_item *items);
void oa_task_reduction_end(void);

/* The second gives the latest group its task_reduction clauses. */
void oa_taskgroup_start(void);
void oa_taskgroup_reduces(uint32_t count, const struct oa_reduction_item *items);
void oa_taskgroup_end(void);

/* Where the calling thread's tasks add to VARIABLE. */
void *oa_task_reduction_target(void *variable);

/* Whether a task that starts now must run between the two calls below. */
bool oa_task_needs_turn(void);

/* Lanes in lockstep that come together share one turn. That stops the kernel if it has let them
 * race for an original. */
void oa_task_take_turn(void);
void oa_task_end_turn(void);

#endif
