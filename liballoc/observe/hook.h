/* The one hook by which blocks are observed.
 *
 * A heap's observer is the statistics of its allocator, or NULL. The heap only carries it. Where it
 * is set, the allocator layer serves and frees through the functions here, which count the block,
 * note its site, apply its space's limit, and give it a guard or a shadow. The fast paths never
 * succeed on such a heap, so a program that is not observed pays nothing. */
#ifndef OA_OBSERVE_HOOK_H
#define OA_OBSERVE_HOOK_H

#include "observe/check.h"
#include "observe/shadow.h"
#include "observe/stats.h"
#include "observe/thread_stats.h"

/* Whether blocks have guards or shadows. */
static inline bool oa_is_strict(void)
{
    return oa_is_checking() || oa_has_shadows;
}

/* A bound cache serves a block before the observer hears of it, which is too late for a limit, a
 * guard or a shadow. */
static inline bool oa_observer_allows_binding(const struct oa_heap *heap)
{
    const struct oa_stats *stats = heap->observer;
    return !stats || (!stats->space_used && !oa_is_strict());
}

/* For a block that a bound cache has served. */
void oa_observe_bound(const struct oa_block *block, size_t size, const void *caller);

/* These two are for heap/cached.h, and give up as that does, with nothing changed. */

OA_INLINE bool oa_observe_cached(const struct oa_block *block, const void *caller)
{
    return oa_count_in_quickly(block->info, block->size, caller, block->heap->pool->owner);
}

OA_INLINE bool oa_observe_cached_free(const struct oa_block *block)
{
    return !oa_is_strict() && oa_count_out_quickly(block->info);
}

/* As oa_block_serve, where HEAP or the heap of the old block is observed. *POINTER is what the
 * program is to get. */
oa_status oa_observe_serve(struct oa_heap *heap, const struct oa_request *request,
                           struct oa_origin *origin, void **pointer);

/* False if another thread has just freed it too. */
bool oa_observe_free(const struct oa_block *block, const void *caller);

/* The bytes that the program may use, of any block. */
static inline size_t oa_observed_size(const struct oa_block *block)
{
    return block->heap->observer && oa_is_strict() ? oa_requested_size(block) : block->size;
}

#endif
