/* The OpenMP runtimes' allocator entry points. The names are theirs; handles and traits have the
 * same representation as ompalloc's own. */
#ifndef OA_ABI_OPENMP_H
#define OA_ABI_OPENMP_H

#include <ompalloc.h>

/* omp_init_allocator, for all its spellings. CALLER is where it was called from. */
oa_allocator oa_openmp_init_allocator(oa_space space, int64_t trait_count,
                                      const struct oa_trait *traits, const void *caller);

#endif
