/* The state of a single thread. Most kernels need none, so it is made on first need, in the global
 * pool. It cannot be on the data-sharing stack, since it outlives the frame that asked for it. */
#ifndef OA_DEVICERTL_TEAM_THREADS_H
#define OA_DEVICERTL_TEAM_THREADS_H

#include "memory/stack.h"
#include "team/team.h"

/* A loop whose pieces are fixed beforehand, as one thread goes through it: see work/dispatch.c. Its
 * iterations are FIRST to FIRST + COUNT - 1. */
struct oa_loop {
    uint64_t first, count, chunk;
    uint64_t next; /* the thread's next piece */
    bool is_running, is_ordered, has_the_turn;
};

/* What a nested region replaces while it runs. Such a region has one thread. */
struct oa_context {
    struct oa_controls controls;
    struct oa_loop loop;
    uint64_t earlier_turns; /* the pieces of the region's ordered loops that it has left */
    uint32_t depth;         /* of regions inside the outermost */
    bool has_controls;      /* if not, the team's hold */
    bool is_in_doacross;
};

struct oa_thread_state {
    struct oa_context context;
    struct oa_sharing_stack stack;
    oa_word accounts;
    struct oa_task_reduction *task_reductions;
};

/* One thread calls it, before a barrier. */
void oa_threads_start(void);

/* The caller's state, or NULL if it has none. */
struct oa_thread_state *oa_thread_if_any(void);

/* Makes it if need be. If the pool has no room, the first gives NULL and the second stops. */
struct oa_thread_state *oa_thread_if_room(void);
struct oa_thread_state *oa_thread_state(void);

/* The team's list for accounts.h. NULL if the pool has no room. */
oa_word *oa_team_accounts(void);

/* After a barrier, all threads get the same answer. */
bool oa_threads_have_state(void);

/* Each thread ends its own. After a barrier, one ends what they shared. */
void oa_thread_end(void);
void oa_threads_end(void);

#endif
