/* Blocks by handle: the choice of a pool, the traits, and the fallback. */
#ifndef OA_DEVICERTL_ALLOCATOR_ALLOCATE_H
#define OA_DEVICERTL_ALLOCATOR_ALLOCATE_H

#include "allocator/handles.h"

void *oa_kernel_allocate(size_t alignment, size_t size, oa_allocator handle);
void *oa_kernel_allocate_zeroed(size_t alignment, size_t count, size_t size, oa_allocator handle);
void *oa_kernel_reallocate(void *block, size_t size, oa_allocator handle);
void oa_kernel_release(void *block);

#endif
