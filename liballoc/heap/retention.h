/* How much freed memory the page heaps keep between them. Three bounds hold:
 *
 * - No more than the limit is retained.
 * - Retained memory adds little to the process's peak: when a heap must take new pages, freed ones
 *   that did not fit go back.
 * - Of a tier that other processes want too, a process retains only its threads' share.
 *
 * A program whose large blocks keep changing their sizes has the first two purge what it soon takes
 * again. Once the waste adds up to its whole peak, they are loosened by an allowance, until it
 * trims.
 *
 * A limit that the user has fixed replaces all of this. Nothing depends on time, since the library
 * has no thread that could act while the program sleeps. */
#ifndef OA_HEAP_RETENTION_H
#define OA_HEAP_RETENTION_H

#include "heap/page_heap.h"

static inline void oa_page_heap_lock(struct oa_page_heap *page_heap)
{
    oa_lock(&page_heap->lock);
}

/* Also purges, in any page heap, if more is retained than the bounds allow. */
void oa_page_heap_unlock(struct oa_page_heap *page_heap);

/* The limit follows the number of threads, unless it is fixed. */
void oa_retention_fix_limit(size_t bytes);
void oa_retention_count_threads(unsigned threads);
size_t oa_retention_limit(void);

/* Whether taking SIZE more bytes would make a new peak. */
bool oa_retention_would_peak(size_t size);

/* An MPI library that caches registrations asks for this: no page of default memory then goes back
 * or changes its address, unless the program trims or memory runs out. */
static inline bool oa_retention_keeps_all(void)
{
    return oa_retention_limit() == SIZE_MAX;
}

/* Takes an empty page heap out of the totals, before it is dropped. */
void oa_retention_forget(struct oa_page_heap *page_heap);

typedef bool oa_provider_test(const struct oa_provider *provider, const void *context);

/* Purges every page heap, or those whose provider passes the test. */
void oa_page_heaps_purge(void);
void oa_page_heaps_purge_if(oa_provider_test *test, const void *context);

#endif
