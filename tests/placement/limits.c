/* Spaces stay within what the process may use: cpusets, numactl, and containers that forbid
 * binding. */
#include <errno.h>
#include <linux/mempolicy.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "jobs.h"
#include "placed.h"

static void confine_to_socket_one(void)
{
    join_cpuset("2-3", "1,3");
}

static void expect_socket_one_alone(void)
{
    EXPECT_SERVES_FROM(HBM(1), strict_hbm());
    EXPECT_SERVES_FROM(HBM(1), MAKE_IN(omp_high_bw_mem_space, PARTITION(interleaved), OR_NULL));
    EXPECT_SERVES_FROM(DRAM(1), MAKE(PARTITION(blocked), OR_NULL));
    EXPECT_SERVES_FROM(DRAM(1), MAKE_IN(omp_large_cap_mem_space, OR_NULL));
    EXPECT_MESSAGE("large_cap: node 4 is outside");
}

CASE(a_cpuset_of_one_socket, .prepare = confine_to_socket_one)
{
    expect_socket_one_alone();
}

CASE(numactl_with_one_socket, .launcher = "numactl --cpunodebind=1 --membind=1,3")
{
    expect_socket_one_alone();
}

static void confine_to_dram(void)
{
    join_cpuset("0-3", "0-1");
}

CASE(a_cpuset_of_dram_is_a_uniform_machine, .prepare = confine_to_dram)
{
    handle fast = strict_hbm(), large = MAKE_IN(omp_large_cap_mem_space, OR_NULL);
    ON_EACH_SOCKET (socket) {
        EXPECT_SERVES_FROM(DRAM(socket), fast);
        EXPECT_SERVES_FROM(ALL_DRAM, large);
    }
    CHECK(take_messages() == 2);
}

static void confine_to_far_memory(void)
{
    join_cpuset("0-3", "1,3");
}

CASE(a_thread_without_local_nodes_gets_the_nearest_allowed, .prepare = confine_to_far_memory)
{
    move_to_socket(0);
    EXPECT_SERVES_FROM(HBM(1), strict_hbm());
    EXPECT_SERVES_FROM(DRAM(1), MAKE(PARTITION(nearest), OR_NULL));
}

/* A rank bound to a socket's CPUs, with all memory allowed. */
CASE(numactl_with_cpus_alone, .launcher = "numactl --physcpubind=3")
{
    EXPECT_SERVES_FROM(HBM(1), strict_hbm());
    EXPECT_SERVES_FROM(CXL, omp_large_cap_mem_alloc);
}

CASE(a_rank_bound_to_a_socket_spreads_within_it, .launcher = "numactl --cpunodebind=1")
{
    EXPECT_SERVES_FROM(HBM(1), MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked)));
    EXPECT_SERVES_FROM(HBM(1), MAKE_IN(omp_high_bw_mem_space, PARTITION(interleaved), OR_NULL));
    EXPECT_SERVES_FROM(DRAM(1), MAKE(PARTITION(interleaved)));
    /* A thread that leaves the socket all the same gets the memory that it is near. */
    move_to_socket(0);
    EXPECT_SERVES_FROM(HBM(0), omp_high_bw_mem_alloc);
}

CASE(a_thread_that_binds_itself_does_not_narrow_the_process, .variable = "OMP_PROC_BIND=true")
{
    move_to_socket(0);
    CHECK(syscall(SYS_set_mempolicy, MPOL_BIND, &(long){DRAM(0)}, 64) == 0);
    EXPECT_SERVES_FROM(HBM(0), strict_hbm());
    EXPECT_BLOCKED(ALL_HBM, omp_alloc(8 * MIB, MAKE_IN(omp_high_bw_mem_space, PARTITION(blocked))),
                   8 * MIB);
}

CASE(default_memory_follows_the_process_policy, .launcher = "numactl --preferred=4")
{
    move_to_socket(0);
    EXPECT_SERVES_FROM(HBM(0), strict_hbm());
    EXPECT_SERVES_FROM(CXL, omp_default_mem_alloc);
}

/* Positions among the cpuset's nodes, of which the second is node 3. */
static void bind_by_position(void)
{
    confine_to_far_memory();
    CHECK(syscall(SYS_set_mempolicy, MPOL_BIND | MPOL_F_RELATIVE_NODES, &(long){1 << 1}, 64) == 0);
}

CASE(a_binding_by_position, .prepare = bind_by_position)
{
    EXPECT_SERVES_FROM(HBM(1), strict_hbm());
}

static void confine_to_64_mib(void)
{
    join_job("64M");
}

CASE(a_cgroups_memory_limit_fills_a_tier, .prepare = confine_to_64_mib)
{
    handle large = MAKE_IN(omp_large_cap_mem_space, OR_NULL);
    CHECK(!grants(large, 100 * MIB) && !grants(MAKE(PINNED, OR_NULL), 100 * MIB));
    size_t count = 0;
    while (omp_alloc(256 * KIB, large))
        count++;
    CHECK(count * 256 * KIB >= 16 * MIB);
    /* One names the cgroup, and one the allocator. */
    CHECK(take_messages() == 2);
}

/* Makes the calls that bind memory fail, but leaves move_pages to the checks. */
static void refuse_binding(int error)
{
    refuse_system_call(SYS_mbind, error);
    refuse_system_call(SYS_set_mempolicy, error);
    refuse_system_call(SYS_get_mempolicy, error);
}

static void act_as_a_container(void)
{
    refuse_binding(EPERM);
}

static void act_as_a_kernel_without_numa(void)
{
    refuse_binding(ENOSYS);
}

static void expect_fallbacks_and_one_message(void)
{
    move_to_socket(0);
    EXPECT_SERVES_FROM(DRAM(0), omp_default_mem_alloc);
    CHECK(is_locked(take(100, MAKE(PINNED, OR_NULL)), 100) && take_messages() == 0);
    EXPECT_SERVES_FROM(DRAM(0), omp_high_bw_mem_alloc);
    EXPECT_SERVES_FROM(DRAM(0), MAKE(PARTITION(interleaved)));
    CHECK(!grants(strict_hbm(), 100) && !grants(strict_hbm(), 8 * MIB));
    EXPECT_MESSAGE("bind");
}

CASE(binding_is_not_permitted, .prepare = act_as_a_container)
{
    expect_fallbacks_and_one_message();
}

CASE(binding_is_not_implemented, .prepare = act_as_a_kernel_without_numa)
{
    expect_fallbacks_and_one_message();
}
