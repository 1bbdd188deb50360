/* What malloc and operator new share. */
#ifndef OA_ABI_MALLOC_H
#define OA_ABI_MALLOC_H

#include "base/bits.h"

/* ALIGNMENT is a power of two. */
void *oa_malloc(size_t alignment, size_t size, bool zeroed, const void *caller);

#endif
