/* The ordinary heap, under `ompalloc run --malloc`. */
#include <errno.h>
#include <stdlib.h>

#include "placement/placed.h"

CASE(each_thread_has_its_heap_on_its_own_socket, .launcher = "ompalloc run --malloc high_bw")
{
    int status;
    ON_EACH_SOCKET (socket)
        EACH_SIZE (size)
            free(EXPECT_ON(HBM(socket), malloc(size), size));
    IN_CHILD (status)
        free(EXPECT_ON(HBM(0), calloc(1, MIB), MIB));
    CHECK(status == 0);
}

CASE(only_large_blocks_are_placed,
     .launcher = "numactl --physcpubind=0 ompalloc run --malloc large_cap --min-size 1M")
{
    void *block = EXPECT_ON(DRAM(0), malloc(MIB - 1), MIB - 1);
    block = EXPECT_ON(CXL, realloc(block, MIB), MIB);
    free(EXPECT_ON(DRAM(0), realloc(block, 100), 100));
}

CASE(a_full_tier_is_enomem, .launcher = "ompalloc run --malloc high_bw:fallback=null_fb")
{
    move_to_socket(1);
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): there is no block to free
    void *block = opaque_pointer(malloc(140 * MIB));
    CHECK(!block && errno == ENOMEM);
    EXPECT_MESSAGE("full");
}
