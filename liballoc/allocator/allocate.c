#include "allocator/allocate.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "allocator/devices.h"
#include "allocator/inspect.h"
#include "allocator/lifecycle.h"
#include "allocator/predefined.h"
#include "allocator/route.h"
#include "allocator/spaces.h"
#include "allocator/task.h"
#include "heap/contents.h"

/* A request on its way along a chain of fallbacks. */
struct order {
    size_t size, alignment;
    const struct oa_block *old; /* the block to replace, or NULL */
    void *block;
    bool zeroed;
};

/* ---- One allocator ---- */

/* Sets binding->handle to zero if the answer holds for this call only. */
static oa_status choose_heap(struct oa_entry *entry, struct oa_heap **heap,
                             struct oa_binding *binding)
{
    const struct oa_descriptor *traits = &entry->descriptor;
    /* Acquire and release: the route is complete when it is seen. Threads that race find the same.
     */
    struct oa_route *route = atomic_load_explicit(&entry->route, memory_order_acquire);
    if (!route) {
        route = oa_route_for(traits);
        if (!route)
            return OA_OUT_OF_MEMORY;
        atomic_store_explicit(&entry->route, route, memory_order_release);
    }
    struct oa_source *source;
    int device;
    binding->cpu = OA_ANY_CPU;
    oa_status status = oa_device_source(traits, &source, &device);
    if (status == OA_OK && !source)
        status = oa_route_source(route, &source, &binding->cpu);
    if (status != OA_OK)
        return status;
    unsigned access = traits->pool_size != 0 ? traits->access : OA_ACCESS_ALL;
    struct oa_scope scope = oa_task_scope(access);
    scope.device = device;
    /* A thread moves from team to team, or to another default device, without a word. */
    binding->handle = oa_pools_follow_teams(traits) || device != 0 ? 0 : traits->handle;
    binding->alignment = traits->alignment;
    struct oa_account *account =
        oa_account_for(&entry->accounts, &scope, traits->handle, traits->pool_size);
    *heap = account ? oa_heap_for(account, source) : NULL;
    return *heap ? OA_OK : OA_OUT_OF_MEMORY;
}

static oa_status try_allocator(struct oa_entry *entry, struct order *order)
{
    struct oa_binding binding = {0};
    if (entry->descriptor.pinned && order->size > OA_SMALL_MAX)
        oa_gpus_notice_program();
    struct oa_heap *heap = oa_fast_bound_heap(entry->descriptor.handle);
    oa_status status = heap ? OA_OK : choose_heap(entry, &heap, &binding);
    if (status != OA_OK)
        return status;
    const struct oa_block *old = order->old;
    if (old && old->heap == heap && oa_source_allows_resize(heap->source) &&
        oa_block_resize(old, order->size, order->alignment)) {
        order->block = old->base;
        return OA_OK;
    }
    /* Within one pool, the old block's charge passes to the new one. */
    bool same_pool = old && old->heap->account == heap->account;
    struct oa_block_request request = {.size = order->size,
                                       .alignment = order->alignment,
                                       .prepaid = same_pool ? oa_min(old->size, order->size) : 0,
                                       .growing = old && order->size > old->size,
                                       .binding = binding.handle != 0 ? &binding : NULL};
    status = oa_block_alloc(heap, &request, &order->block, &order->zeroed);
    if (status == OA_OK && old) {
        struct oa_block unused;
        status = oa_contents_copy(order->block, old->base, oa_min(old->size, order->size));
        if (status == OA_OK)
            oa_block_free(old, request.prepaid);
        else if (oa_block_at(order->block, &unused))
            oa_block_free(&unused, request.prepaid);
    }
    return status;
}

/* ---- The chain ---- */

/* A full pool is what the program asked for, and anyone who gets NULL can tell that memory ran out.
 * Every other cause is news, once. */
static void explain(const struct oa_descriptor *traits, size_t size, oa_status cause)
{
    /* Relaxed: it guards no data. */
    static atomic_uint explained;
    unsigned bit = 1U << cause;
    if (cause == OA_POOL_FULL || cause == OA_OUT_OF_MEMORY ||
        (atomic_load_explicit(&explained, memory_order_relaxed) & bit) ||
        (atomic_fetch_or_explicit(&explained, bit, memory_order_relaxed) & bit))
        return;
    oa_warn("allocator %#" PRIx64 " (%s%s) cannot give %zu bytes: %s; %s (said only once)",
            traits->handle, oa_space_name(traits->space), traits->pinned ? ", pinned" : "", size,
            oa_status_text(cause),
            traits->fallback == OA_FALLBACK_NULL        ? "returning NULL"
            : traits->fallback == OA_FALLBACK_ALLOCATOR ? "trying its fb_data allocator"
                                                        : "using default memory");
}

static struct oa_entry *fall_back(const struct oa_entry *entry, size_t size, oa_status cause)
{
    const struct oa_descriptor *traits = &entry->descriptor;
    if (traits->fallback == OA_FALLBACK_ABORT) {
        oa_warn("allocator %#" PRIx64 " (%s) cannot give %zu bytes: %s; aborting, as abort_fb asks",
                traits->handle, oa_space_name(traits->space), size, oa_status_text(cause));
        abort();
    }
    explain(traits, size, cause);
    if (traits->fallback == OA_FALLBACK_NULL) {
        oa_fail(cause);
        return NULL;
    }
    if (traits->fallback == OA_FALLBACK_DEFAULT_MEM)
        return oa_handle_find(OA_DEFAULT_HANDLE);
    struct oa_entry *next = oa_handle_find(traits->fallback_allocator);
    if (next && next->serial < entry->serial)
        return next;
    oa_refuse(OA_BAD_ALLOCATOR,
              "cannot allocate: allocator %#" PRIx64 ", the fb_data of %#" PRIx64 ", was destroyed",
              traits->fallback_allocator, traits->handle);
    return NULL;
}

static void note_borrowed_alignment(struct oa_entry *entry, size_t alignment)
{
    /* Relaxed: whoever reallocates the block got it after this. */
    size_t known = atomic_load_explicit(&entry->borrowed_alignment, memory_order_relaxed);
    while (known < alignment &&
           !atomic_compare_exchange_weak_explicit(&entry->borrowed_alignment, &known, alignment,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

static void *serve(uint64_t handle, struct order *order)
{
    struct oa_entry *entry = oa_allocator_entry(
        handle != OA_NULL_HANDLE ? handle : oa_allocator_get_default(), "cannot allocate");
    size_t trait_alignment = 0;
    while (entry) {
        trait_alignment = oa_max(trait_alignment, entry->descriptor.alignment);
        order->alignment = oa_max(order->alignment, trait_alignment);
        oa_status status = try_allocator(entry, order);
        if (OA_LIKELY(status == OA_OK)) {
            if (trait_alignment > entry->descriptor.alignment)
                note_borrowed_alignment(entry, trait_alignment);
            return order->block;
        }
        entry = fall_back(entry, order->size, status);
    }
    return NULL;
}

/* ---- Entry points ---- */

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

/* Without a call, the cache can be tried only while all tasks have the same default. */
OA_INLINE bool try_cache(size_t size, size_t alignment, uint64_t handle, void **block)
{
    return oa_is_power_of_two(alignment) &&
           oa_fast_alloc(size, oa_alignment_mask(alignment),
                         handle != OA_NULL_HANDLE ? handle : oa_default_if_common(), false, block);
}

/* Out of line, so that the paths before it need no stack frame. */
static __attribute__((noinline)) void *allocate_slowly(size_t size, uint64_t handle,
                                                       size_t alignment)
{
    if (!check_alignment(alignment) || !check_size(size))
        return NULL;
    if (handle == OA_NULL_HANDLE)
        handle = oa_allocator_get_default();
    void *block;
    if (size <= OA_SMALL_MAX &&
        oa_fast_alloc(size, oa_alignment_mask(alignment), handle, true, &block))
        return block;
    return serve(handle, &(struct order){.size = size, .alignment = alignment});
}

void *oa_allocate_further(size_t size, uint64_t handle)
{
    void *block;
    return handle == OA_NULL_HANDLE && try_cache(size, 1, handle, &block)
               ? block
               : allocate_slowly(size, handle, 1);
}

void *oa_allocate_aligned(size_t alignment, size_t size, uint64_t handle)
{
    void *block;
    return try_cache(size, alignment, handle, &block) ? block
                                                      : allocate_slowly(size, handle, alignment);
}

void *oa_allocate_variable_further(size_t alignment, size_t size, uint64_t handle)
{
    void *block = oa_allocate_aligned(alignment, size, handle);
    if (!block && size != 0) {
        oa_warn("cannot allocate %zu bytes for a variable in an allocate directive or clause: %s",
                size, oa_status_text(oa_last_status()));
        abort();
    }
    return block;
}

static __attribute__((noinline)) void *clear_anywhere(void *block, size_t size)
{
    if (oa_contents_clear(block, size) == OA_OK)
        return block;
    oa_release(block);
    return NULL;
}

OA_INLINE void *clear(void *block, size_t size)
{
    return OA_LIKELY(oa_contents_are_reachable()) ? memset(block, 0, size)
                                                  : clear_anywhere(block, size);
}

void *oa_allocate_zeroed(size_t alignment, size_t count, size_t size, uint64_t handle)
{
    struct order order = {.alignment = alignment};
    bool overflows = __builtin_mul_overflow(count, size, &order.size);
    if (!overflows && try_cache(order.size, alignment, handle, &order.block))
        return clear(order.block, order.size);
    if (!check_alignment(alignment))
        return NULL;
    if (overflows) {
        oa_warn("cannot allocate %zu times %zu bytes: the product overflows", count, size);
        order.size = SIZE_MAX;
    } else if (!check_size(order.size)) {
        return NULL;
    }
    void *block = serve(handle, &order);
    return block && !order.zeroed ? clear(block, order.size) : block;
}

/* A block that came from a fallback keeps the first allocator's alignment. That is not recorded per
 * block, but it is no more than the block has, or than its owner was ever asked for. */
static size_t alignment_to_keep(const struct oa_block *block)
{
    const struct oa_entry *owner = oa_handle_find(block->heap->account->owner);
    /* Relaxed: see note_borrowed_alignment. */
    size_t borrowed =
        owner ? atomic_load_explicit(&owner->borrowed_alignment, memory_order_relaxed) : 0;
    return oa_max(oa_min(borrowed, oa_lowest_bit((uintptr_t)block->base)), 1);
}

void *oa_reallocate(void *block, size_t size, uint64_t handle)
{
    if (!block)
        return oa_allocate(size, handle);
    struct oa_block old;
    if (!oa_require_block(block, "reallocate", &old))
        return NULL;
    if (!check_size(size)) {
        oa_block_free(&old, 0);
        return NULL;
    }
    bool stays = handle == OA_NULL_HANDLE;
    struct order order = {size, stays ? alignment_to_keep(&old) : 1, .old = &old};
    return serve(stays ? old.heap->account->owner : handle, &order);
}

void oa_release_further(void *block)
{
    struct oa_block found;
    if (block && oa_require_block(block, "free", &found) && !oa_block_free(&found, 0))
        oa_refuse(OA_BAD_POINTER, "cannot free %p: another thread has just freed it (double free)",
                  block);
}
