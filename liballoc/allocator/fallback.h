/* A request that no bound cache could serve: the allocator chooses a heap, and if that refuses, the
 * request goes on to the allocator's fallback. */
#ifndef OA_ALLOCATOR_FALLBACK_H
#define OA_ALLOCATOR_FALLBACK_H

#include "heap/block.h"

/* HANDLE is not the null handle. Gives NULL once the last fallback has refused. */
void *oa_serve_with_fallbacks(uint64_t handle, struct oa_request *request);

#endif
