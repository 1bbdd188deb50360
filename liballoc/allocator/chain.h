/* A request on its way along a chain of fallbacks. */
#ifndef OA_ALLOCATOR_CHAIN_H
#define OA_ALLOCATOR_CHAIN_H

#include "observe/stats.h"

struct oa_order {
    size_t size, alignment;
    const struct oa_block *old; /* the block to replace, or NULL; it is freed on success */
    struct oa_origin origin;
    bool wants_zeros;

    void *block;
    bool zeroed;
    bool met_limit; /* that is why the latest allocator found its space full */
};

/* NULL once the whole chain has refused. */
void *oa_serve(uint64_t handle, struct oa_order *order);

#endif
