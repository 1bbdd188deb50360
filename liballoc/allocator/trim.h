/* Giving back all the memory that the program has freed, wherever it waits. */
#ifndef OA_ALLOCATOR_TRIM_H
#define OA_ALLOCATOR_TRIM_H

#include "gpu/stream_cache.h"
#include "observe/check.h"

/* Returns the bytes that went back to the providers. It may wait for a GPU's streams. */
static inline size_t oa_give_back_all(void)
{
    if (oa_is_checking())
        oa_check_drain(0);
    oa_stream_cache_trim();
    return oa_blocks_trim();
}

#endif
