/* Default memory lies where it is first touched, as with malloc. */
#include "placed.h"

static void expect_first_touch(size_t size, int first_socket)
{
    char *block = omp_alloc(size, omp_default_mem_alloc);
    /* As with malloc, the huge page in which two parts meet may go to either. */
    size_t part = size / 2 - 2 * MIB;
    ON_EACH_SOCKET (socket)
        EXPECT_ON(DRAM(socket), block + (socket == first_socket ? 0 : size - part), part);
    omp_free(block, omp_default_mem_alloc);
}

CASE(a_reused_large_block_forgets_its_last_owner)
{
    for (int round = 0; round < 3; round++)
        expect_first_touch(16 * MIB, round % 2);
}

CASE(so_does_one_of_a_few_mebibytes)
{
    for (int round = 0; round < 4; round++) {
        move_to_socket(round % 2);
        omp_free(TAKE_ON(DRAM(round % 2), 2 * MIB, omp_default_mem_alloc), omp_null_allocator);
    }
}

CASE(freed_placed_memory_does_not_come_back_as_default_memory)
{
    const handle placed[] = {strict_hbm(), MAKE_IN(omp_large_cap_mem_space, OR_NULL),
                             MAKE(PARTITION(interleaved))};
    move_to_socket(0);
    for (size_t i = 0; i < COUNT(placed); i++) {
        EXPECT_SERVES_FROM(ALL_DRAM | HBM(0) | CXL, placed[i]);
        omp_free(touch(omp_alloc(8 * MIB, placed[i]), 8 * MIB), placed[i]);
        omp_destroy_allocator(placed[i]);
        expect_first_touch(8 * MIB, 1);
        EXPECT_SERVES_FROM(ALL_DRAM, omp_default_mem_alloc);
    }
}

CASE(calloc_does_not_touch)
{
    move_to_socket(0);
    omp_free(touch(omp_alloc(8 * MIB, omp_default_mem_alloc), 8 * MIB), omp_default_mem_alloc);
    void *block = omp_calloc(8, MIB, omp_default_mem_alloc);
    move_to_socket(1);
    CHECK(is_zeroed(EXPECT_ON(DRAM(1), block, 8 * MIB), 8 * MIB));
}
