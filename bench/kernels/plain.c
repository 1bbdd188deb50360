/* The kernels of speed.c as a CUDA programmer writes them: one element for each thread, and for the
 * dot product a loop over the grid and a tree in shared memory. */
#include <gpuintrin.h>

#include "sizes.h"

#define KERNEL(name)                                                                               \
    __gpu_kernel void name(__attribute__((unused)) double *a, __attribute__((unused)) double *b,   \
                           __attribute__((unused)) double *c, __attribute__((unused)) long count)

static long place(void)
{
    return (long)__gpu_block_id_x() * __gpu_num_threads_x() + __gpu_thread_id_x();
}

__gpu_kernel void nothing(void)
{
}

KERNEL(copy)
{
    if (place() < count)
        c[place()] = a[place()];
}

KERNEL(mul)
{
    if (place() < count)
        b[place()] = SCALAR * c[place()];
}

KERNEL(add)
{
    if (place() < count)
        c[place()] = a[place()] + b[place()];
}

KERNEL(triad)
{
    if (place() < count)
        a[place()] = b[place()] + SCALAR * c[place()];
}

/* Each block leaves its sum in C. */
KERNEL(dot)
{
    static __gpu_local double sums[BLOCK] __attribute__((loader_uninitialized));
    unsigned own = __gpu_thread_id_x();
    double sum = 0;
    for (long i = place(); i < count; i += (long)__gpu_num_blocks_x() * BLOCK)
        sum += a[i] * b[i];
    sums[own] = sum;
    for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
        __gpu_sync_threads();
        if (own < half)
            sums[own] += sums[own + half];
    }
    if (own == 0)
        c[__gpu_block_id_x()] = sums[0];
}
