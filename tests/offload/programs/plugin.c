/* A library with offload code, for libraries.c to open and close. */
#include <omp.h>

#pragma omp begin declare target
int ballast[16384];
#pragma omp end declare target

static int at_start;

/* The sum of all that it was given since it was loaded, or -1 on the host. */
int accumulate(int amount)
{
    int total = 0;
#pragma omp target map(from : total)
    {
        for (int i = 0; i < 16384; i++)
            ballast[i] += amount;
        total = omp_is_initial_device() ? -1 : ballast[0];
    }
    return total + at_start;
}

int *own_variable(void)
{
    return ballast;
}

void leave_mapped(int *named_in_the_plugin)
{
#pragma omp target enter data map(to : named_in_the_plugin[0 : 1])
}

/* This runs a region while the dynamic loader's lock is held. */
__attribute__((constructor)) static void start(void)
{
    at_start = accumulate(0);
}
