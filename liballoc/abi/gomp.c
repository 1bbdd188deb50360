/* What gcc and gfortran call for allocate directives and clauses. */
#include "allocator/allocate.h"

OA_PUBLIC void *GOMP_alloc(size_t alignment, size_t size, oa_allocator allocator)
{
    return oa_allocate_variable(alignment, size, allocator);
}

OA_PUBLIC void GOMP_free(void *block, oa_allocator allocator)
{
    oa_release(block, allocator);
}
