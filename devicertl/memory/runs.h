/* The global pool's large blocks: runs of pieces. An OFFSET counts from its first page. */
#ifndef OA_DEVICERTL_MEMORY_RUNS_H
#define OA_DEVICERTL_MEMORY_RUNS_H

#include "arch/arch.h"

/* All of LANES call it, none for more than the pool's size. */
void *oa_run_allocate(oa_lanes lanes, size_t size, uint32_t alignment);

size_t oa_run_size_of(uint64_t offset);

/* For a block that is known to start here, or has just been seen to. */
bool oa_run_free(uint64_t offset);

#endif
