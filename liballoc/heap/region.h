/* A region is one piece of memory from a provider. An index of them all answers for the addresses
 * that the page map has no entry for. */
#ifndef OA_HEAP_REGION_H
#define OA_HEAP_REGION_H

#include "base/list.h"
#include "base/lock.h"
#include "provider/provider.h"

struct oa_region {
    char *base;
    size_t size;
    struct oa_page_heap *page_heap;
    struct oa_list in_page_heap;
    bool huge;     /* the heap has asked for transparent huge pages in it */
    bool remapped; /* pages have been moved into it, so the kernel keeps mappings apart for it */
};

struct oa_region_shape {
    size_t size, alignment;
    bool large; /* it is for large blocks */
    bool huge;
};

/* A region that holds LEAST and later requests too, for a page heap that has MAPPED bytes. GROWING
 * asks for room behind the first block. */
struct oa_region_shape oa_region_generous_shape(const struct oa_provider *provider,
                                                struct oa_region_shape least, size_t mapped,
                                                bool growing);

/* Both are called with the page heap's lock held. */
oa_status oa_region_map(struct oa_provider *provider, struct oa_page_heap *page_heap,
                        const struct oa_region_shape *shape, struct oa_region **region);
void oa_region_unmap(struct oa_provider *provider, struct oa_region *region);

/* Copies out a region that overlaps the range. It may be gone by the time its page heap is locked.
 */
bool oa_region_find(const void *base, size_t size, struct oa_region *found);

void oa_regions_each_lock(oa_lock_action *action);

#endif
