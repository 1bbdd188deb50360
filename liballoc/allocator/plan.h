/* Following a plan: OMPALLOC_PLAN and OMPALLOC_PLACE.
 *
 * Each rule has an allocator. Under a plan the default allocator is bound to no cache, so its
 * requests come to the slow path. There the stack decides which rule's allocator serves. A request
 * that no rule takes goes to a copy of the default allocator. */
#ifndef OA_ALLOCATOR_PLAN_H
#define OA_ALLOCATOR_PLAN_H

#include <ompalloc/descriptor.h>

#include "heap/block.h"

/* What malloc passes for a handle under a plan. No allocator has it. */
#define OA_PLANNED_MALLOC (UINT64_MAX - 1)

/* Both are set before the library has started. */
extern OA_HIDDEN bool oa_has_plan;
extern OA_HIDDEN uint64_t oa_unplanned_default;

/* Whether the requests to a handle go by a plan. */
static inline bool oa_plan_covers(uint64_t handle)
{
    return oa_has_plan && (handle == OA_DEFAULT_HANDLE || handle == OA_PLANNED_MALLOC);
}

/* While the settings are read. */
void oa_plan_expect(void);

/* Reads the plan and places its static arrays, which is unsafe from inside malloc. Until then no
 * rule takes a request. It may be called again. False if there are no rules. */
bool oa_plan_load(void);

/* What no rule takes of malloc's goes to ALLOCATOR, from FROM_SIZE on. Returns the size from which
 * malloc must ask. */
size_t oa_plan_take_over_malloc(uint64_t allocator, size_t from_size);

struct oa_choice {
    uint64_t handle;
    uint32_t rule;
    bool is_partial;
};

/* The allocator for a request to a handle that is covered. OLD is the block that it replaces, or
 * NULL. The caller holds no lock, and passes the new block through oa_plan_settle. */
struct oa_choice oa_plan_choose(uint64_t handle, size_t size, const struct oa_block *old,
                                const void *caller);
void *oa_plan_settle(struct oa_choice choice, void *block);

void oa_plan_each_lock(oa_lock_action *action);

#endif
