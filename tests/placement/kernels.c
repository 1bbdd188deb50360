/* Kernels that lack a call, and kernels that move pages by themselves. */
#include <errno.h>
#include <ompalloc.h>
#include <sys/syscall.h>
#include <time.h>

#include "jobs.h"
#include "placed.h"

enum { PREFERRED_MANY = 5, POPULATE_WRITE = 23 };

static void act_as_linux_4_18(void)
{
    refuse_system_call_with(SYS_mbind, PREFERRED_MANY, EINVAL);
    refuse_system_call_with(SYS_madvise, POPULATE_WRITE, EINVAL);
}

CASE(an_old_kernel_prefers_the_allocating_threads_node, .prepare = act_as_linux_4_18)
{
    move_to_socket(1);
    void *block = omp_alloc(8 * MIB, omp_high_bw_mem_alloc);
    CHECK(bytes_on(ANY_NODE, block, 8 * MIB) == 0);
    move_to_socket(0);
    EXPECT_ON(HBM(1), block, 8 * MIB);
    EXPECT_SERVES_FROM(HBM(0), omp_high_bw_mem_alloc);
}

CASE(an_old_kernel_meets_a_demand, .prepare = act_as_linux_4_18)
{
    move_to_socket(1);
    CHECK(bytes_on(HBM(1), omp_alloc(70 * MIB, strict_hbm()), 70 * MIB) == 70 * MIB);
    CHECK(!grants(strict_hbm(), 70 * MIB));
    EXPECT_MESSAGE("full");
    EXPECT_BLOCKED(ALL_DRAM, omp_alloc(8 * MIB, MAKE(PARTITION(blocked), OR_NULL)), 8 * MIB);
}

CASE(a_miss_is_found_without_move_pages, .launcher = "numactl --cpunodebind=0")
{
    occupy(HBM(0), 100 * MIB);
    refuse_system_call(SYS_move_pages, EPERM);
    /* Reading maps the shared page of zeros, which lies in DRAM and is no miss. */
    void *block = omp_calloc(1, 4 * MIB, omp_high_bw_mem_alloc);
    CHECK(is_zeroed(block, 4 * MIB));
    omp_free(block, omp_high_bw_mem_alloc);
    CHECK(take_messages() == 0);
    omp_free(touch(omp_alloc(32 * MIB, omp_high_bw_mem_alloc), 32 * MIB), omp_high_bw_mem_alloc);
    EXPECT_MESSAGE("went to default memory");
}

/* The first scan comes after a second of CPU time. Looking must not pull the pages over either. */
CASE(pages_are_found_and_left_in_place_under_numa_balancing)
{
    size_t size = 16 * MIB, bytes[5], least = size;
    write_file("/proc/sys/kernel/numa_balancing", "1");
    move_to_socket(0);
    void *block = EXPECT_ON(DRAM(0), omp_alloc(size, omp_default_mem_alloc), size);
    move_to_socket(1);
    while (clock() < 3 * CLOCKS_PER_SEC) {
        CHECK(oa_block_nodes(block, COUNT(bytes), bytes) == OA_OK);
        least = bytes[0] < least ? bytes[0] : least;
    }
    write_file("/proc/sys/kernel/numa_balancing", "0");
    CHECK(least == size);
}
