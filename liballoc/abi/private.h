/* What libompalloc-jemalloc.so needs from libompalloc.so beyond ompalloc.h. Private to the two
 * libraries of one version. */
#ifndef OA_ABI_PRIVATE_H
#define OA_ABI_PRIVATE_H

#include <ompalloc.h>
#include <stdbool.h>

/* Quickly tells a block of ompalloc's from one of another allocator. */
OA_PUBLIC bool oa_private_owns(const void *block);

/* True while the calling thread is inside ompalloc, where hwloc and others may call malloc. */
OA_PUBLIC bool oa_private_is_inside(void);

/* Reads OMPALLOC_MALLOC and OMPALLOC_MALLOC_MIN_SIZE. False if the heap is not to be placed. */
OA_PUBLIC bool oa_private_malloc_settings(oa_allocator *allocator, size_t *min_size);

#endif
