/* The header that turns OpenMP's predefined names into 8-byte objects. */
#include <ompalloc/omp_handles.h>

#include "support/openmp.h"

#define EXPECT_OBJECT(name, number)                                                                \
    CHECK(sizeof(name) == 8 && *(const uint64_t *)opaque_pointer(&(name)) == (number))

CASE(predefined_names_are_objects_of_eight_bytes)
{
    EXPECT_OBJECT(omp_null_allocator, 0);
    EXPECT_OBJECT(omp_default_mem_alloc, 1);
    EXPECT_OBJECT(omp_large_cap_mem_alloc, 2);
    EXPECT_OBJECT(omp_const_mem_alloc, 3);
    EXPECT_OBJECT(omp_high_bw_mem_alloc, 4);
    EXPECT_OBJECT(omp_low_lat_mem_alloc, 5);
    EXPECT_OBJECT(omp_cgroup_mem_alloc, 6);
    EXPECT_OBJECT(omp_pteam_mem_alloc, 7);
    EXPECT_OBJECT(omp_thread_mem_alloc, 8);
}

CASE(they_work_in_calls_and_clauses)
{
    int value = 7;
    omp_set_default_allocator(omp_low_lat_mem_alloc);
    CHECK(omp_get_default_allocator() == omp_low_lat_mem_alloc);
    /* A clause that lost its allocator would fall to this one, and end the program. */
    omp_set_default_allocator(make_pool(1));
#pragma omp parallel num_threads(2) firstprivate(value) allocate(omp_high_bw_mem_alloc : value)
    CHECK(*(int *)opaque_pointer(&value) == 7);
}
