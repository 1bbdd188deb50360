/* Short ways to make allocators through ompalloc.h. */
#ifndef TESTS_STANDALONE_H
#define TESTS_STANDALONE_H

#include <ompalloc.h>

#include "blocks.h"
#include "case.h"
#include "process.h"

/* The arguments are traits, each written {key, value}. This gives their count and their array. */
#define TRAIT_LIST(...)                                                                            \
    COUNT(((struct oa_trait[]){__VA_ARGS__})), ((struct oa_trait[]){__VA_ARGS__})
#define CREATE(space, ...) create(space, TRAIT_LIST(__VA_ARGS__))

#define NO_FALLBACK {OA_TRAIT_FALLBACK, OA_FALLBACK_NULL}

static inline oa_allocator create(oa_space space, size_t count, const struct oa_trait *traits)
{
    oa_allocator allocator;
    oa_status status = oa_create_allocator(space, count, traits, &allocator);
    if (status != OA_OK)
        FAIL("oa_create_allocator: %s", oa_status_text(status));
    return allocator;
}

static inline oa_allocator create_pool(size_t bytes)
{
    return CREATE(OA_SPACE_DEFAULT, {OA_TRAIT_POOL_SIZE, bytes}, NO_FALLBACK);
}

/* The call that gave this result failed, for this reason. */
static inline bool refused(const void *result, oa_status reason)
{
    return !result && oa_last_status() == reason;
}

#endif
