/* An allocator written as text, as in OMP_ALLOCATOR:
 *
 *     omp_high_bw_mem_alloc
 *     omp_large_cap_mem_space
 *     omp_default_mem_space:alignment=64,pool_size=8GiB,fallback=null_fb */
#ifndef OA_ALLOCATOR_NOTATION_H
#define OA_ALLOCATOR_NOTATION_H

#include "allocator/traits.h"

/* The descriptor has a handle only if TEXT names a predefined allocator. With SHORT_NAMES,
 * "high_bw" also stands for omp_high_bw_mem_alloc, or with traits for its space. */
oa_status oa_descriptor_from_text(struct oa_text text, bool short_names,
                                  struct oa_descriptor *descriptor, struct oa_complaint *complaint);

/* The allocator and the least block size for a program's malloc. MIN_SIZE_TEXT may be NULL. */
oa_status oa_malloc_settings_from_text(const char *allocator, const char *min_size_text,
                                       struct oa_descriptor *descriptor, size_t *min_size,
                                       struct oa_complaint *complaint);

#endif
