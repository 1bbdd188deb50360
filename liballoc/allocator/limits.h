/* How much of a memory space the process may have: what there is, and the cap that OMPALLOC_LIMIT
 * puts on the live bytes of all its allocators. */
#ifndef OA_ALLOCATOR_LIMITS_H
#define OA_ALLOCATOR_LIMITS_H

#include "base/text.h"

struct oa_limit {
    uint64_t bytes;
    atomic_size_t *used; /* relaxed: it guards no data */
};

#define OA_NO_LIMIT ((struct oa_limit){UINT64_MAX, NULL})

/* Before the library has started. A share is one of the space's size. False if too many spaces have
 * limits. */
bool oa_limit_set(oa_space space, struct oa_amount amount);

/* These may load hwloc, so the caller holds no lock. */
struct oa_limit oa_limit_on(oa_space space);

/* Of all its nodes that the process may use. */
size_t oa_space_size(oa_space space);

/* The free bytes of a space that this process may count on, as one of RANKS on its host. SIZE_MAX
 * if the space is the ordinary memory. */
size_t oa_share_of_space(oa_space space, int ranks);

#endif
