/* Any other fallback, or pinning, makes a space a demand: resident at once, whole or refused. That
 * holds whatever the kernel does to pages later. One of the two machines has swap. */
#include <errno.h>
#include <linux/mempolicy.h>
#include <ompalloc.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "jobs.h"
#include "placed.h"

static void *take_resident(unsigned nodes, size_t size, handle allocator)
{
    void *block = omp_alloc(size, allocator);
    CHECK(block && bytes_on(nodes, block, size) == size);
    return block;
}

static void expect_one_of_two_blocks(handle allocator)
{
    move_to_socket(0);
    void *first = take_resident(HBM(0), 70 * MIB, allocator);
    long before = page_faults();
    CHECK(!grants(allocator, 70 * MIB));
    CHECK(page_faults() - before < 100);
    EXPECT_MESSAGE("full");
    /* The last of these meet the node's watermarks. */
    for (size_t size = 8 * MIB; size >= 128 * KIB; size /= 4)
        for (void *block; (block = omp_alloc(size, allocator));)
            CHECK(bytes_on(HBM(0), block, size) == size);
    CHECK(bytes_on(HBM(0), first, 70 * MIB) == 70 * MIB);
}

CASE(a_second_block_is_refused_cheaply_and_evicts_nothing)
{
    expect_one_of_two_blocks(strict_hbm());
}

CASE(so_it_is_when_pinned)
{
    expect_one_of_two_blocks(MAKE_IN(omp_high_bw_mem_space, PINNED, OR_NULL));
}

CASE(so_it_is_without_huge_pages, .prepare = forbid_huge_pages)
{
    expect_one_of_two_blocks(strict_hbm());
}

CASE(so_it_is_with_demotion)
{
    write_file("/sys/kernel/mm/numa/demotion_enabled", "1");
    expect_one_of_two_blocks(strict_hbm());
    write_file("/sys/kernel/mm/numa/demotion_enabled", "0");
}

CASE(so_it_is_when_the_last_free_pages_are_fragments)
{
    fragment(HBM(0), 100 * MIB);
    write_file("/sys/kernel/mm/numa/demotion_enabled", "1");
    expect_one_of_two_blocks(strict_hbm());
    write_file("/sys/kernel/mm/numa/demotion_enabled", "0");
}

CASE(pinning_alone_makes_a_demand)
{
    move_to_socket(1);
    take_resident(HBM(1), 4 * MIB, MAKE_IN(omp_high_bw_mem_space, PINNED));
}

/* Pages that were given up with MADV_FREE stand in for the page cache. */
CASE(cache_makes_way_even_without_move_pages)
{
    size_t bytes[5];
    move_to_socket(0);
    void *live = take_resident(HBM(0), 20 * MIB, strict_hbm());
    void *cache = mmap(NULL, 110 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(syscall(SYS_mbind, cache, 110 * MIB, MPOL_PREFERRED, &(long){HBM(0)}, 64, 0) == 0);
    CHECK(madvise(cache, 110 * MIB, MADV_NOHUGEPAGE) == 0);
    CHECK(madvise(touch(cache, 110 * MIB), 110 * MIB, MADV_FREE) == 0);
    refuse_system_call(SYS_move_pages, EPERM);
    void *block = omp_alloc(24 * MIB, strict_hbm());
    CHECK(block && oa_block_nodes(block, COUNT(bytes), bytes) == OA_OK && bytes[2] >= 24 * MIB);
    CHECK(oa_block_nodes(live, COUNT(bytes), bytes) == OA_OK && bytes[2] >= 20 * MIB);
}

/* ---- Freed memory that has strayed ---- */

static void expect_reuse_to_undo(void (*disturb)(void *pages, size_t size))
{
    handle fast = strict_hbm();
    move_to_socket(0);
    for (size_t size = 256 * KIB; size <= 2 * MIB; size *= 8) {
        void *block = fill(omp_aligned_alloc(4 * KIB, size, fast), size, 0);
        disturb(block, size);
        omp_free(block, fast);
        omp_free(take_resident(HBM(0), size, fast), fast);
    }
}

static void migrate(void *pages, size_t size)
{
    CHECK(syscall(SYS_migrate_pages, 0, 64, &(long){HBM(0)}, &(long){DRAM(0)}) == 0);
    CHECK(bytes_on(DRAM(0), pages, size) == size);
}

CASE(reused_memory_comes_back_from_another_node)
{
    expect_reuse_to_undo(migrate);
}

static void page_out(void *pages, size_t size)
{
    CHECK(madvise(pages, size, MADV_PAGEOUT) == 0);
}

CASE(reused_memory_comes_back_from_swap)
{
    expect_reuse_to_undo(page_out);
}

CASE(reused_memory_is_not_what_a_fork_has_spilled, .launcher = "numactl --cpunodebind=0")
{
    handle fast = strict_hbm();
    int ends[2];
    char *block = take_resident(HBM(0), 2 * MIB, fast);
    CHECK(pipe(ends) == 0);
    if (fork() == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], block, 1));
    }
    void *filler = touch(omp_alloc(130 * MIB, omp_high_bw_mem_alloc), 130 * MIB);
    CHECK(bytes_on(HBM(0), touch(block, 2 * MIB), 2 * MIB) < 2 * MIB);
    CHECK(close(ends[1]) == 0 && wait(NULL) > 0);
    omp_free(filler, omp_high_bw_mem_alloc);
    EXPECT_MESSAGE("full");
    omp_free(block, fast);
    take_resident(HBM(0), 2 * MIB, fast);
}

/* Its parent's slabs would be copied to DRAM as it wrote to them. */
CASE(a_child_gets_no_small_block_from_a_full_node, .launcher = "numactl --cpunodebind=0")
{
    handle fast = strict_hbm();
    int status;
    omp_free(TAKE_ON(HBM(0), 4 * KIB, fast), fast);
    void *filler = touch(omp_alloc(130 * MIB, omp_high_bw_mem_alloc), 130 * MIB);
    IN_CHILD (status)
        for (void *block; (block = omp_alloc(4 * KIB, fast));)
            EXPECT_ON(HBM(0), block, 4 * KIB);
    CHECK(status == 0);
    omp_free(filler, omp_high_bw_mem_alloc);
    CHECK(take_messages() == 2);
}

CASE(a_blocked_block_keeps_its_parts_when_a_fork_copies_it)
{
    int status;
    void *block = omp_alloc(8 * MIB, MAKE(PARTITION(blocked), OR_NULL));
    IN_CHILD (status)
        EXPECT_BLOCKED(ALL_DRAM, block, 8 * MIB);
    CHECK(status == 0);
}

/* ---- A change of cpuset ---- */

static void confine_to_socket_zero(void)
{
    join_cpuset("0-1", "0,2");
}

CASE(a_job_that_is_moved_gets_its_new_sockets_memory, .prepare = confine_to_socket_zero)
{
    handle fast = strict_hbm();
    omp_free(take_resident(HBM(0), MIB, fast), fast);
    omp_free(TAKE_ON(HBM(0), 64 * MIB, omp_high_bw_mem_alloc), omp_high_bw_mem_alloc);
    join_cpuset("2-3", "1,3");
    omp_free(take_resident(HBM(1), MIB, fast), fast);
    take_resident(HBM(1), 8 * MIB, fast);
    omp_free(TAKE_ON(HBM(1), 8 * MIB, omp_high_bw_mem_alloc), omp_high_bw_mem_alloc);
}

CASE(a_job_that_loses_the_tier_is_refused)
{
    handle fast = strict_hbm();
    move_to_socket(0);
    omp_free(take_resident(HBM(0), MIB, fast), fast);
    join_cpuset("0-3", "0-1");
    CHECK(!grants(fast, MIB) && !grants(fast, 8 * MIB));
    EXPECT_MESSAGE("not available");
}
