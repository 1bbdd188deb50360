/* With default_mem_fb a space is a preference: a large block is as lazy as malloc's, and what does
 * not fit goes to default memory page by page, with one message. */
#include <stdlib.h>
#include <unistd.h>

#include "jobs.h"
#include "nodes.h"
#include "support/standalone.h"

#define ON_SOCKET_0 "numactl --cpunodebind=0"

static oa_allocator fast_with(int partition)
{
    return CREATE(OA_SPACE_HIGH_BW, {OA_TRAIT_PARTITION, partition});
}

static uint64_t counter(int which)
{
    uint64_t value;
    CHECK(oa_get_counter(oa_high_bw_mem_alloc, which, &value) == OA_OK);
    return value;
}

CASE(a_large_block_takes_nothing_until_it_is_touched)
{
    const oa_allocator allocators[] = {
        oa_high_bw_mem_alloc, oa_large_cap_mem_alloc, fast_with(OA_PARTITION_NEAREST),
        fast_with(OA_PARTITION_BLOCKED), fast_with(OA_PARTITION_INTERLEAVED)};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        for (size_t size = 100 * KIB; size < GIB; size *= 60) {
            void *block = oa_calloc(1, size, allocators[i]);
            CHECK(oa_owner(block) == allocators[i] && bytes_on(ANY_NODE, block, size) == 0);
        }
    }
}

/* libgomp binds the main thread before ompalloc's constructor has run. */
CASE(each_page_goes_near_the_thread_that_touches_it, .variable = "OMP_PROC_BIND=spread")
{
    for (size_t round = 0; round < 4; round++) {
        size_t half = round < 2 ? 8 * MIB : 2 * MIB;
        char *block = oa_aligned_alloc(2 * MIB, 2 * half, oa_high_bw_mem_alloc);
        ON_EACH_SOCKET (socket)
            EXPECT_ON(HBM(socket), block + (socket + round) % 2 * half, half);
        oa_free(block);
    }
}

CASE(a_scratch_array_is_reused)
{
    const oa_allocator allocators[] = {oa_high_bw_mem_alloc, fast_with(OA_PARTITION_INTERLEAVED)};
    move_to_socket(1);
    for (size_t i = 0; i < COUNT(allocators); i++) {
        long before = page_faults();
        for (int round = 0; round < 50; round++)
            oa_free(touch(oa_alloc(MIB, allocators[i]), MIB));
        CHECK(page_faults() - before < 10 * 256);
    }
}

CASE(what_does_not_fit_goes_to_the_sockets_dram_and_is_counted, .launcher = ON_SOCKET_0)
{
    size_t size = 140 * MIB;
    /* This also takes back the free pages that earlier cases have left in other CPUs' lists. */
    write_file("/proc/sys/vm/compact_memory", "1");
    oa_start_counting();
    void *block = touch(oa_alloc(size, oa_high_bw_mem_alloc), size);
    size_t missed = bytes_on(DRAM(0), block, size);
    CHECK(bytes_on(HBM(0), block, size) == size - missed);
    CHECK(missed < size * 3 / 10);
    for (int look = 0; look < 3; look++) {
        uint64_t counted = counter(OA_COUNTER_FALLBACK_BYTES);
        CHECK(counter(OA_COUNTER_FALLBACKS) == 1);
        CHECK(counted > missed - MIB && counted < missed + MIB);
        if (look == 1)
            oa_free(block);
    }
    EXPECT_MESSAGE("high_bw (node 2) was full");
    /* The pages that missed are not kept for the next block. */
    EXPECT_ON(HBM(0), oa_alloc(40 * MIB, oa_high_bw_mem_alloc), 40 * MIB);
}

/* From the second round on, the site is known to fill its blocks. */
static void fill_in_rounds(unsigned nodes, size_t size, oa_allocator allocator)
{
    for (volatile int round = 0; round < 2; round++)
        oa_free(EXPECT_ON(nodes, oa_alloc(size, allocator), size));
}

CASE(small_pages_in_hbm_come_before_huge_ones_elsewhere, .launcher = ON_SOCKET_0)
{
    fragment(HBM(0), 35 * MIB);
    fill_in_rounds(HBM(0), 70 * MIB, oa_high_bw_mem_alloc);
}

CASE(so_they_do_where_several_nodes_are_preferred)
{
    move_to_socket(0);
    fragment(HBM(0), 35 * MIB);
    fill_in_rounds(HBM(0), 70 * MIB, oa_high_bw_mem_alloc);
}

CASE(so_they_do_where_pages_are_interleaved)
{
    fragment(HBM(0), 35 * MIB);
    fill_in_rounds(ALL_HBM, 140 * MIB, fast_with(OA_PARTITION_INTERLEAVED));
}

CASE(so_they_do_for_default_memory)
{
    move_to_socket(1);
    fragment(DRAM(1), 70 * MIB);
    fill_in_rounds(DRAM(1), 100 * MIB, oa_default_mem_alloc);
}

CASE(a_block_that_is_never_freed_is_looked_at_on_exit, .launcher = ON_SOCKET_0)
{
    int status;
    occupy(HBM(0), 100 * MIB);
    IN_CHILD (status) {
        touch(oa_alloc(32 * MIB, oa_high_bw_mem_alloc), 32 * MIB);
        exit(0);
    }
    CHECK(status == 0);
    EXPECT_MESSAGE("went to default memory");
}

CASE(large_and_small_misses_share_one_message, .launcher = ON_SOCKET_0)
{
    occupy(HBM(0), 100 * MIB);
    void *block = touch(oa_alloc(32 * MIB, oa_high_bw_mem_alloc), 32 * MIB);
    EXPECT_ON(DRAM(0) | HBM(0), oa_alloc(4 * MIB, oa_high_bw_mem_alloc), 4 * MIB);
    EXPECT_MESSAGE("high_bw (node 2) is full");
    size_t count = 0;
    while (oa_owner(oa_alloc(8000, oa_high_bw_mem_alloc)) == oa_high_bw_mem_alloc)
        CHECK(++count < 2000);
    oa_free(block);
}

/* With swap, kswapd would otherwise empty both nodes for the pages that are still to come. */
CASE(overflowing_the_whole_tier_evicts_no_live_block)
{
    size_t size = 240 * MIB;
    move_to_socket(0);
    void *live = oa_alloc(60 * MIB, CREATE(OA_SPACE_HIGH_BW, NO_FALLBACK));
    void *block = touch(oa_alloc(size, oa_high_bw_mem_alloc), size);
    CHECK(bytes_on(HBM(0), live, 60 * MIB) == 60 * MIB);
    CHECK(bytes_on(ALL_HBM, block, size) > 140 * MIB &&
          bytes_on(ALL_HBM | DRAM(0), block, size) == size);
    oa_free(block);
    EXPECT_MESSAGE("high_bw (node 2-3) was full");
}

static void confine_to_100_mib(void)
{
    forbid_huge_pages();
    join_job("100M");
}

CASE(reserving_more_than_a_cgroup_allows_is_harmless, .prepare = confine_to_100_mib,
     .launcher = "ompalloc run --malloc high_bw")
{
    static void *volatile reserved[20];
    move_to_socket(0);
    for (size_t i = 0; i < COUNT(reserved); i++)
        reserved[i] = touch(malloc(8 * MIB), 1);
    free(EXPECT_ON(HBM(0), malloc(50 * MIB), 50 * MIB));
}

CASE(ordinary_memory_is_default_memory_whatever_the_fallback)
{
    oa_allocator strict = CREATE(OA_SPACE_LOW_LAT, NO_FALLBACK);
    move_to_socket(0);
    char *block = oa_aligned_alloc(2 * MIB, 600 * MIB, strict);
    CHECK(block && bytes_on(ANY_NODE, block, 600 * MIB) == 0);
    ON_EACH_SOCKET (socket)
        EXPECT_ON(DRAM(socket), block + 4 * MIB * socket, 4 * MIB);
}
