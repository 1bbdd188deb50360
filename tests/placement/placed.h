/* Checks on whole allocators, for the cases that use omp.h. */
#ifndef TESTS_PLACED_H
#define TESTS_PLACED_H

#include "nodes.h"
#include "support/openmp.h"

#define TAKE_ON(nodes, size, allocator) EXPECT_ON(nodes, omp_alloc(size, allocator), size)

/* Blocks of all typical sizes, live at once, lie on these nodes. */
#define EXPECT_SERVES_FROM(nodes, allocator) serves_from_at(__FILE__, __LINE__, nodes, allocator)

static inline void serves_from_at(const char *file, int line, unsigned nodes, handle allocator)
{
    void *blocks[COUNT(typical_sizes)];
    for (size_t i = 0; i < COUNT(blocks); i++)
        blocks[i] = expect_on_at(file, line, nodes, omp_alloc(typical_sizes[i], allocator),
                                 typical_sizes[i]);
    for (size_t i = 0; i < COUNT(blocks); i++)
        omp_free(blocks[i], allocator);
}

static inline handle strict_hbm(void)
{
    return MAKE_IN(omp_high_bw_mem_space, OR_NULL);
}

#endif
