/* Cases that run kernels, on a GPU or in the simulator. Inside a kernel they use assert. */
#ifndef TESTS_DEVICE_KERNELS_H
#define TESTS_DEVICE_KERNELS_H

#undef NDEBUG
#include <assert.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

#include "support/case.h"

#define SMALL_HEAP .variable = "OMPALLOC_DEVICE_HEAP=4M"

/* What the pool's records leave of that, in whole pages. */
#define SMALL_HEAP_BYTES (KIB * 64 * 62)

/* Whether all of SMALL_HEAP is free, and in one piece. */
bool heap_is_empty(void);

#pragma omp begin declare target
/* An address that is stored here has escaped, so its variable stays on the data-sharing stack. */
extern void *volatile escaped;

/* These touch some bytes all over a block, the first and the last among them. */
void mark(void *block, size_t size, unsigned owner);
bool is_marked(const void *block, size_t size, unsigned owner);

bool is_in_shared_memory(void *address);
#pragma omp end declare target

#endif
