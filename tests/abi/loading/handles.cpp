// Both public headers, from C++.
#include <ompalloc.h>
#include <ompalloc/omp_handles.h>

#include "require.h"

static_assert(sizeof(omp_null_allocator) == 8 && sizeof(omp_default_mem_alloc) == 8, "");

template <typename Value> static void privatize(Value value)
{
#pragma omp parallel num_threads(2) firstprivate(value) allocate(omp_large_cap_mem_alloc : value)
    REQUIRE(value == 7 && oa_owner(&value) == oa_large_cap_mem_alloc);
}

int main()
{
    const omp_allocator_handle_t *object = &omp_const_mem_alloc;
    omp_set_default_allocator(*object);
    void *block = omp_alloc(100);
    REQUIRE(oa_owner(block) == oa_const_mem_alloc);
    omp_free(block);
    privatize(7);
}
