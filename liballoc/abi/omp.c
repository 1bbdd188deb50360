/* The routines of OpenMP 5.0 to 5.2. */
#include <inttypes.h>

#include "abi/openmp.h"
#include "allocator/allocate.h"
#include "allocator/lifecycle.h"
#include "allocator/process.h"
#include "allocator/startup.h"
#include "allocator/task.h"
#include "allocator/traits.h"
#include "machine/openmp.h"

/* For ompalloc/omp_handles.h. libomp has objects of the same names and values. */
OA_PUBLIC const oa_allocator omp_null_allocator = 0, omp_default_mem_alloc = 1,
                             omp_large_cap_mem_alloc = 2, omp_const_mem_alloc = 3,
                             omp_high_bw_mem_alloc = 4, omp_low_lat_mem_alloc = 5,
                             omp_cgroup_mem_alloc = 6, omp_pteam_mem_alloc = 7,
                             omp_thread_mem_alloc = 8;

__attribute__((constructor)) static void at_load(void)
{
    oa_start();
    oa_settings_finish();
    const char *winner = oa_runtime_bypass();
    /* A program that has only swapped libomptarget means to keep its runtime's allocators. */
    if (winner && !oa_only_offload_needs_us())
        oa_warn("loaded but bypassed: omp_alloc and its family come from %s. Put -lompalloc before "
                "that library on the link line, or use 'ompalloc run'",
                winner);
}

oa_allocator oa_openmp_init_allocator(oa_space space, int64_t trait_count,
                                      const struct oa_trait *traits, const void *caller)
{
    struct oa_complaint complaint;
    oa_allocator handle = 0;
    oa_status status = trait_count < 0 ? oa_complain(&complaint, OA_BAD_ARGUMENT,
                                                     "the count of traits is %" PRId64, trait_count)
                                       : oa_allocator_create(space, (size_t)trait_count, traits,
                                                             caller, &handle, &complaint);
    /* A runtime that is starting calls this for OMP_ALLOCATOR. It must not be called back, and
     * ompalloc has had its own say about the value. */
    if (status != OA_OK && !oa_runtime_contains(caller))
        oa_refuse(status, "cannot create an allocator: %s", complaint.text);
    if (status == OA_OK && oa_pools_follow_teams(&oa_handle_find(handle)->descriptor) &&
        !oa_runtime_contains(caller))
        oa_task_name_group();
    return handle;
}

OA_PUBLIC oa_allocator omp_init_allocator(oa_space space, int trait_count,
                                          const struct oa_trait *traits)
{
    return oa_openmp_init_allocator(space, trait_count, traits, OA_CALLER);
}

OA_PUBLIC void omp_destroy_allocator(oa_allocator allocator)
{
    oa_allocator_destroy(allocator, OA_CALLER);
}

OA_PUBLIC void omp_set_default_allocator(oa_allocator allocator)
{
    oa_allocator_set_default(allocator);
}

OA_PUBLIC oa_allocator omp_get_default_allocator(void)
{
    return oa_allocator_get_default();
}

OA_PUBLIC void *omp_alloc(size_t size, oa_allocator allocator)
{
    return oa_allocate(1, size, allocator);
}

OA_PUBLIC void *omp_aligned_alloc(size_t alignment, size_t size, oa_allocator allocator)
{
    return oa_allocate(alignment, size, allocator);
}

OA_PUBLIC void *omp_calloc(size_t count, size_t size, oa_allocator allocator)
{
    return oa_allocate_zeroed(1, count, size, allocator);
}

OA_PUBLIC void *omp_aligned_calloc(size_t alignment, size_t count, size_t size,
                                   oa_allocator allocator)
{
    return oa_allocate_zeroed(alignment, count, size, allocator);
}

OA_PUBLIC void *omp_realloc(void *block, size_t size, oa_allocator allocator,
                            oa_allocator free_allocator)
{
    return oa_reallocate(block, size, allocator, free_allocator);
}

OA_PUBLIC void omp_free(void *block, oa_allocator allocator)
{
    oa_release(block, allocator);
}
