#ifndef TESTS_WORK_H
#define TESTS_WORK_H

/* Ends the process unless ompalloc serves it, with a default allocator that behaves. Built without
 * OpenMP, it calls only what ompalloc supplies. */
void work(void);

#endif
