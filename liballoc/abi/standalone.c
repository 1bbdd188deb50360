/* The functions of ompalloc.h. */
#include "config.h"

#include "allocator/allocate.h"
#include "allocator/inspect.h"
#include "allocator/lifecycle.h"
#include "allocator/pointers.h"
#include "allocator/process.h"
#include "allocator/spaces.h"
#include "allocator/trim.h"

const char *oa_version(void)
{
    return PACKAGE_VERSION;
}

oa_status oa_space_of_nodes(size_t node_count, const int *nodes, oa_space *space)
{
    if (node_count == 0 || !nodes || !space)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot make a space: it needs nodes, and a result");
    struct oa_nodes set = {0};
    for (size_t i = 0; i < node_count; i++) {
        if (nodes[i] < 0 || nodes[i] >= OA_MAX_NODES)
            return oa_refuse(OA_BAD_ARGUMENT, "cannot make a space: %d is not a node", nodes[i]);
        oa_nodes_add(&set, nodes[i]);
    }
    oa_start();
    return oa_space_for_nodes(&set, space);
}

static oa_status refuse_creation(oa_status status, const char *reason)
{
    return status == OA_OK ? OA_OK : oa_refuse(status, "cannot create an allocator: %s", reason);
}

oa_status oa_create_allocator(oa_space space, size_t trait_count, const struct oa_trait *traits,
                              oa_allocator *allocator)
{
    struct oa_complaint complaint;
    if (!allocator)
        return refuse_creation(OA_BAD_ARGUMENT, "no place for the result");
    return refuse_creation(
        oa_allocator_create(space, trait_count, traits, OA_CALLER, allocator, &complaint),
        complaint.text);
}

OA_INLINE oa_status create_over(const char *path, void *buffer, size_t size, size_t trait_count,
                                const struct oa_trait *traits, oa_allocator *allocator)
{
    struct oa_complaint complaint;
    if (!allocator)
        return refuse_creation(OA_BAD_ARGUMENT, "no place for the result");
    return refuse_creation(oa_allocator_create_over(path, buffer, size, trait_count, traits,
                                                    OA_CALLER, allocator, &complaint),
                           complaint.text);
}

oa_status oa_create_buffer_allocator(void *buffer, size_t size, size_t trait_count,
                                     const struct oa_trait *traits, oa_allocator *allocator)
{
    return create_over(NULL, buffer, size, trait_count, traits, allocator);
}

oa_status oa_create_file_allocator(const char *path, size_t size, size_t trait_count,
                                   const struct oa_trait *traits, oa_allocator *allocator)
{
    return create_over(path ? path : "", NULL, size, trait_count, traits, allocator);
}

oa_status oa_destroy_allocator(oa_allocator allocator)
{
    return oa_allocator_destroy(allocator, OA_CALLER);
}

oa_status oa_set_default_allocator(oa_allocator allocator)
{
    return oa_allocator_set_default(allocator);
}

oa_allocator oa_get_default_allocator(void)
{
    return oa_allocator_get_default();
}

void *oa_alloc(size_t size, oa_allocator allocator)
{
    return oa_allocate(1, size, allocator);
}

void *oa_aligned_alloc(size_t alignment, size_t size, oa_allocator allocator)
{
    return oa_allocate(alignment, size, allocator);
}

void *oa_calloc(size_t count, size_t size, oa_allocator allocator)
{
    return oa_allocate_zeroed(1, count, size, allocator);
}

void *oa_aligned_calloc(size_t alignment, size_t count, size_t size, oa_allocator allocator)
{
    return oa_allocate_zeroed(alignment, count, size, allocator);
}

void *oa_realloc(void *block, size_t size, oa_allocator allocator)
{
    return oa_reallocate(block, size, allocator, 0);
}

void oa_free(void *block)
{
    oa_release(block, 0);
}

size_t oa_usable_size(const void *pointer)
{
    struct oa_block block;
    const char *real = oa_find_around(pointer, &block);
    return real ? block.size - oa_min(block.size, (size_t)(real - block.base)) : 0;
}

oa_allocator oa_owner(const void *pointer)
{
    struct oa_block block;
    return oa_find_around(pointer, &block) ? block.heap->pool->owner : 0;
}

oa_status oa_block_nodes(const void *block, size_t count, size_t *bytes)
{
    return oa_count_block_nodes(block, count, bytes);
}

oa_status oa_move(void *block, oa_space space)
{
    return oa_move_block(block, space);
}

void oa_trim(void)
{
    oa_give_back_all();
}
