/* The seconds that the calling thread has computed, counted in the kernel's ticks as samples are. A
 * loop that goes by this gets its samples however busy the machine is. */
#ifndef TESTS_TUNE_USER_TIME_H
#define TESTS_TUNE_USER_TIME_H

#include <time.h>

static inline double user_time(void)
{
    struct timespec time;
    clock_gettime(-8 | 4 | 1, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#endif
