/* omp.h, with the predefined allocators as 8-byte objects.
 *
 * omp.h makes them enumerators, so that in C sizeof(omp_null_allocator) is 4 while
 * sizeof(omp_allocator_handle_t) is 8, and passing one through varargs or by address goes wrong.
 * Include this header instead of omp.h or after it, and link with ompalloc.
 *
 * Being objects, the names are no longer constants: they cannot label a case or initialise a static
 * variable in C, and under default(none) they must be listed. */
#ifndef OMPALLOC_OMP_HANDLES_H
#define OMPALLOC_OMP_HANDLES_H

#include <omp.h>

#define OA_OMP_HANDLE(name) extern const omp_allocator_handle_t oa_##name __asm__(#name)

#ifdef __cplusplus
extern "C" {
#endif
OA_OMP_HANDLE(omp_null_allocator);
OA_OMP_HANDLE(omp_default_mem_alloc);
OA_OMP_HANDLE(omp_large_cap_mem_alloc);
OA_OMP_HANDLE(omp_const_mem_alloc);
OA_OMP_HANDLE(omp_high_bw_mem_alloc);
OA_OMP_HANDLE(omp_low_lat_mem_alloc);
OA_OMP_HANDLE(omp_cgroup_mem_alloc);
OA_OMP_HANDLE(omp_pteam_mem_alloc);
OA_OMP_HANDLE(omp_thread_mem_alloc);
#ifdef __cplusplus
}
#endif

#undef OA_OMP_HANDLE

#define omp_null_allocator oa_omp_null_allocator
#define omp_default_mem_alloc oa_omp_default_mem_alloc
#define omp_large_cap_mem_alloc oa_omp_large_cap_mem_alloc
#define omp_const_mem_alloc oa_omp_const_mem_alloc
#define omp_high_bw_mem_alloc oa_omp_high_bw_mem_alloc
#define omp_low_lat_mem_alloc oa_omp_low_lat_mem_alloc
#define omp_cgroup_mem_alloc oa_omp_cgroup_mem_alloc
#define omp_pteam_mem_alloc oa_omp_pteam_mem_alloc
#define omp_thread_mem_alloc oa_omp_thread_mem_alloc

#endif
