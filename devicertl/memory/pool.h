/* The global pool, which all kernels on a device share. It takes no lock, and the lanes that call
 * it together are served together. */
#ifndef OA_DEVICERTL_MEMORY_POOL_H
#define OA_DEVICERTL_MEMORY_POOL_H

#include "arch/arch.h"

enum { OA_LEAST_ALIGNMENT = 16, OA_POOL_MOST_ALIGNMENT = 2048 };

/* SIZE is not zero, and ALIGNMENT is a power of two up to the most. NULL if there is no room. */
void *oa_pool_allocate(size_t size, size_t alignment);

/* Whether the address is among its blocks, live or not. The two below need that. */
bool oa_pool_covers(const void *address);

/* Zero unless a live block starts here. */
size_t oa_pool_size_of(const void *address);

/* Changes nothing and returns false unless a live block starts here. */
bool oa_pool_free(void *address);

/* For a block that is known to be live. Each lane frees its own, which takes more atomic operations
 * but few registers and no call. */
void oa_pool_free_alone(void *block);

#endif
