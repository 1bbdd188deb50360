/* Tells a program that is not linked to ompalloc where its blocks came from. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* For a CASE. */
#define PLACING(options) .launcher = "ompalloc run --malloc " options

enum { NO_OWNER = 0, DEFAULT_MEMORY = 1 };

/* The handle of the block's allocator. */
uint64_t owner_of(const void *block);

/* The block is from an allocator other than the default one. If WANTED_NODE is set, its first page
 * is also on that node. */
bool is_placed(const void *block);

#ifdef __cplusplus
}
#endif

#endif
