#include "work.h"

#include <omp.h>

#include "require.h"

void work(void)
{
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, 4096}, {omp_atk_fallback, omp_atv_null_fb}};
    omp_allocator_handle_t outer = omp_get_default_allocator();
    omp_allocator_handle_t pool = omp_init_allocator((omp_memspace_handle_t)0, 2, traits);
    int granted = 0;
    omp_set_default_allocator(pool);
#ifdef _OPENMP
#pragma omp parallel num_threads(2) reduction(+ : granted)
#endif
    while (granted < 1000 && omp_alloc(16, omp_null_allocator))
        granted++;
    /* No runtime's own pool is exact. */
    REQUIRE(granted == 256);
    REQUIRE(omp_get_default_allocator() == pool);
    omp_set_default_allocator(outer);
    omp_destroy_allocator(pool);
}
