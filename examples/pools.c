/* Gives each thread a budget of fast memory, so that no thread can take it all. Only omp.h is used:
 *
 *     gcc -O2 -fopenmp pools.c -o pools
 *     ompalloc run ./pools
 *
 * Every thread gets exactly its 16 tiles, whatever the others do. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { TILE_BYTES = 4096, BUDGET_TILES = 16, BUDGET_BYTES = BUDGET_TILES * TILE_BYTES };

int main(void)
{
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, BUDGET_BYTES},
                                 {omp_atk_access, omp_atv_thread},
                                 {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t pool = omp_init_allocator(omp_low_lat_mem_space, 3, traits);
    if (pool == omp_null_allocator)
        return EXIT_FAILURE;

    int threads = 0, exact = 0;
#pragma omp parallel reduction(+ : threads, exact)
    {
        int tiles = 0;
        while (omp_alloc(TILE_BYTES, pool))
            tiles++;
        threads++;
        exact += tiles == BUDGET_TILES;
    }

    /* This frees the tiles too. */
    omp_destroy_allocator(pool);
    printf("%d of %d threads got exactly %d tiles\n", exact, threads, BUDGET_TILES);
    return exact == threads ? EXIT_SUCCESS : EXIT_FAILURE;
}
