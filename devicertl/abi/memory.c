/* The routines that allocate. They are always inlined: see allocate in allocator/allocate.c. */
#include "abi/compiler.h"
#include "allocator/allocate.h"
#include "base/message.h"
#include "team/place.h"

OA_INLINE void *omp_alloc(size_t size, oa_allocator allocator)
{
    return oa_kernel_allocate(1, size, allocator);
}

OA_INLINE void *omp_aligned_alloc(size_t alignment, size_t size, oa_allocator allocator)
{
    return oa_kernel_allocate(alignment, size, allocator);
}

OA_INLINE void *omp_calloc(size_t count, size_t size, oa_allocator allocator)
{
    return oa_kernel_allocate_zeroed(1, count, size, allocator);
}

OA_INLINE void *omp_aligned_calloc(size_t alignment, size_t count, size_t size,
                                   oa_allocator allocator)
{
    return oa_kernel_allocate_zeroed(alignment, count, size, allocator);
}

OA_INLINE void *omp_realloc(void *block, size_t size, oa_allocator allocator,
                            OA_UNUSED oa_allocator free_allocator)
{
    return oa_kernel_reallocate(block, size, allocator);
}

void omp_free(void *block, OA_UNUSED oa_allocator allocator)
{
    oa_kernel_release(block);
}

oa_allocator omp_init_allocator(oa_space space, int trait_count, const struct oa_trait *traits)
{
    return oa_device_handle_create(space, trait_count, traits);
}

void omp_destroy_allocator(oa_allocator allocator)
{
    oa_handle_destroy(allocator);
}

void omp_set_default_allocator(oa_allocator allocator)
{
    struct oa_policy unused;
    if (oa_policy_of(allocator, &unused))
        oa_controls_to_change()->allocator = allocator;
    else
        OA_WARN_ONCE("omp_set_default_allocator: %#lx is not an allocator", allocator, 0);
}

oa_allocator omp_get_default_allocator(void)
{
    return oa_controls()->allocator;
}

/* These two are for variables, whose addresses generated code does not test. */
OA_INLINE void *__kmpc_aligned_alloc(OA_UNUSED int32_t caller, size_t alignment, size_t size,
                                     oa_allocator allocator)
{
    void *block = oa_kernel_allocate(alignment, size, allocator);
    if (!block && size > 0)
        oa_stop("allocator %#lx has no room for a variable of %lu bytes; raise its pool_size or "
                "OMPALLOC_DEVICE_HEAP",
                allocator, size);
    return block;
}

OA_INLINE void *__kmpc_alloc(int32_t caller, size_t size, oa_allocator allocator)
{
    return __kmpc_aligned_alloc(caller, 1, size, allocator);
}

void __kmpc_free(OA_UNUSED int32_t caller, void *block, OA_UNUSED oa_allocator allocator)
{
    oa_kernel_release(block);
}

/* The dynamic shared memory that the launch asked for. */
void *llvm_omp_target_dynamic_shared_alloc(void)
{
    extern __attribute__((address_space(3))) _Alignas(64) char __ompalloc_dynamic_shared[];
    return (void *)__ompalloc_dynamic_shared;
}
