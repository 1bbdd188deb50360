/* Kernels for the cases of the stand-in drivers. */
#include <gpuintrin.h>

#define KERNEL(name) __gpu_kernel void name(uint64_t *data)

__attribute__((visibility("protected"))) uint64_t total = 40;

KERNEL(number_threads)
{
    uint64_t thread = __gpu_block_id(0) * __gpu_num_threads(0) + __gpu_thread_id(0);
    data[thread] = 1000UL * __gpu_num_blocks(0) + thread;
}

KERNEL(add_to_total)
{
    data[0] = total += data[0];
}

KERNEL(read_the_address)
{
    data[1] = *(uint64_t *)data[0];
}

KERNEL(trap)
{
    (void)data;
    __builtin_trap();
}

KERNEL(spin)
{
    while (!*(volatile uint64_t *)data)
        continue;
}

KERNEL(use_200_shared_bytes)
{
    static __gpu_local __attribute__((loader_uninitialized)) volatile uint64_t words[25];
    words[data[0]] = data[1];
}

static uint64_t descend(uint64_t depth)
{
    volatile uint64_t kept = depth;
    return depth ? descend(depth - 1) + kept : 0;
}

KERNEL(recurse)
{
    data[1] = descend(data[0]);
}

__gpu_kernel void take_three_sizes(char small, uint64_t *data, int middle)
{
    data[0] = small + middle;
}
