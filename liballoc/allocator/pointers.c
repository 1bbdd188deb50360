#include "allocator/pointers.h"

#include "allocator/plan.h"

static enum oa_pointer_kind look_around(const void *pointer, struct oa_block *block)
{
    enum oa_pointer_kind kind = oa_block_around(pointer, block);
    if (kind != OA_POINTER_LIVE || !block->heap->observer)
        return kind;
    block->size = oa_observed_size(block);
    return oa_site_of(block) != 0 ? OA_POINTER_LIVE : OA_POINTER_FREED;
}

const char *oa_find_around(const void *pointer, struct oa_block *block)
{
    pointer = oa_shadow_resolve(pointer, true);
    return look_around(pointer, block) == OA_POINTER_LIVE ? pointer : NULL;
}

void oa_refuse_pointer(const void *pointer, const char *action)
{
    struct oa_block block;
    switch (look_around(pointer, &block)) {
    case OA_POINTER_LIVE:
        oa_refuse(OA_BAD_POINTER, "cannot %s %p: it points %td bytes into the block at %p", action,
                  pointer, (const char *)pointer - block.base, (void *)block.base);
        break;
    case OA_POINTER_FREED:
        oa_refuse(OA_BAD_POINTER, "cannot %s %p: it is already free (a double free?)", action,
                  pointer);
        break;
    case OA_POINTER_FOREIGN:
        oa_refuse(OA_BAD_POINTER, "cannot %s %p: it is not from ompalloc, or is already free",
                  action, pointer);
        break;
    }
}

bool oa_take_back_slowly(void *pointer, const char *action, uint64_t handle, const void *caller,
                         struct oa_block *block)
{
    if (oa_block_at(oa_shadow_resolve(pointer, false), block) &&
        (!block->heap->observer || oa_site_of(block) != 0)) {
        if (block->heap->observer && oa_is_checking())
            oa_check_return(block, oa_plan_covers(handle) ? OA_NULL_HANDLE : handle, caller);
        return true;
    }
    if (oa_is_checking()) {
        oa_check_stray(pointer, caller);
        oa_fail(OA_BAD_POINTER);
    } else {
        oa_refuse_pointer(pointer, action);
    }
    if (oa_has_shadows)
        oa_shadow_stray(pointer);
    return false;
}
