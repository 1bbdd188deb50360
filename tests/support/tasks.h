/* For cases that make OpenMP tasks. */
#ifndef TESTS_TASKS_H
#define TESTS_TASKS_H

#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

#include "case.h"

/* A barrier for a team of two, once in a case, at which no task is started. It follows the making
 * of tasks: libomp gives a finished task's memory to a new one, unseen by ThreadSanitizer. */
static inline void wait_until_tasks_are_made(void)
{
    static atomic_int arrived;
    CHECK(omp_get_num_threads() == 2 && ++arrived <= 2);
    while (arrived < 2)
        sched_yield();
}

#endif
