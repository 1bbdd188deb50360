/* For cases that make OpenMP tasks. */
#ifndef TESTS_TASKS_H
#define TESTS_TASKS_H

#include <omp.h>
#include <pthread.h>

#include "case.h"

static pthread_barrier_t tasks_made;

__attribute__((constructor)) static void prepare_tasks_made(void)
{
    CHECK(pthread_barrier_init(&tasks_made, NULL, 2) == 0);
}

/* A barrier for a team of two at which, unlike OpenMP's, no task is started. It follows the making
 * of tasks: libomp gives a finished task's memory to a new one, unseen by ThreadSanitizer. */
static inline void wait_until_tasks_are_made(void)
{
    CHECK(omp_get_num_threads() == 2);
    pthread_barrier_wait(&tasks_made);
}

#endif
