#include "team/threads.h"

#include "base/message.h"
#include "base/warp.h"
#include "memory/pool.h"
#include "team/accounts.h"

/* Only pointers, because each warp of each team may make one at the same time. */
struct states {
    oa_word accounts;
    struct oa_thread_state *threads[]; /* only its own thread touches an element */
};

/* In a program that never publishes any, the optimiser finds that this stays zero. */
static OA_TEAM_SHARED oa_word published;

void oa_threads_start(void)
{
    published = 0;
}

static struct states *states_if_any(void)
{
    /* Acquire, with the release in publish, but only where there is something to see. */
    struct states *states = (struct states *)oa_load((oa_word *)&published, OA_RELAXED, OA_TEAM);
    if (states)
        oa_fence(OA_ACQUIRE, OA_TEAM);
    return states;
}

/* tests/device/models/states.pml checks this. */
static void publish(void)
{
    size_t size = sizeof(struct states) + oa_block_size() * sizeof(struct oa_thread_state *);
    struct states *own = oa_pool_allocate(size, OA_LEAST_ALIGNMENT);
    if (!own)
        return;
    own->accounts = 0;
    for (uint32_t i = 0; i < oa_block_size(); i++)
        own->threads[i] = NULL;
    /* Release: whoever sees the array sees it cleared. */
    if (oa_compare_swap((oa_word *)&published, 0, (uintptr_t)own, OA_RELEASE, OA_TEAM) != 0)
        oa_pool_free(own);
}

static struct states *states_if_room(void)
{
    oa_lanes lanes = oa_active_lanes();
    if (oa_leads(lanes) && !states_if_any())
        publish();
    oa_sync_lanes(lanes);
    return states_if_any();
}

struct oa_thread_state *oa_thread_if_any(void)
{
    struct states *states = states_if_any();
    return states ? states->threads[oa_thread_index()] : NULL;
}

OA_OUTLINE struct oa_thread_state *oa_thread_if_room(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    if (thread)
        return thread;
    struct states *states = states_if_room();
    if (!states || !(thread = oa_pool_allocate(sizeof *thread, OA_LEAST_ALIGNMENT)))
        return NULL;
    *thread = (struct oa_thread_state){0};
    return states->threads[oa_thread_index()] = thread;
}

struct oa_thread_state *oa_thread_state(void)
{
    struct oa_thread_state *thread = oa_thread_if_room();
    if (!thread)
        oa_stop_for_memory(sizeof *thread);
    return thread;
}

oa_word *oa_team_accounts(void)
{
    struct states *states = states_if_room();
    return states ? &states->accounts : NULL;
}

bool oa_threads_have_state(void)
{
    return states_if_any() != NULL;
}

/* If any kernel of a program makes states, all have this at their end. As a call it would give them
 * the registers of the function, and inlined it uses those that the kernel no longer needs. */
static inline OA_INLINE void free_with_all_it_has(void *owner, struct oa_sharing_stack *stack,
                                                  oa_word *accounts)
{
    for (void *block = NULL; block != owner; oa_pool_free_alone(block)) {
        block = stack ? oa_stack_dismantle(stack) : NULL;
        block = block ? block : oa_accounts_close(accounts);
        block = block ? block : owner;
    }
}

OA_INLINE void oa_thread_end(void)
{
    struct oa_thread_state *thread = oa_thread_if_any();
    if (thread)
        free_with_all_it_has(thread, &thread->stack, &thread->accounts);
}

OA_INLINE void oa_threads_end(void)
{
    struct states *states = states_if_any();
    if (states)
        free_with_all_it_has(states, NULL, &states->accounts);
}
