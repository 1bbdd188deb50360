/* What the offload runtime asks of libomp, which owns the default device and all tasks. It is found
 * at run time, so that the runtime builds without it and can be preloaded into any program. */
#ifndef OA_OFFLOAD_BASE_LIBOMP_H
#define OA_OFFLOAD_BASE_LIBOMP_H

#include <stddef.h>

#include "offload/base/compiler.h"

/* One item of a depend clause. */
struct oa_dependence {
    intptr_t address;
    size_t size;
    uint8_t kind;
};

/* 0 without libomp. */
int oa_libomp_default_device(void);

/* One of libomp's functions, or NULL. It asks the dynamic loader. */
void *oa_libomp_function(const char *name);

/* The calling target task's handle. While that is not NULL, libomp keeps the task unfinished and
 * comes back to it. NULL if libomp cannot do so. */
void **oa_libomp_task_handle(void);

/* From now on, teams and parallel regions have only the thread that starts them. */
void oa_libomp_make_serial(void);

/* Waits for the sibling tasks that a task with these dependences would wait for. */
void oa_libomp_wait(int count, struct oa_dependence *dependences);

/* Runs BODY on a copy of DATA, in a target task with COUNT dependences. Without libomp there are no
 * other tasks, and it runs at once. */
void oa_libomp_defer(void (*body)(const void *data), const void *data, size_t size, int count,
                     struct oa_dependence *dependences);

/* The same, with the dependences of COUNT omp_depend_t objects. */
void oa_libomp_defer_after(void (*body)(const void *data), const void *data, size_t size, int count,
                           struct oa_dependence *const *objects);

#endif
