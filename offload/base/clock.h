/* The one clock of traces, profiles and budgets. */
#ifndef OA_OFFLOAD_BASE_CLOCK_H
#define OA_OFFLOAD_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

enum { OA_MICROSECOND = 1000, OA_MILLISECOND = 1000000, OA_SECOND = 1000000000 };

/* In nanoseconds. */
static inline int64_t oa_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * OA_SECOND + now.tv_nsec;
}

#endif
