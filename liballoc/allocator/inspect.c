#include "allocator/inspect.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "allocator/placement.h"
#include "allocator/pointers.h"
#include "allocator/spaces.h"
#include "allocator/traits.h"
#include "allocator/trim.h"
#include "machine/numa.h"
#include "machine/system.h"
#include "provider/demand.h"

static bool require_block(const void *pointer, const char *action, struct oa_block *block)
{
    const char *real = oa_find_around(pointer, block);
    if (real && real == block->base)
        return true;
    oa_refuse_pointer(pointer, action);
    return false;
}

static oa_status locate(const char *base, size_t pages, int *nodes)
{
    if (oa_numa_locate(base, pages, nodes) == OA_OK)
        return OA_OK;
    return oa_refuse(OA_BINDING_REFUSED, "the kernel refuses to say where pages are");
}

oa_status oa_count_block_nodes(const void *pointer, size_t count, size_t *bytes)
{
    struct oa_block block;
    if (!bytes)
        return oa_refuse(OA_BAD_ARGUMENT, "cannot locate %p: no array for the result", pointer);
    memset(bytes, 0, count * sizeof *bytes);
    if (!require_block(pointer, "locate", &block))
        return OA_BAD_POINTER;
    size_t page = oa_page_size();
    const char *end = (const char *)pointer + block.size;
    for (const char *at = pointer; at < end;) {
        const char *first = at - (uintptr_t)at % page;
        size_t pages = oa_min(oa_round_up((size_t)(end - first), page) / page, OA_NUMA_BATCH);
        int nodes[OA_NUMA_BATCH];
        if (locate(first, pages, nodes) != OA_OK)
            return OA_BINDING_REFUSED;
        for (size_t i = 0; i < pages; i++) {
            size_t share = oa_min(page - (uintptr_t)at % page, (size_t)(end - at));
            at += share;
            if (nodes[i] >= 0 && (size_t)nodes[i] >= count)
                return oa_refuse(OA_BAD_ARGUMENT,
                                 "cannot locate %p: node %d is past the %zu asked for", pointer,
                                 nodes[i], count);
            if (nodes[i] >= 0)
                bytes[nodes[i]] += share;
        }
    }
    return OA_OK;
}

/* Where the calling thread's blocks of SPACE go when they are demanded. */
static oa_status destination(oa_space space, struct oa_page_policy *policy)
{
    struct oa_descriptor traits = oa_default_descriptor(space);
    traits.fallback = OA_FALLBACK_NULL;
    if (!oa_space_given_nodes(space))
        traits.partition = OA_PARTITION_NEAREST;
    struct oa_placement *placement = oa_placement_for(&traits);
    struct oa_page_policy at_start;
    oa_status status = placement ? oa_placement_policy(placement, &at_start) : OA_OUT_OF_MEMORY;
    const struct oa_page_policy *now =
        status == OA_OK ? oa_page_policy_now(&at_start, policy) : NULL;
    if (now)
        *policy = *now;
    return status == OA_OK && !now ? OA_UNAVAILABLE : status;
}

/* Pages that were not resident before go where this thread's first touch would have put them. */
static void move_back(char *base, size_t pages, int *homes)
{
    struct oa_page_policy ordinary;
    int nearby =
        destination(OA_SPACE_DEFAULT, &ordinary) == OA_OK ? oa_nodes_at(&ordinary.nodes, 0) : -1;
    for (size_t i = 0; i < pages; i++)
        homes[i] = homes[i] >= 0 ? homes[i] : nearby;
    for (size_t done = 0; done < pages; done += OA_NUMA_BATCH)
        oa_numa_move(base + done * oa_page_size(), oa_min(pages - done, OA_NUMA_BATCH),
                     homes + done);
}

static oa_status move_or_restore(struct oa_extent *extent, const struct oa_page_policy *policy)
{
    size_t page = oa_page_size(), pages = extent->size / page;
    struct oa_range range = {
        .base = extent->base, .size = extent->size, .page_size = page, .use = OA_FOR_BLOCK};
    if (!oa_demand_may_fit(policy, &range))
        oa_give_back_all();
    if (!oa_demand_may_fit(policy, &range))
        return OA_SPACE_FULL;
    int *homes = malloc(pages * sizeof *homes);
    oa_status status = homes ? OA_OK : OA_OUT_OF_MEMORY;
    for (size_t done = 0; done < pages && status == OA_OK; done += OA_NUMA_BATCH)
        status =
            locate(extent->base + done * page, oa_min(pages - done, OA_NUMA_BATCH), homes + done);
    if (status == OA_OK) {
        extent->moved = true;
        status = oa_demand_place(policy, &range);
        if (status == OA_SPACE_FULL) {
            oa_give_back_all();
            status = oa_demand_place(policy, &range);
        }
        if (status != OA_OK) {
            oa_numa_forget_policy(extent->base, extent->size);
            move_back(extent->base, pages, homes);
        }
    }
    free(homes);
    return status;
}

oa_status oa_move_block(void *pointer, oa_space space)
{
    struct oa_block block;
    if (!require_block(pointer, "move", &block))
        return OA_BAD_POINTER;
    if (!oa_space_check(&space) || space == OA_SPACE_HUGE_PAGES)
        return oa_refuse(OA_BAD_SPACE, "cannot move %p: %" PRIu64 " is not a space of nodes",
                         pointer, space);
    if (!oa_block_own_pages(&block))
        return oa_refuse(OA_BAD_ARGUMENT, "cannot move %p: it shares its pages with other blocks",
                         pointer);
    if (!block.heap->backend->provider->movable)
        return oa_refuse(OA_UNAVAILABLE, "cannot move %p: its provider's pages must stay put",
                         pointer);
    struct oa_page_policy policy;
    oa_status status = destination(space, &policy);
    /* On a machine with one node, it is there already. */
    if (status == OA_OK && policy.layout != OA_LAYOUT_ANYWHERE)
        status = move_or_restore(block.extent, &policy);
    return status == OA_OK ? OA_OK : oa_fail(status);
}
