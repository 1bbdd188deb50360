/* Tells a program that is not linked to ompalloc where its blocks came from. */
#ifndef TESTS_PROBE_H
#define TESTS_PROBE_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The block is ompalloc's. If WANTED_NODE is set, its first page is also on that node. */
bool is_placed(const void *block);

#ifdef __cplusplus
}
#endif

#endif
