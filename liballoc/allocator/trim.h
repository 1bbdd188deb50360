/* Giving back all the memory that the program has freed, wherever it waits. */
#ifndef OA_ALLOCATOR_TRIM_H
#define OA_ALLOCATOR_TRIM_H

#include "gpu/stream_cache.h"
#include "observe/check.h"

/* It may wait for a GPU's streams. */
static inline void oa_give_back_all(void)
{
    if (oa_is_checking())
        oa_check_drain(0);
    oa_stream_cache_trim();
    oa_blocks_trim();
}

#endif
