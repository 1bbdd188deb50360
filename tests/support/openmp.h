/* Short ways to make and question allocators, through omp.h alone. */
#ifndef TESTS_OPENMP_H
#define TESTS_OPENMP_H

#include <omp.h>

#include "blocks.h"
#include "case.h"
#include "process.h"

typedef omp_allocator_handle_t handle;

/* The arguments are traits, each written {key, value}. Only TRY_MAKE may give a null handle. */
#define TRAITS(...) COUNT(((omp_alloctrait_t[]){__VA_ARGS__})), ((omp_alloctrait_t[]){__VA_ARGS__})
#define TRY_MAKE(...) omp_init_allocator(omp_default_mem_space, TRAITS(__VA_ARGS__))
#define MAKE_IN(space, ...) made(omp_init_allocator(space, TRAITS(__VA_ARGS__)))
#define MAKE(...) MAKE_IN(omp_default_mem_space, __VA_ARGS__)

#define ALIGNMENT(bytes) {omp_atk_alignment, bytes}
#define POOL_SIZE(bytes) {omp_atk_pool_size, bytes}
#define ACCESS(scope) {omp_atk_access, omp_atv_##scope}
#define PARTITION(kind) {omp_atk_partition, omp_atv_##kind}
#define PINNED {omp_atk_pinned, omp_atv_true}
#define OR_NULL {omp_atk_fallback, omp_atv_null_fb}
#define OR_ABORT {omp_atk_fallback, omp_atv_abort_fb}
#define OR_ELSE(other)                                                                             \
    {omp_atk_fallback, omp_atv_allocator_fb},                                                      \
    {                                                                                              \
        omp_atk_fb_data, other                                                                     \
    }

static inline handle made(handle allocator)
{
    CHECK(allocator != omp_null_allocator);
    return allocator;
}

static inline handle make_pool(size_t bytes)
{
    return MAKE(POOL_SIZE(bytes), OR_NULL);
}

/* A block that holds the pattern of seed 0. */
static inline void *take(size_t size, handle allocator)
{
    return fill(omp_alloc(size, allocator), size, 0);
}

static inline bool grants(handle allocator, size_t size)
{
    void *block = opaque_pointer(omp_alloc(opaque_size(size), allocator));
    bool granted = block != NULL;
    omp_free(block, allocator);
    return granted;
}

static inline bool has_room_for_exactly(handle allocator, size_t size)
{
    return (size == 0 || grants(allocator, size)) && !grants(allocator, size + 1);
}

/* Several live blocks are looked at, since one may be aligned by luck. */
static inline bool aligns_to(handle allocator, size_t size, size_t alignment)
{
    void *blocks[6];
    bool all = true;
    for (size_t i = 0; i < COUNT(blocks); i++) {
        blocks[i] = omp_alloc(size, allocator);
        all &= is_aligned(blocks[i], alignment);
    }
    for (size_t i = 0; i < COUNT(blocks); i++)
        omp_free(blocks[i], allocator);
    return all;
}

/* One size for each path that a block may take, and the edges between them. */
static const size_t typical_sizes[] = {
    1, 24, 1000, 4 * KIB, 16 * KIB + 1, 64 * KIB, 300 * KIB + 7, 2 * MIB, 5 * MIB + 1};

#define EACH_SIZE(size)                                                                            \
    for (size_t size##_index = 0, size;                                                            \
         size##_index < COUNT(typical_sizes) && ((size) = typical_sizes[size##_index]);            \
         size##_index++)

#endif
