/* Allocating and freeing in the order of a GPU's stream: see ompalloc/gpu.h. */
#ifndef OA_ALLOCATOR_STREAMS_H
#define OA_ALLOCATOR_STREAMS_H

#include <ompalloc.h>

void *oa_allocate_on_stream(size_t size, uint64_t handle, void *stream, const void *caller);
oa_status oa_release_on_stream(void *block, void *stream, const void *caller);

#endif
