/* All page heaps of the process, for the work that concerns more than one. */
#ifndef OA_HEAP_PAGE_HEAP_LIST_H
#define OA_HEAP_PAGE_HEAP_LIST_H

#include "heap/page_heap.h"

/* The lock guards the list, and keeps the page heaps in it alive. */
extern OA_HIDDEN oa_mutex oa_page_heap_list_lock;
extern OA_HIDDEN struct oa_list oa_page_heap_list;

/* Over the memory that the CPU reaches. */
struct oa_page_heap_totals {
    size_t taken;    /* in slabs and large blocks */
    size_t lent;     /* of the slabs, in blocks that are live or in a thread's cache */
    size_t retained; /* freed, and still holding memory that a purge would give back */
    size_t large_count, large_bytes;
};

struct oa_page_heap_totals oa_page_heaps_totals(void);

/* Calls VISIT, under the page heap's lock, for the extent around ADDRESS, if there is one. */
void oa_page_heaps_visit_extent(const void *address,
                                void (*visit)(struct oa_extent *extent, void *context),
                                void *context);

/* Calls VISIT for every region, under its page heap's lock. */
void oa_page_heaps_visit_regions(void (*visit)(struct oa_region *region));

/* Before and after a fork. */
void oa_page_heaps_lock_all(void);
void oa_page_heaps_unlock_all(void);

#endif
