#include "offload/table/backoff.h"

#include <sched.h>
#include <time.h>

enum { SPINS = 6, YIELDS = 32, NAPS = 7, FIRST_NAP_NANOSECONDS = 4000 };

static void relax(void)
{
#ifdef __x86_64__
    __builtin_ia32_pause();
#else
    __asm__ volatile("" ::: "memory");
#endif
}

void oa_back_off(unsigned *round)
{
    if (*round < SPINS)
        for (unsigned i = 0; i < 1U << *round; i++)
            relax();
    else if (*round < SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, (long)FIRST_NAP_NANOSECONDS << (*round - SPINS - YIELDS)},
                  NULL);
    *round += *round < SPINS + YIELDS + NAPS;
}
