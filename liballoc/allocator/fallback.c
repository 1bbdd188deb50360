#include "allocator/fallback.h"

#include <inttypes.h>
#include <stdlib.h>

#include "allocator/devices.h"
#include "allocator/lifecycle.h"
#include "allocator/observed.h"
#include "allocator/placement.h"
#include "allocator/plan.h"
#include "allocator/predefined.h"
#include "allocator/spaces.h"
#include "allocator/task.h"
#include "gpu/stream_cache.h"
#include "heap/pressure.h"
#include "heap/resize.h"
#include "observe/hook.h"

/* ---- One allocator ---- */

/* Sets binding->handle to zero if the answer holds for this call only. */
static oa_status choose_heap(struct oa_allocator *allocator, struct oa_stats *stats,
                             struct oa_heap **heap, struct oa_binding *binding)
{
    const struct oa_descriptor *traits = &allocator->descriptor;
    /* Acquire and release: the placement is complete when it is seen. Threads that race find the
     * same one. */
    struct oa_placement *placement =
        atomic_load_explicit(&allocator->placement, memory_order_acquire);
    if (!placement) {
        placement = oa_placement_for(traits);
        if (!placement)
            return OA_OUT_OF_MEMORY;
        atomic_store_explicit(&allocator->placement, placement, memory_order_release);
    }
    struct oa_heap_key key = {.pools = &allocator->pools,
                              .owner = traits->handle,
                              .pool_size = traits->pool_size,
                              .observer = stats};
    int device;
    oa_status status = oa_placement_backend(placement, &key.backend, &binding->cpu, &device);
    if (status != OA_OK)
        return status;
    key.scope = oa_task_scope(traits->pool_size != 0 ? traits->access : OA_ACCESS_ALL);
    key.scope.device = device;
    *heap = oa_heap_for(&key);
    if (!*heap)
        return OA_OUT_OF_MEMORY;
    /* A thread moves from team to team, or to another default device, without a word. A plan must
     * see every request. */
    bool will_hold =
        !oa_pools_follow_teams(traits) && device == 0 && !oa_plan_covers(traits->handle);
    binding->handle = will_hold && oa_observer_allows_binding(*heap) ? traits->handle : 0;
    binding->alignment = traits->alignment;
    return OA_OK;
}

static oa_status serve_from(struct oa_heap *heap, const struct oa_request *request,
                            struct oa_origin *origin, void **pointer)
{
    if (OA_UNLIKELY(heap->observer || (request->old && request->old->heap->observer)))
        return oa_observe_serve(heap, request, origin, pointer);
    struct oa_block block;
    oa_status status = oa_block_serve(heap, request, &block);
    if (status == OA_OK)
        *pointer = block.base;
    return status;
}

static oa_status try_allocator(struct oa_allocator *allocator, struct oa_stats *stats,
                               struct oa_request request, struct oa_origin *origin, void **pointer)
{
    if (allocator->descriptor.pinned && request.size > OA_SMALL_MAX)
        oa_gpus_notice_program();
    struct oa_binding binding = {0};
    struct oa_heap *heap = oa_bound_heap(allocator->descriptor.handle);
    oa_status status = heap ? OA_OK : choose_heap(allocator, stats, &heap, &binding);
    if (status != OA_OK)
        return status;
    request.binding = binding.handle != 0 ? &binding : NULL;
    /* Blocks that wait for a GPU's stream may be in the way. One more try follows even if none was
     * left to free, since another thread may just have freed them. */
    for (bool may_be_more = true;;) {
        status = serve_from(heap, &request, origin, pointer);
        if (OA_LIKELY(status == OA_OK) || !may_be_more || origin->met_limit ||
            !oa_stream_cache_is_used() || (status != OA_POOL_FULL && !oa_is_lack_of_memory(status)))
            return status;
        may_be_more = oa_stream_cache_relieve(heap, request.size, status);
    }
}

/* ---- Falling back ---- */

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

static void note_refusal(const struct oa_allocator *allocator, struct oa_stats *stats, size_t size,
                         struct oa_origin *origin, oa_status status)
{
    unsigned cause = origin->met_limit ? OA_CAUSE_LIMIT : (unsigned)status;
    origin->met_limit = false;
    oa_stats_refusal(stats, size, cause);
    if (!origin->asked) {
        origin->asked = stats;
        origin->cause = cause;
    }
    /* The report that the abort brings on is to name the line. */
    if (allocator->descriptor.fallback == OA_FALLBACK_ABORT)
        oa_stats_failed(size, origin);
}

void *oa_serve_with_fallbacks(uint64_t handle, struct oa_request *request)
{
    struct oa_allocator *allocator = oa_allocator_require(handle, "cannot allocate");
    struct oa_origin origin = {.caller = request->caller};
    size_t trait_alignment = 0;
    while (allocator) {
        trait_alignment = oa_max(trait_alignment, allocator->descriptor.alignment);
        request->alignment = oa_max(request->alignment, trait_alignment);
        struct oa_stats *stats = oa_allocator_stats(allocator);
        void *pointer = NULL;
        oa_status status = try_allocator(allocator, stats, *request, &origin, &pointer);
        if (OA_LIKELY(status == OA_OK)) {
            if (trait_alignment > allocator->descriptor.alignment)
                note_borrowed_alignment(allocator, trait_alignment);
            return pointer;
        }
        if (stats)
            note_refusal(allocator, stats, request->size, &origin, status);
        allocator = fall_back(allocator, request->size, status);
    }
    if (origin.asked)
        oa_stats_failed(request->size, &origin);
    return NULL;
}
