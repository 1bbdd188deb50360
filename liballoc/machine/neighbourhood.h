/* A range of addresses in which regions for small blocks are asked to lie, so that the page map can
 * look them up in one step rather than two. Nothing is reserved: the range is only a hint to mmap,
 * far enough below the other mappings to be vacant, and a region that lands elsewhere works too. */
#ifndef OA_MACHINE_NEIGHBOURHOOD_H
#define OA_MACHINE_NEIGHBOURHOOD_H

#include "base/bits.h"

#define OA_NEIGHBOURHOOD_SIZE (4 * OA_GIB)
#define OA_PLOT_SIZE (4 * OA_MIB)

/* A multiple of 1 GiB, set once by oa_neighbourhood_init. */
extern OA_HIDDEN uintptr_t oa_neighbourhood_start;

void oa_neighbourhood_init(void);

/* As oa_map_pages with page alignment. The hint is given for whole plots, while there is room. */
void *oa_neighbourhood_map(size_t size);

/* Takes any range of mapped pages. */
void oa_neighbourhood_unmap(void *base, size_t size);

#endif
