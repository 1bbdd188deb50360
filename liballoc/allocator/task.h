/* What depends on the calling task: its default allocator, and whose pool it draws on.
 *
 * An OpenMP runtime keeps one variable per implicit task for the default allocator, passes it on to
 * new teams and restores it afterwards, all without reading it. ompalloc keeps its own state there.
 * Each runtime in the process has its own. With no runtime, the state is per thread. */
#ifndef OA_ALLOCATOR_TASK_H
#define OA_ALLOCATOR_TASK_H

#include "heap/heap.h"

/* The default of every task, or zero once any task has chosen its own. */
extern OA_HIDDEN _Atomic uint64_t oa_common_default;

uint64_t oa_task_default(void);

static inline uint64_t oa_default_if_common(void)
{
    /* Relaxed: a task with a default of its own has set it, or was started by one that has. */
    return atomic_load_explicit(&oa_common_default, memory_order_relaxed);
}

/* While there is a common default, lets the calling thread's fast paths serve the null handle from
 * the cache that is bound to that. */
void oa_alias_common_default(void);

void oa_set_initial_default(uint64_t handle);
void oa_set_task_default(uint64_t handle);

/* The threads that share a pool with the caller, under an OA_ACCESS_ value. */
struct oa_scope oa_task_scope(unsigned access);

/* Lets the teams that the calling thread starts from now on tell its contention group from others.
 * oa_task_scope does that too. */
void oa_task_name_group(void);

/* libomp restores the wrong default when a one-thread region ends inside another. This has the
 * caller's libomp end the region, and then sets the right one. False if no libomp is loaded. */
bool oa_task_end_serial_region(void *location, int thread);

#endif
