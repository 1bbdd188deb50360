/* What clang and flang call, and libomp itself. THREAD is libomp's number for the caller. */
#include <stdlib.h>

#include "abi/openmp.h"
#include "allocator/allocate.h"
#include "allocator/lifecycle.h"
#include "allocator/task.h"

OA_PUBLIC void *__kmpc_alloc(int thread, size_t size, oa_allocator allocator)
{
    (void)thread;
    return oa_allocate_variable(1, size, allocator);
}

OA_PUBLIC void *__kmpc_allocate(int thread, size_t size, oa_allocator allocator)
    __attribute__((alias("__kmpc_alloc")));

OA_PUBLIC void *__kmpc_aligned_alloc(int thread, size_t alignment, size_t size,
                                     oa_allocator allocator)
{
    (void)thread;
    return oa_allocate_variable(alignment, size, allocator);
}

OA_PUBLIC void *__kmpc_calloc(int thread, size_t count, size_t size, oa_allocator allocator)
{
    (void)thread;
    return oa_allocate_zeroed(1, count, size, allocator);
}

OA_PUBLIC void *__kmpc_realloc(int thread, void *block, size_t size, oa_allocator allocator,
                               oa_allocator free_allocator)
{
    (void)thread;
    return oa_reallocate(block, size, allocator, free_allocator);
}

OA_PUBLIC void __kmpc_free(int thread, void *block, oa_allocator allocator)
{
    (void)thread;
    oa_release(block, allocator);
}

OA_PUBLIC oa_allocator __kmpc_init_allocator(int thread, oa_space space, int trait_count,
                                             const struct oa_trait *traits)
{
    (void)thread;
    return oa_openmp_init_allocator(space, trait_count, traits, OA_CALLER);
}

OA_PUBLIC void __kmpc_destroy_allocator(int thread, oa_allocator allocator)
{
    (void)thread;
    /* At exit libomp destroys its initial default, which is usually a predefined allocator. */
    if (allocator >= OA_FIRST_USER_INDEX)
        oa_allocator_destroy(allocator, OA_CALLER);
}

OA_PUBLIC void __kmpc_set_default_allocator(int thread, oa_allocator allocator)
{
    (void)thread;
    oa_allocator_set_default(allocator);
}

OA_PUBLIC oa_allocator __kmpc_get_default_allocator(int thread)
{
    (void)thread;
    return oa_allocator_get_default();
}

OA_PUBLIC void __kmpc_end_serialized_parallel(void *location, int thread)
{
    if (OA_UNLIKELY(!oa_task_end_serial_region(location, thread))) {
        oa_warn("%s was called, but libomp is not loaded", __func__);
        abort();
    }
}
