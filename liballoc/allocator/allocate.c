#include "allocator/allocate.h"

#include <stdlib.h>

#include "allocator/fallback.h"
#include "allocator/lifecycle.h"
#include "allocator/plan.h"
#include "allocator/pointers.h"
#include "allocator/predefined.h"
#include "allocator/task.h"
#include "heap/cached.h"

/* ---- Arguments ---- */

/* False if the request is for nothing. An impossible size still goes to the fallbacks, for the sake
 * of abort_fb. */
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

/* ---- Allocating ---- */

OA_INLINE bool take_bound(size_t size, size_t alignment, uint64_t handle, const void *caller,
                          struct oa_block *block)
{
    if (OA_UNLIKELY(!oa_is_power_of_two(alignment) ||
                    !oa_bound_alloc(handle, size, alignment, block)))
        return false;
    if (block->heap->observer)
        oa_observe_bound(block, size, caller);
    return true;
}

/* While all tasks have one default, the null handle is an alias for it in the cache index. */
static void *serve(uint64_t handle, struct oa_request *request)
{
    if (handle != OA_NULL_HANDLE)
        return oa_serve_with_fallbacks(handle, request);
    void *block = oa_serve_with_fallbacks(oa_allocator_get_default(), request);
    oa_alias_common_default();
    return block;
}

/* The null handle stays itself unless tasks have chosen defaults of their own. */
OA_INLINE uint64_t resolve(uint64_t handle)
{
    return handle == OA_NULL_HANDLE && oa_default_if_common() == OA_NULL_HANDLE
               ? oa_allocator_get_default()
               : handle;
}

OA_INLINE bool is_planned(uint64_t handle)
{
    return OA_UNLIKELY(oa_has_plan) &&
           oa_plan_covers(handle != OA_NULL_HANDLE ? handle : oa_default_if_common());
}

OA_INLINE void *allocate_planned(size_t size, uint64_t handle, const void *caller, size_t alignment)
{
    struct oa_choice choice = oa_plan_choose(handle, size, NULL, caller);
    void *block = oa_try_fast_path(alignment, size, choice.handle);
    return oa_plan_settle(
        choice, block ? block : oa_allocate_slowly(size, choice.handle, caller, alignment));
}

static __attribute__((noinline)) void *allocate(size_t size, uint64_t handle, const void *caller,
                                                size_t alignment)
{
    struct oa_block block;
    handle = resolve(handle);
    if (is_planned(handle))
        return allocate_planned(size, handle, caller, alignment);
    if (OA_LIKELY(take_bound(size, alignment, handle, caller, &block)))
        return block.base;
    if (!check_alignment(alignment) || !check_size(size))
        return NULL;
    return serve(handle, &(struct oa_request){size, alignment, .caller = caller});
}

static __attribute__((noinline)) void *observe_slowly(void *pointer, size_t size,
                                                      const void *caller)
{
    struct oa_block block;
    if (oa_block_at(pointer, &block))
        oa_observe_bound(&block, size, caller);
    return pointer;
}

typedef void *allocate_function(size_t size, uint64_t handle, const void *caller, size_t alignment);

OA_INLINE void *allocate_cached(size_t size, uint64_t handle, const void *caller, size_t alignment,
                                bool is_simple, allocate_function *otherwise)
{
    struct oa_block block;
    if (OA_UNLIKELY(!oa_cached_alloc(size, alignment, handle, is_simple, &block)))
        return otherwise(size, handle, caller, alignment);
    if ((is_simple || block.heap->observer) && OA_UNLIKELY(!oa_observe_cached(&block, caller)))
        return observe_slowly(block.base, size, caller);
    return block.base;
}

static __attribute__((noinline)) void *allocate_any_cached(size_t size, uint64_t handle,
                                                           const void *caller, size_t alignment)
{
    return allocate_cached(size, handle, caller, alignment, false, allocate);
}

void *oa_allocate_slowly(size_t size, uint64_t handle, const void *caller, size_t alignment)
{
    return OA_LIKELY(oa_is_power_of_two(alignment))
               ? allocate_cached(size, handle, caller, alignment, true, allocate_any_cached)
               : allocate(size, handle, caller, alignment);
}

void *oa_allocate_variable_slowly(size_t alignment, size_t size, uint64_t handle,
                                  const void *caller)
{
    void *block = oa_allocate_slowly(size, handle, caller, alignment);
    if (!block && size != 0) {
        oa_warn("cannot allocate %zu bytes for a variable in an allocate directive or clause: %s",
                size, oa_status_text(oa_last_status()));
        abort();
    }
    return block;
}

void *oa_allocate_zeroed_slowly(size_t alignment, size_t count, size_t size, uint64_t handle,
                                const void *caller)
{
    struct oa_request request = {.alignment = alignment, .caller = caller, .wants_zeros = true};
    struct oa_block block;
    bool overflows = __builtin_mul_overflow(count, size, &request.size);
    handle = resolve(handle);
    if (is_planned(handle)) {
        struct oa_choice choice =
            oa_plan_choose(handle, overflows ? 0 : request.size, NULL, caller);
        return oa_plan_settle(
            choice, oa_allocate_zeroed_slowly(alignment, count, size, choice.handle, caller));
    }
    /* A larger block may be known to read as zeros, and is then not touched. */
    if (!overflows && request.size <= OA_SMALL_MAX &&
        take_bound(request.size, alignment, handle, caller, &block)) {
        if (oa_provider_clear(block.heap->backend->provider, block.base, request.size) == OA_OK)
            return block.base;
        oa_release_slowly(block.base, OA_NULL_HANDLE, caller);
        return NULL;
    }
    if (!check_alignment(alignment))
        return NULL;
    if (overflows) {
        oa_warn("cannot allocate %zu times %zu bytes: the product overflows", count, size);
        request.size = SIZE_MAX;
    } else if (!check_size(request.size)) {
        return NULL;
    }
    return serve(handle, &request);
}

/* ---- Resizing and freeing ---- */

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

OA_INLINE bool free_block(const struct oa_block *block, const void *caller)
{
    return block->heap->observer ? oa_observe_free(block, caller) : oa_block_free(block, 0);
}

void *oa_reallocate_slowly(void *pointer, size_t size, uint64_t handle, uint64_t old_handle,
                           const void *caller)
{
    if (!pointer)
        return oa_allocate_slowly(size, handle, caller, 1);
    struct oa_block old;
    if (!oa_take_back(pointer, "reallocate", old_handle, caller, &old))
        return NULL;
    if (!check_size(size)) {
        free_block(&old, caller);
        return NULL;
    }
    struct oa_request request = {size, 1, .caller = caller, .old = &old};
    if (handle == OA_NULL_HANDLE) {
        handle = old.heap->pool->owner;
        request.alignment = alignment_to_keep(&old);
        void *block = request.alignment == 1 ? oa_fast_realloc(pointer, size, handle, false) : NULL;
        if (block)
            return block;
    }
    if (!is_planned(handle))
        return oa_serve_with_fallbacks(handle, &request);
    struct oa_choice choice = oa_plan_choose(handle, size, &old, caller);
    return oa_plan_settle(choice, oa_serve_with_fallbacks(choice.handle, &request));
}

static __attribute__((noinline)) void release(void *pointer, uint64_t handle, const void *caller)
{
    struct oa_block block;
    if (pointer && oa_take_back(pointer, "free", handle, caller, &block) &&
        !free_block(&block, caller))
        oa_refuse(OA_BAD_POINTER, "cannot free %p: another thread has just freed it (double free)",
                  pointer);
}

static __attribute__((noinline)) void release_unobserved(void *pointer)
{
    struct oa_block block;
    if (oa_block_at(pointer, &block))
        oa_block_free(&block, 0);
}

OA_INLINE void release_cached(void *pointer, uint64_t handle, const void *caller,
                              struct oa_extent *slab, bool is_simple)
{
    struct oa_block block;
    if (OA_UNLIKELY(!oa_cached_find(slab, pointer, is_simple, &block)) ||
        ((is_simple || block.heap->observer) && OA_UNLIKELY(!oa_observe_cached_free(&block))))
        release(pointer, handle, caller);
    else if (OA_UNLIKELY(!oa_cached_free(&block, is_simple)))
        release_unobserved(pointer);
}

static __attribute__((noinline)) void release_observed(void *pointer, uint64_t handle,
                                                       const void *caller, struct oa_extent *slab)
{
    release_cached(pointer, handle, caller, slab, true);
}

static __attribute__((noinline)) void release_any_cached(void *pointer, uint64_t handle,
                                                         const void *caller, struct oa_extent *slab)
{
    release_cached(pointer, handle, caller, slab, false);
}

void oa_release_slowly(void *pointer, uint64_t handle, const void *caller)
{
    struct oa_extent *slab = oa_page_map_get(pointer);
    if (OA_LIKELY(slab && slab->pooled_bin_offset != 0)) {
        if (OA_UNLIKELY(!oa_fast_free_pooled(slab, pointer)))
            release(pointer, 0, caller);
    } else if (!slab || slab->state != OA_EXTENT_SLAB || !slab->infos) {
        release(pointer, handle, caller);
    } else if (slab->heap->is_only_observed) {
        release_observed(pointer, handle, caller, slab);
    } else {
        release_any_cached(pointer, handle, caller, slab);
    }
}
