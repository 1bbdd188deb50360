/* An extension module. Built without OpenMP, it is a library that has no runtime of its own. */
#include "module.h"

#include <omp.h>

static handle make_pool(void)
{
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, 1 << 20},
                                 {omp_atk_fallback, omp_atv_null_fb},
                                 {omp_atk_access, omp_atv_pteam}};
    return omp_init_allocator((omp_memspace_handle_t)0, 3, traits);
}

static void set_default(handle allocator)
{
    omp_set_default_allocator((omp_allocator_handle_t)allocator);
}

static handle get_default(void)
{
    return omp_get_default_allocator();
}

static void *allocate(size_t size)
{
    return omp_alloc(size, omp_null_allocator);
}

static void release(void *block)
{
    omp_free(block, omp_null_allocator);
}

#ifdef _OPENMP
static void in_team(void (*before)(void), void (*after)(void))
{
#pragma omp parallel num_threads(2)
    {
        before();
#pragma omp barrier
        after();
    }
}

static void in_serial_region(void (*body)(void))
{
#pragma omp parallel if (0)
    body();
}
#else
#define in_team NULL
#define in_serial_region NULL
#endif

/* Protected, so that a module that is opened with RTLD_GLOBAL does not take another's place. */
__attribute__((visibility("protected"))) struct module module = {
    make_pool, set_default, get_default, allocate, release, in_team, in_serial_region, NULL, 0};

__attribute__((constructor)) static void start(void)
{
    module.early_allocator = omp_init_allocator((omp_memspace_handle_t)0, 0, NULL);
    module.early_block = omp_alloc(100, (omp_allocator_handle_t)module.early_allocator);
}
