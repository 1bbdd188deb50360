/* Runs a workload again and again, each time in a new process in which another of ompalloc's calls
 * to the system fails. Then the same process runs it without faults, when all of it must work, and
 * must end with no more mappings, locks, files or malloc blocks than one that had no fault. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "inject.h"
#include "support/standalone.h"

/* A CASE whose body is a workload. */
#define WORKLOAD(function, ...)                                                                    \
    static void function##_workload(void);                                                         \
    CASE(function, __VA_ARGS__)                                                                    \
    {                                                                                              \
        sweep(function##_workload);                                                                \
    }                                                                                              \
    static void function##_workload(void)

void sweep(void (*workload)(void));

/* What follows has no way to report failure, and may abort after one line that names the cause. */
void allow_abort(void);

/* Fails the case if a call has failed although no fault is on. */
#define SUCCEEDS(status) succeeds_at(__FILE__, __LINE__, status)
bool succeeds_at(const char *file, int line, oa_status status);

/* A block from the allocator, which is filled and is checked by drop or at the workload's end. Only
 * under a fault may it be NULL, with a status, or come from a fallback. */
#define TAKE(size, allocator)                                                                      \
    hold_at(__FILE__, __LINE__, oa_alloc(size, allocator), size, allocator)
#define HOLD(block, size, allocator) hold_at(__FILE__, __LINE__, block, size, allocator)
void *hold_at(const char *file, int line, void *block, size_t size, oa_allocator allocator);

/* Checks a held block and forgets it, without freeing it. */
void let_go(void *block);
void drop(void *block);
void drop_all(void);

#endif
