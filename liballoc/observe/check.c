#include "observe/check.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "observe/publish.h"
#include "observe/stack.h"
#include "observe/survey.h"

#define QUARANTINE_BYTES (64 * OA_MIB)
enum { GUARD_SIZE = 32, GUARD_BYTE = 0xfd, QUARANTINE_BLOCKS = 4096 };

static bool aborts_at_once;

/* The latest frees, as a ring. Guarded by the snapshot's lock, which also keeps an allocator from
 * being destroyed while one of its blocks is let go. */
static struct freed {
    const void *base, *pointer, *caller;
    size_t size;
    uint32_t site;
    uint32_t owner; /* the handle, while the block is held */
} ring[QUARANTINE_BLOCKS];
static size_t free_count, oldest_held, held_bytes;

void oa_check_start(bool aborts)
{
    aborts_at_once = aborts;
    oa_guard_size = GUARD_SIZE;
    oa_snapshot->checked = true;
}

/* ---- Problems ---- */

static bool is_same_problem(const struct oa_problem *a, const struct oa_problem *b)
{
    return a->kind == b->kind && a->site == b->site &&
           a->found_at.addresses[0] == b->found_at.addresses[0];
}

/* Gives the index of a new problem, and otherwise -1. Needs the snapshot's lock. */
static int enter_problem(const struct oa_problem *problem)
{
    uint32_t index = 0;
    while (index < oa_snapshot->problem_count &&
           !is_same_problem(&oa_snapshot->problems[index], problem))
        index++;
    if (index >= OA_SNAPSHOT_PROBLEMS)
        return -1;
    if (index == oa_snapshot->problem_count)
        oa_snapshot->problems[oa_snapshot->problem_count++] = *problem;
    return ++oa_snapshot->problems[index].count == 1 ? (int)index : -1;
}

static void tell(int index)
{
    static const char *const names[] = {[OA_DOUBLE_FREE] = "double free",
                                        [OA_WRONG_ALLOCATOR] = "free through the wrong allocator",
                                        [OA_OVERRUN] = "write past the end of a block",
                                        [OA_NOT_A_BLOCK] = "free of something that is no block"};
    const struct oa_problem *problem = &oa_snapshot->problems[index];
    if (!oa_publish_problem(index)) {
        const struct oa_stack *stack = problem->found_at.addresses[0] != 0
                                           ? &problem->found_at
                                           : &oa_snapshot->sites[problem->site].stack;
        const struct oa_module *module = &oa_snapshot->modules[stack->modules[0]];
        oa_warn("%s at %s+%#zx", names[problem->kind], module->path,
                (size_t)(stack->addresses[0] - 1 - module->bias));
    }
    if (index + 1 == OA_SNAPSHOT_PROBLEMS)
        oa_warn("that makes %d different problems; no more will be told", OA_SNAPSHOT_PROBLEMS);
    if (aborts_at_once) {
        oa_publish_report(SIGABRT);
        abort();
    }
}

static void find_stack(struct oa_stack *stack, const void *caller, bool deep)
{
    oa_stack_capture(stack, caller, deep && caller);
    oa_stack_locate(stack);
}

static void raise_problem(struct oa_problem *problem, const void *caller)
{
    find_stack(&problem->found_at, caller, true);
    oa_publish_begin();
    oa_lock(&oa_snapshot_lock);
    int index = enter_problem(problem);
    oa_unlock(&oa_snapshot_lock);
    if (index >= 0)
        tell(index);
}

/* ---- Guards ---- */

static bool has_guard(const struct oa_block *block)
{
    return !block->heap->backend->provider->unreachable;
}

void oa_check_guard(const struct oa_block *block, size_t size)
{
    if (has_guard(block))
        memset(block->base + size, GUARD_BYTE, GUARD_SIZE);
}

static struct oa_problem problem_with(const struct oa_block *block, enum oa_problem_kind kind)
{
    return (struct oa_problem){
        .kind = kind, .site = oa_site_of(block), .size = (int64_t)oa_requested_size(block)};
}

static bool is_overrun(const struct oa_block *block)
{
    const unsigned char *guard = (const unsigned char *)block->base + oa_requested_size(block);
    for (size_t i = 0; has_guard(block) && i < GUARD_SIZE; i++)
        if (guard[i] != GUARD_BYTE)
            return true;
    return false;
}

static void read_guard(const struct oa_block *block, void *found_at)
{
    if (!is_overrun(block))
        return;
    struct oa_problem problem = problem_with(block, OA_OVERRUN);
    problem.found_at = *(const struct oa_stack *)found_at;
    /* Another thread may be freeing it, at exit. */
    if (problem.site != 0)
        enter_problem(&problem);
}

/* Without POOLS, those of all allocators. */
void oa_check_all(oa_pool_list *pools, const void *caller)
{
    struct oa_stack found_at;
    find_stack(&found_at, caller, false);
    oa_lock(&oa_snapshot_lock);
    uint32_t first = oa_snapshot->problem_count;
    if (pools)
        oa_visit_blocks(pools, read_guard, &found_at);
    for (uint32_t i = 0; !pools && i < oa_snapshot->allocator_count; i++)
        if (oa_snapshot->allocators[i].pools)
            oa_visit_blocks(oa_snapshot->allocators[i].pools, read_guard, &found_at);
    uint32_t end = oa_snapshot->problem_count;
    oa_unlock(&oa_snapshot_lock);
    while (first < oa_min(end, OA_SNAPSHOT_PROBLEMS))
        tell((int)first++);
}

static void at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    /* The program may call exit from a signal handler. */
    if (!oa_holds_locks())
        oa_check_all(NULL, NULL);
}

void oa_check_prepare(void)
{
    if (oa_is_checking() && on_exit(at_exit, NULL) != 0)
        oa_warn("OMPALLOC_CHECK: there is no memory for an exit handler");
}

/* ---- Allocators ---- */

static uint32_t stats_with(uint64_t handle)
{
    for (uint32_t i = 1; i < oa_snapshot->allocator_count; i++)
        if (oa_snapshot->allocators[i].traits.handle == handle)
            return i;
    return 0;
}

/* Any allocator will do from the one that was asked to the one that served. */
static bool may_free(const struct oa_site *site, uint64_t given)
{
    if (site->asked == 0 || site->served == 0 ||
        given == oa_snapshot->allocators[site->served].traits.handle)
        return true;
    uint32_t step = site->asked;
    for (size_t i = 0; i < OA_SNAPSHOT_ALLOCATORS && step != 0 && step != site->served; i++) {
        const struct oa_descriptor *traits = &oa_snapshot->allocators[step].traits;
        if (traits->handle == given)
            return true;
        step =
            traits->fallback == OA_FALLBACK_ALLOCATOR ? stats_with(traits->fallback_allocator) : 0;
    }
    return false;
}

void oa_check_return(const struct oa_block *block, uint64_t given, const void *caller)
{
    if (is_overrun(block)) {
        struct oa_problem problem = problem_with(block, OA_OVERRUN);
        raise_problem(&problem, caller);
        oa_check_guard(block, oa_requested_size(block));
    }
    if (given == 0 || given == block->heap->pool->owner)
        return;
    struct oa_problem problem = problem_with(block, OA_WRONG_ALLOCATOR);
    problem.given = given;
    oa_lock(&oa_snapshot_lock);
    bool allowed = may_free(&oa_snapshot->sites[problem.site], given);
    oa_unlock(&oa_snapshot_lock);
    if (!allowed)
        raise_problem(&problem, caller);
}

/* ---- Quarantine ---- */

void oa_check_stray(const void *pointer, const void *caller)
{
    struct freed freed = {0};
    oa_lock(&oa_snapshot_lock);
    for (size_t age = 1; age <= oa_min(free_count, QUARANTINE_BLOCKS) && !freed.base; age++)
        if (ring[(free_count - age) % QUARANTINE_BLOCKS].pointer == pointer)
            freed = ring[(free_count - age) % QUARANTINE_BLOCKS];
    oa_unlock(&oa_snapshot_lock);
    struct oa_problem problem = {.kind = freed.base ? OA_DOUBLE_FREE : OA_NOT_A_BLOCK,
                                 .site = freed.site,
                                 .size = (int64_t)freed.size};
    find_stack(&problem.freed_at, freed.caller, false);
    raise_problem(&problem, caller);
}

static void let_go(struct freed *freed)
{
    struct oa_block block;
    if (freed->owner == 0)
        return;
    if (oa_block_at(freed->base, &block))
        oa_block_free(&block, block.size);
    held_bytes -= freed->size;
    freed->owner = 0;
}

void oa_check_quarantine(const struct oa_block *block, const void *pointer, uint32_t site,
                         size_t size, const void *caller)
{
    struct freed freed = {block->base, pointer, caller,
                          size,        site,    (uint32_t)block->heap->pool->owner};
    oa_lock(&oa_snapshot_lock);
    held_bytes += size;
    if (free_count - oldest_held == QUARANTINE_BLOCKS)
        let_go(&ring[oldest_held++ % QUARANTINE_BLOCKS]);
    struct freed *newest = &ring[free_count++ % QUARANTINE_BLOCKS];
    *newest = freed;
    if (size > QUARANTINE_BYTES)
        let_go(newest);
    while (held_bytes > QUARANTINE_BYTES)
        let_go(&ring[oldest_held++ % QUARANTINE_BLOCKS]);
    oa_unlock(&oa_snapshot_lock);
}

bool oa_check_drain(uint64_t owner)
{
    oa_lock(&oa_snapshot_lock);
    size_t before = held_bytes;
    for (size_t i = oldest_held; i < free_count && held_bytes > 0; i++)
        if (owner == 0 || ring[i % QUARANTINE_BLOCKS].owner == owner)
            let_go(&ring[i % QUARANTINE_BLOCKS]);
    bool any = held_bytes != before;
    oa_unlock(&oa_snapshot_lock);
    return any;
}
