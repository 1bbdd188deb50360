/* The global pool's large blocks: runs of granules. An OFFSET counts from its first page. */
#ifndef OA_DEVICERTL_MEMORY_RUNS_H
#define OA_DEVICERTL_MEMORY_RUNS_H

#include "arch/arch.h"

/* All of LANES call it, none for more than the pool's size. */
void *oa_run_allocate(oa_lanes lanes, size_t size);

size_t oa_run_size_of(uint64_t offset);
bool oa_run_free(uint64_t offset);

#endif
