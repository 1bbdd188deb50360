/* Writing to blocks and looking at them. omp.h promises the optimizer that blocks are aligned and
 * distinct, so these live in a file of their own, where it cannot assume the answer. */
#ifndef TESTS_BLOCKS_H
#define TESTS_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The same value, of which the compiler then knows nothing. */
size_t opaque_size(size_t size);
void *opaque_pointer(const void *pointer);

/* These two fail the case on NULL, and return the block. The first writes a pattern that depends
 * on the seed and the offset, the second one byte of every page. */
void *fill(void *block, size_t size, size_t seed);
void *touch(void *block, size_t size);

/* All of these are false for NULL. */
bool is_intact(const void *block, size_t size, size_t seed);
bool is_zeroed(const void *block, size_t size);
bool is_aligned(const void *block, size_t alignment);

/* A number below the limit, from a sequence that the first state decides. */
size_t random_below(uint64_t *state, size_t limit);

#endif
