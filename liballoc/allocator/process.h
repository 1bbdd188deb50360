/* The library's life in a process: starting, reading its settings, and forking. It never shuts
 * down, so it works after main too. */
#ifndef OA_ALLOCATOR_PROCESS_H
#define OA_ALLOCATOR_PROCESS_H

#include <stdatomic.h>

#include "base/bits.h"

extern OA_HIDDEN atomic_bool oa_started;

void oa_start_slowly(void);

/* Every way into the library that is not a fast path calls this, since calls may come before the
 * library's constructor has run. */
static inline void oa_start(void)
{
    /* Acquire: everything that starting sets up is seen. */
    if (OA_UNLIKELY(!atomic_load_explicit(&oa_started, memory_order_acquire)))
        oa_start_slowly();
}

#endif
