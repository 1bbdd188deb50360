#include "allocator/chain.h"

#include <inttypes.h>
#include <stdlib.h>

#include "allocator/counters.h"
#include "allocator/devices.h"
#include "allocator/lifecycle.h"
#include "allocator/placement.h"
#include "allocator/predefined.h"
#include "allocator/spaces.h"
#include "allocator/task.h"
#include "allocator/watched.h"
#include "gpu/copy.h"
#include "heap/fast.h"
#include "observe/tally.h"

/* ---- One allocator ---- */

/* Sets binding->handle to zero if the answer holds for this call only. */
static oa_status choose_heap(struct oa_allocator *allocator, struct oa_stats *stats,
                             struct oa_heap **heap, struct oa_binding *binding)
{
    const struct oa_descriptor *traits = &allocator->descriptor;
    /* Acquire and release: the placement is complete when it is seen. Threads that race find the
     * same.
     */
    struct oa_placement *placement =
        atomic_load_explicit(&allocator->placement, memory_order_acquire);
    if (!placement) {
        placement = oa_placement_for(traits);
        if (!placement)
            return OA_OUT_OF_MEMORY;
        atomic_store_explicit(&allocator->placement, placement, memory_order_release);
    }
    struct oa_backend *backend;
    int device;
    oa_status status = oa_placement_backend(placement, &backend, &binding->cpu, &device);
    if (status != OA_OK)
        return status;
    unsigned access = traits->pool_size != 0 ? traits->access : OA_ACCESS_ALL;
    struct oa_scope scope = oa_task_scope(access);
    scope.device = device;
    /* A thread moves from team to team, or to another default device, without a word. */
    binding->handle = oa_pools_follow_teams(traits) || device != 0 ? 0 : traits->handle;
    binding->alignment = traits->alignment;
    struct oa_pool *pool =
        oa_pool_for(&allocator->pools, &scope, traits->handle, traits->pool_size);
    /* Relaxed: see oa_heap_for. */
    if (pool && stats)
        atomic_store_explicit(&pool->stats, stats, memory_order_relaxed);
    *heap = pool ? oa_heap_for(pool, backend) : NULL;
    if (*heap && (*heap)->stats && binding->handle != 0)
        binding->handle |= OA_WATCHED_HANDLE;
    return *heap ? OA_OK : OA_OUT_OF_MEMORY;
}

static oa_status try_allocator(struct oa_allocator *allocator, struct oa_stats *stats,
                               struct oa_order *order)
{
    struct oa_binding binding = {0};
    if (allocator->descriptor.pinned && order->size > OA_SMALL_MAX)
        oa_gpus_notice_program();
    struct oa_heap *heap =
        oa_fast_bound_heap(allocator->descriptor.handle | (stats ? OA_WATCHED_HANDLE : 0));
    oa_status status = heap ? OA_OK : choose_heap(allocator, stats, &heap, &binding);
    if (status != OA_OK)
        return status;
    const struct oa_block *old = order->old;
    if (OA_UNLIKELY(heap->stats || (old && old->heap->stats)))
        return oa_watched_serve(heap, binding.handle != 0 ? &binding : NULL, order);
    if (old && old->heap == heap &&
        (order->block = oa_block_resize(old, order->size, order->alignment)))
        return OA_OK;
    /* Within one pool, the old block's charge passes to the new one. */
    bool same_pool = old && old->heap->pool == heap->pool;
    struct oa_block_request request = {.size = order->size,
                                       .alignment = order->alignment,
                                       .prepaid = same_pool ? oa_min(old->size, order->size) : 0,
                                       .growing = old && order->size > old->size,
                                       .wants_zeros = order->wants_zeros,
                                       .caller = order->origin.caller,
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
    if (cause == OA_POOL_FULL || cause == OA_OUT_OF_MEMORY || !oa_is_news(cause, traits->space))
        return;
    oa_warn("allocator %#" PRIx64 " (%s%s) cannot give %zu bytes: %s; %s (said only once)",
            traits->handle, oa_space_name(traits->space), traits->pinned ? ", pinned" : "", size,
            oa_status_text(cause),
            traits->fallback == OA_FALLBACK_NULL        ? "returning NULL"
            : traits->fallback == OA_FALLBACK_ALLOCATOR ? "trying its fb_data allocator"
                                                        : "using default memory");
}

static struct oa_allocator *fall_back(const struct oa_allocator *allocator, size_t size,
                                      oa_status cause)
{
    const struct oa_descriptor *traits = &allocator->descriptor;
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
        return oa_handle_last_resort();
    struct oa_allocator *next = oa_handle_find(traits->fallback_allocator);
    if (next && next->serial < allocator->serial)
        return next;
    oa_refuse(OA_BAD_ALLOCATOR,
              "cannot allocate: allocator %#" PRIx64 ", the fb_data of %#" PRIx64 ", was destroyed",
              traits->fallback_allocator, traits->handle);
    return NULL;
}

static void note_borrowed_alignment(struct oa_allocator *allocator, size_t alignment)
{
    /* Relaxed: whoever reallocates the block got it after this. */
    size_t known = atomic_load_explicit(&allocator->borrowed_alignment, memory_order_relaxed);
    while (known < alignment &&
           !atomic_compare_exchange_weak_explicit(&allocator->borrowed_alignment, &known, alignment,
                                                  memory_order_relaxed, memory_order_relaxed))
        continue;
}

static void note_refusal(const struct oa_allocator *allocator, struct oa_stats *stats,
                         struct oa_order *order, oa_status status)
{
    unsigned cause =
        status == OA_SPACE_FULL && order->met_limit ? OA_CAUSE_LIMIT : (unsigned)status;
    oa_stats_refusal(stats, order->size, cause);
    if (!order->origin.asked) {
        order->origin.asked = stats;
        order->origin.cause = cause;
    }
    /* The report that the abort brings on is to name the line. */
    if (allocator->descriptor.fallback == OA_FALLBACK_ABORT)
        oa_stats_failed(order->size, &order->origin);
}

void *oa_serve(uint64_t handle, struct oa_order *order)
{
    struct oa_allocator *allocator = oa_allocator_require(
        handle != OA_NULL_HANDLE ? handle : oa_allocator_get_default(), "cannot allocate");
    size_t trait_alignment = 0;
    while (allocator) {
        trait_alignment = oa_max(trait_alignment, allocator->descriptor.alignment);
        order->alignment = oa_max(order->alignment, trait_alignment);
        struct oa_stats *stats = oa_allocator_stats(allocator);
        oa_status status = try_allocator(allocator, stats, order);
        if (OA_LIKELY(status == OA_OK)) {
            if (trait_alignment > allocator->descriptor.alignment)
                note_borrowed_alignment(allocator, trait_alignment);
            return order->block;
        }
        if (stats)
            note_refusal(allocator, stats, order, status);
        allocator = fall_back(allocator, order->size, status);
    }
    if (order->origin.asked)
        oa_stats_failed(order->size, &order->origin);
    return NULL;
}
