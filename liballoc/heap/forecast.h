/* Guessing how a large block will be used, from earlier ones of about its size that were allocated
 * at the same place in the program. Two things must be decided before the block is touched:
 *
 * - Huge pages save faults and TLB misses if it is filled, and waste memory if it is not.
 * - With several nodes, retained pages save faults if one node's threads touch it. An array that
 *   threads on several nodes initialise needs fresh pages, so that each lies near its thread.
 *
 * A block on huge or retained pages no longer shows what it would have done on small and fresh
 * ones. So each block that shows a habit buys a number of guesses, more each time, and then another
 * must show it. One that goes against the habit ends the guessing.
 *
 * Each page heap for large blocks has its own forecast, under its lock. */
#ifndef OA_HEAP_FORECAST_H
#define OA_HEAP_FORECAST_H

#include "heap/page_heap.h"

/* Names the habit of blocks like this one, which is all that the other functions need. False
 * without memory. */
bool oa_forecast_find(struct oa_page_heap *page_heap, const void *caller, size_t size,
                      uint8_t *habit);

/* Looks at the last such block, if that has not been done, and guesses from it. */
bool oa_forecast_is_dense(struct oa_page_heap *page_heap, uint8_t habit);

/* A block has been given fresh pages, and is to be looked at; and a block's pages are about to go.
 */
void oa_forecast_watch_density(struct oa_page_heap *page_heap, const struct oa_extent *block);
void oa_forecast_learn_density(struct oa_page_heap *page_heap, const struct oa_extent *block);

/* Whether the next block may have retained pages. This uses up a guess. */
bool oa_forecast_is_local(struct oa_page_heap *page_heap, uint8_t habit);

/* A block is being freed. Returns whether to retain its pages, which holds only if they all lie on
 * one node, and so do all others that the page heap retains. */
bool oa_forecast_learn_locality(struct oa_page_heap *page_heap, const struct oa_extent *block);

#endif
