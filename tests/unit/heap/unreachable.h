/* A provider of memory that faults at any access, as a GPU's does. It keeps track of every page,
 * and ends the program if the heap breaks the rules in provider.h. */
#ifndef TESTS_UNREACHABLE_H
#define TESTS_UNREACHABLE_H

#include "provider/provider.h"

struct unreachable {
    size_t page_size;
    size_t single_region; /* its size, or zero for any number of regions */
    bool lacks_decommit;  /* and commit */
    size_t failure_percent;
};

/* One at a time. A POOL_SIZE of zero means no pool. There is no fallback. */
oa_allocator create_unreachable_allocator(struct unreachable kind, size_t pool_size);

bool is_committed(const char *block, size_t size);
size_t mapped_regions(void);
size_t injected_failures(void);

#endif
