/* The Fortran names. The routines that allocate and free are bind(c), and need none. */
#include "abi/openmp.h"
#include "allocator/lifecycle.h"
#include "machine/openmp.h"

/* libgomp's module passes a handle by reference and libomp's by value. Only a value that could be
 * both a handle and an address, in a program that is not position-independent, is in doubt. */
static oa_allocator handle_from(const oa_allocator *argument)
{
    uintptr_t value = (uintptr_t)argument;
    if (value < OA_FIRST_USER_INDEX)
        return value;
    const struct oa_runtime *runtime = value >> OA_HANDLE_BITS == 0 ? oa_runtime_find() : NULL;
    bool by_value = value >> OA_HANDLE_BITS == 0 &&
                    (runtime ? runtime->is_libomp : oa_handle_find(value) != NULL);
    return by_value ? value : *argument;
}

OA_PUBLIC oa_allocator omp_init_allocator_(const oa_space *space, const int32_t *trait_count,
                                           const struct oa_trait *traits)
{
    return oa_openmp_init_allocator(*space, *trait_count, traits, OA_CALLER);
}

OA_PUBLIC oa_allocator omp_init_allocator_8_(const oa_space *space, const int64_t *trait_count,
                                             const struct oa_trait *traits)
{
    return oa_openmp_init_allocator(*space, *trait_count, traits, OA_CALLER);
}

OA_PUBLIC void omp_destroy_allocator_(const oa_allocator *allocator)
{
    oa_allocator_destroy(handle_from(allocator), OA_CALLER);
}

OA_PUBLIC void omp_set_default_allocator_(const oa_allocator *allocator)
{
    oa_allocator_set_default(handle_from(allocator));
}

OA_PUBLIC oa_allocator omp_get_default_allocator_(void)
{
    return oa_allocator_get_default();
}
