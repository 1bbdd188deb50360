/* A thread has a list of its constructs with task reductions, the innermost first. A taskgroup is
 * in it only while it may hide an outer entry, so kernels without the `task` modifier have no list.
 */
#include "work/task_reductions.h"

#include "base/message.h"
#include "base/numbers.h"
#include "memory/pool.h"
#include "sync/lock.h"
#include "team/threads.h"

struct oa_task_reduction {
    struct oa_task_reduction *outer;
    const struct oa_reduction_item *items;
    uint32_t count;
    uint32_t groups; /* the open taskgroups that have started while this was the innermost */
    bool has_turn;   /* here or in an outer entry */
    uint64_t digest; /* of the originals, when a shared turn began */
};

static OA_TEAM_SHARED oa_word turn;

void oa_task_reductions_start(void)
{
    turn = 0;
}

static struct oa_task_reduction *innermost(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    return thread ? thread->task_reductions : NULL;
}

void oa_task_reduction_start(uint32_t count, const struct oa_reduction_item *items)
{
    struct oa_thread_state *thread = oa_thread_state();
    struct oa_task_reduction *entry = oa_pool_allocate(sizeof *entry, OA_LEAST_ALIGNMENT);
    if (!entry)
        oa_stop_for_memory(sizeof *entry);
    struct oa_task_reduction *outer = thread->task_reductions;
    *entry = (struct oa_task_reduction){
        .outer = outer, .items = items, .count = count, .has_turn = outer && outer->has_turn};
    thread->task_reductions = entry;
}

void oa_task_reduction_end(void)
{
    struct oa_task_reduction *entry = innermost();
    oa_thread_if_any()->task_reductions = entry->outer;
    oa_pool_free(entry);
}

void oa_taskgroup_start(void)
{
    if (innermost())
        innermost()->groups++;
}

void oa_taskgroup_reduces(uint32_t count, const struct oa_reduction_item *items)
{
    if (innermost())
        oa_task_reduction_start(count, items);
}

void oa_taskgroup_end(void)
{
    if (!innermost())
        return;
    /* Constructs nest, so an entry with no open group is that of the group that ends. */
    if (innermost()->groups == 0)
        oa_task_reduction_end();
    innermost()->groups--;
}

void *oa_task_reduction_target(void *variable)
{
    for (const struct oa_task_reduction *entry = innermost(); entry; entry = entry->outer)
        for (uint32_t i = 0; i < entry->count; i++) {
            const struct oa_reduction_item *item = &entry->items[i];
            if ((uintptr_t)variable - (uintptr_t)item->own < item->size)
                return variable;
            if ((uintptr_t)variable - (uintptr_t)item->original < item->size)
                return item->own + ((char *)variable - item->original);
        }
    return variable;
}

bool oa_task_needs_turn(void)
{
    return innermost() && !innermost()->has_turn;
}

/* Zero unless the turn is shared. */
static uint64_t digest_of_originals(void)
{
    uint64_t digest = 0;
    if (!oa_lanes_move_in_lockstep() || oa_count_bits(oa_active_lanes()) == 1)
        return 0;
    for (const struct oa_task_reduction *entry = innermost(); entry; entry = entry->outer)
        for (const struct oa_reduction_item *item = entry->items;
             item < entry->items + entry->count; item++)
            for (size_t i = 0; item->own != item->original && i < item->size; i++)
                digest = digest * 257 + (uint8_t)item->original[i];
    return digest;
}

void oa_task_take_turn(void)
{
    oa_lanes lanes = oa_active_lanes();
    oa_critical_enter((oa_word *)&turn);
    if (oa_lanes_move_in_lockstep())
        oa_sync_lanes(lanes);
    innermost()->has_turn = true;
    innermost()->digest = digest_of_originals();
}

void oa_task_end_turn(void)
{
    if (innermost()->digest != digest_of_originals())
        oa_stop("the lanes of a wavefront have raced for a global variable of in_reduction, in a "
                "task with if(0); remove that clause",
                0, 0);
    innermost()->has_turn = false;
    oa_critical_leave((oa_word *)&turn);
}
