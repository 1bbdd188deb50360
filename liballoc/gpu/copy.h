/* Clearing and copying blocks for calloc and realloc, wherever they lie. Each returns when the work
 * is done, and prints why if it fails. */
#ifndef OA_GPU_COPY_H
#define OA_GPU_COPY_H

#include <stdatomic.h>
#include <string.h>

#include "base/bits.h"
#include "provider/provider.h"

/* Relaxed: it is set before the backend is published that any such block comes from. */
extern OA_HIDDEN atomic_bool oa_some_memory_is_unreachable;

static inline bool oa_contents_are_reachable(void)
{
    return !atomic_load_explicit(&oa_some_memory_is_unreachable, memory_order_relaxed);
}

/* BLOCK, TO and FROM are the starts of live blocks, as the heap gave them. */
oa_status oa_contents_clear(void *block, size_t size);
oa_status oa_contents_copy(void *to, const void *from, size_t size);

#endif
