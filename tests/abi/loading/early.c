/* A library that comes last on the link line and names no dependency, so that its constructor runs
 * before ompalloc's and its destructor after. It expects OMP_ALLOCATOR to ask for 4096-byte
 * alignment. */
#include <omp.h>
#include <stdint.h>
#include <string.h>

#include "require.h"

static omp_allocator_handle_t allocator;
static char *block;

__attribute__((constructor)) static void start(void)
{
    omp_alloctrait_t trait = {omp_atk_partition, omp_atv_nearest};
    allocator = omp_init_allocator(omp_high_bw_mem_space, 1, &trait);
    block = omp_alloc(100, allocator);
    REQUIRE(allocator != omp_null_allocator && block);
    memcpy(block, "early", sizeof "early");
    for (int i = 0; i < 4; i++) {
        uintptr_t address = (uintptr_t)omp_alloc(100, omp_null_allocator);
        REQUIRE(address && address % 4096 == 0);
    }
}

__attribute__((destructor)) static void finish(void)
{
    block = omp_realloc(block, 1 << 20, allocator, allocator);
    REQUIRE(block && strcmp(block, "early") == 0);
    omp_free(block, allocator);
    omp_destroy_allocator(allocator);
    REQUIRE(omp_alloc(100, omp_default_mem_alloc) && omp_alloc(100, omp_null_allocator));
    puts("finished");
}
