#include "allocator/general.h"

#include <stdlib.h>

#include "allocator/allocate.h"
#include "allocator/chain.h"
#include "allocator/lifecycle.h"
#include "allocator/predefined.h"
#include "allocator/task.h"
#include "allocator/watched.h"
#include "observe/tally.h"

/* False if the request is for nothing. An impossible size still goes down the chain, for abort_fb.
 */
static bool check_size(size_t size)
{
    if (size > OA_BLOCK_MAX)
        oa_warn("cannot allocate %zu bytes: no address space is that large", size);
    if (size == 0)
        oa_fail(OA_OK);
    return size != 0;
}

static bool check_alignment(size_t alignment)
{
    if (oa_is_power_of_two(alignment) && alignment <= OA_MAX_ALIGNMENT)
        return true;
    oa_refuse(OA_BAD_ARGUMENT, "cannot allocate: alignment %zu is not a power of two up to 1 GiB",
              alignment);
    return false;
}

OA_INLINE bool try_tallies(size_t size, size_t alignment, uint64_t handle, const void *caller,
                           void **block)
{
    struct oa_sheet *sheet = oa_own_sheet;
    if (!sheet || !oa_is_power_of_two(alignment))
        return false;
    const struct oa_site_shortcut *shortcut =
        oa_tally_find(sheet, caller, handle != OA_NULL_HANDLE ? handle : oa_default_if_common());
    return shortcut && oa_tally_alloc(shortcut, size, oa_alignment_mask(alignment), false, block);
}

void *oa_allocate_slowly(size_t size, uint64_t handle, const void *caller, size_t alignment)
{
    if (!check_alignment(alignment) || !check_size(size))
        return NULL;
    if (handle == OA_NULL_HANDLE)
        handle = oa_allocator_get_default();
    void *block;
    if (size <= OA_SMALL_MAX &&
        (oa_fast_alloc(size, oa_alignment_mask(alignment), handle, true, &block) ||
         try_tallies(size, alignment, handle, caller, &block)))
        return block;
    return oa_serve(handle, &(struct oa_order){size, alignment, .origin.caller = caller});
}

void *oa_allocate_variable_further(size_t alignment, size_t size, uint64_t handle,
                                   const void *caller)
{
    void *block = oa_allocate_aligned(alignment, size, handle, caller);
    if (!block && size != 0) {
        oa_warn("cannot allocate %zu bytes for a variable in an allocate directive or clause: %s",
                size, oa_status_text(oa_last_status()));
        abort();
    }
    return block;
}

void *oa_clear_anywhere(void *block, size_t size)
{
    if (oa_contents_clear(block, size) == OA_OK)
        return block;
    oa_release(block, OA_NULL_HANDLE);
    return NULL;
}

void *oa_allocate_zeroed_slowly(size_t alignment, size_t count, size_t size, uint64_t handle,
                                const void *caller)
{
    struct oa_order order = {.alignment = alignment, .origin.caller = caller, .wants_zeros = true};
    bool overflows = __builtin_mul_overflow(count, size, &order.size);
    if (!overflows && try_tallies(order.size, alignment, handle, caller, &order.block))
        return oa_clear(order.block, order.size);
    if (!check_alignment(alignment))
        return NULL;
    if (overflows) {
        oa_warn("cannot allocate %zu times %zu bytes: the product overflows", count, size);
        order.size = SIZE_MAX;
    } else if (!check_size(order.size)) {
        return NULL;
    }
    void *block = oa_serve(handle, &order);
    if (!block || order.zeroed)
        return block;
    const struct oa_provider *provider = oa_page_map_get(block)->heap->backend->provider;
    if (!provider->unreachable && provider->hooks && provider->hooks->clear &&
        provider->hooks->clear(provider, block, order.size) == OA_OK)
        return block;
    return oa_clear(block, order.size);
}

/* A block that came from a fallback keeps the first allocator's alignment. That is not recorded per
 * block, but it is no more than the block has, or than its owner was ever asked for. */
static size_t alignment_to_keep(const struct oa_block *block)
{
    const struct oa_allocator *owner = oa_handle_find(block->heap->pool->owner);
    /* Relaxed: see note_borrowed_alignment. */
    size_t borrowed =
        owner ? atomic_load_explicit(&owner->borrowed_alignment, memory_order_relaxed) : 0;
    return oa_max(oa_min(borrowed, oa_lowest_bit((uintptr_t)block->base)), 1);
}

void *oa_reallocate(void *block, size_t size, uint64_t handle, uint64_t old_handle,
                    const void *caller)
{
    if (!block)
        return oa_allocate_aligned(1, size, handle, caller);
    struct oa_block old;
    if (!oa_take_back(block, "reallocate", old_handle, caller, &old))
        return NULL;
    if (!check_size(size)) {
        if (old.heap->stats)
            oa_watched_free(&old, caller);
        else
            oa_block_free(&old, 0);
        return NULL;
    }
    bool stays = handle == OA_NULL_HANDLE;
    struct oa_order order = {size, stays ? alignment_to_keep(&old) : 1, .old = &old,
                             .origin.caller = caller};
    return oa_serve(stays ? old.heap->pool->owner : handle, &order);
}

void oa_release_slowly(void *block, uint64_t handle, const void *caller)
{
    struct oa_block found;
    if (block && oa_take_back(block, "free", handle, caller, &found) &&
        !(found.heap->stats ? oa_watched_free(&found, caller) : oa_block_free(&found, 0)))
        oa_refuse(OA_BAD_POINTER, "cannot free %p: another thread has just freed it (double free)",
                  block);
}
