/* Each space gives its own tier, as seen from the allocating thread. */
#include <sched.h>

#include "placed.h"

CASE(predefined_allocators)
{
    ON_EACH_SOCKET (socket) {
        EXPECT_SERVES_FROM(HBM(socket), omp_high_bw_mem_alloc);
        EXPECT_SERVES_FROM(CXL, omp_large_cap_mem_alloc);
        EXPECT_SERVES_FROM(DRAM(socket), omp_low_lat_mem_alloc);
        EXPECT_SERVES_FROM(ALL_DRAM, omp_const_mem_alloc);
        EXPECT_SERVES_FROM(ALL_DRAM, omp_default_mem_alloc);
    }
}

CASE(the_allocating_thread_decides_for_a_demand_and_for_nearest)
{
    const handle allocators[] = {strict_hbm(), MAKE_IN(omp_high_bw_mem_space, PARTITION(nearest)),
                                 MAKE(PARTITION(nearest))};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        EACH_SIZE (size) {
            void *blocks[2];
            ON_EACH_SOCKET (socket)
                blocks[socket] = omp_alloc(size, allocators[i]);
            ON_EACH_SOCKET (socket)
                EXPECT_ON(i < 2 ? HBM(!socket) : DRAM(!socket), blocks[!socket], size);
        }
    }
}

CASE(many_small_blocks_on_both_sockets_at_once)
{
    ON_EACH_SOCKET (socket) {
        uint64_t random = socket;
        for (int i = 0; i < 1500; i++) {
            size_t size = 1 + random_below(&random, 3000);
            TAKE_ON(HBM(socket), size, omp_high_bw_mem_alloc);
        }
    }
}

CASE(a_block_freed_on_the_other_socket_is_not_handed_out_there)
{
    static void *blocks[2][200];
    for (size_t size = 48; size < 100 * KIB; size *= 12) {
        ON_EACH_SOCKET (socket) {
            for (int round = 0; round < 2; round++) {
                for (size_t i = 0; i < COUNT(*blocks); i++)
                    blocks[socket][i] = TAKE_ON(HBM(socket), size, omp_high_bw_mem_alloc);
#pragma omp barrier
                for (size_t i = 0; i < COUNT(*blocks); i++)
                    omp_free(blocks[!socket][i], omp_high_bw_mem_alloc);
#pragma omp barrier
            }
        }
    }
}

CASE(a_thread_that_moves_gets_its_new_socket)
{
    handle nearest = MAKE(PARTITION(nearest), POOL_SIZE(GIB));
    for (int move = 0; move < 4; move++) {
        move_to_socket(move % 2);
        EXPECT_SERVES_FROM(HBM(move % 2), omp_high_bw_mem_alloc);
        EXPECT_SERVES_FROM(DRAM(move % 2), nearest);
    }
}

/* Without rseq, the number of the CPU takes a call. */
CASE(so_it_does_without_rseq, .variable = "GLIBC_TUNABLES=glibc.pthread.rseq=0")
{
    a_thread_that_moves_gets_its_new_socket();
}

CASE(calloc_and_aligned_blocks)
{
    move_to_socket(1);
    EACH_SIZE (size) {
        void *block = EXPECT_ON(HBM(1), omp_calloc(size, 1, omp_high_bw_mem_alloc), size);
        CHECK(is_zeroed(block, size));
        block = EXPECT_ON(HBM(1), omp_aligned_alloc(4 * MIB, size, omp_high_bw_mem_alloc), size);
        CHECK(is_aligned(block, 4 * MIB));
    }
}

CASE(realloc_moves_data_between_tiers)
{
    move_to_socket(0);
    for (size_t size = 100; size < 4 * MIB; size *= 30) {
        void *block = take(size, omp_default_mem_alloc);
        block = omp_realloc(block, size, omp_high_bw_mem_alloc, omp_default_mem_alloc);
        EXPECT_ON(HBM(0), block, size);
        block = omp_realloc(block, 3 * size, omp_null_allocator, omp_null_allocator);
        EXPECT_ON(HBM(0), block, 3 * size);
        block = omp_realloc(block, 2 * size, omp_large_cap_mem_alloc, omp_null_allocator);
        CHECK(is_intact(EXPECT_ON(CXL, block, 2 * size), size, 0));
    }
}

CASE(pinned_blocks_are_placed_and_locked)
{
    handle pinned = MAKE_IN(omp_high_bw_mem_space, PINNED, OR_NULL);
    ON_EACH_SOCKET (socket)
        for (size_t size = 64; size <= 4 * MIB; size *= 256)
            CHECK(is_locked(TAKE_ON(HBM(socket), size, pinned), size));
}

CASE(private_copies)
{
    char copy[50000];
    /* The copies are made as the region starts, so the threads must be in place before. */
    ON_EACH_SOCKET (socket)
        CHECK(sched_getcpu() / 2 == socket);
#pragma omp parallel num_threads(2) private(copy) allocate(omp_high_bw_mem_alloc : copy)
    EXPECT_ON(HBM(sched_getcpu() / 2), copy, sizeof copy);
}

CASE(a_name_in_the_variable, .variable = "OMP_ALLOCATOR=omp_high_bw_mem_alloc")
{
    ON_EACH_SOCKET (socket)
        EXPECT_SERVES_FROM(HBM(socket), omp_null_allocator);
}

CASE(traits_in_the_variable, .variable = "OMP_ALLOCATOR=omp_high_bw_mem_space:partition=blocked")
{
    EXPECT_BLOCKED(ALL_HBM, omp_alloc(16 * MIB, omp_null_allocator), 16 * MIB);
}

#ifdef __clang__
CASE(the_resources_of_a_space_are_its_nodes)
{
    CHECK(omp_get_memspace_num_resources(omp_high_bw_mem_space) == 2);
    CHECK(omp_get_memspace_num_resources(omp_large_cap_mem_space) == 1);
    omp_memspace_handle_t second = omp_get_submemspace(omp_high_bw_mem_space, 1, (int[]){1});
    move_to_socket(0);
    EXPECT_SERVES_FROM(HBM(1), MAKE_IN(second, OR_NULL));
    EXPECT_SERVES_FROM(HBM(1), omp_get_devices_all_allocator(second));
}
#endif
