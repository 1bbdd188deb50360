/* A program that works on any runtime, with or without ompalloc. */
#include <omp.h>

#include "require.h"

int main(void)
{
#pragma omp parallel num_threads(2)
    {
        void *block = omp_alloc(100, omp_default_mem_alloc);
        REQUIRE(block);
        omp_free(block, omp_default_mem_alloc);
    }
    return 0;
}
