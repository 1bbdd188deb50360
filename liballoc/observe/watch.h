/* What the allocator layer tells this one. Nothing is called until something asks for a watch: a
 * report, a check, a limit, a memory debugger or the program's wish for counters. */
#ifndef OA_OBSERVE_WATCH_H
#define OA_OBSERVE_WATCH_H

#include "observe/ledger.h"
#include "observe/note.h"

extern OA_HIDDEN atomic_bool oa_watch_started;

static inline bool oa_is_watching(void)
{
    /* Acquire: the ledger and the settings are seen. */
    return OA_UNLIKELY(atomic_load_explicit(&oa_watch_started, memory_order_acquire));
}

/* Allocators that have not served yet are watched from now on. False without memory. */
bool oa_watch_start(void);

/* Before that: caps the live bytes of all allocators in the space of this name. */
bool oa_watch_limit(const char *space, size_t bytes);

/* ---- Allocators ---- */

struct oa_subject {
    const struct oa_descriptor *traits;
    const char *space;
    char *const *name; /* guarded by the ledger's lock; it may point to NULL */
    const void *creator;
    oa_account_list *accounts;
    _Atomic(struct oa_watch *) *watch; /* stored with release */
};

/* Gives the allocator a watch, unless another thread just has. */
struct oa_watch *oa_watch_open(const struct oa_subject *subject);

/* The allocator is about to be destroyed, with its live blocks. */
void oa_watch_close(struct oa_watch *watch, uint64_t handle, oa_account_list *accounts,
                    const void *caller);

/* It has turned a request away. */
void oa_watch_refusal(struct oa_watch *watch, size_t size, unsigned cause);

/* ---- Blocks ---- */

/* Takes SIZE bytes of the space's limit, or gives them back. */
bool oa_watch_reserve(struct oa_watch *watch, size_t size);
void oa_watch_unreserve(struct oa_watch *watch, size_t size);

/* Who asked for a block. */
struct oa_origin {
    const void *caller;
    struct oa_watch *asked;
    unsigned cause; /* why that one did not serve, or OA_OK */
};

/* Notes and counts a new block of a watched heap, whose SIZE is reserved. */
void oa_watch_allocated(const struct oa_block *block, size_t size, const struct oa_origin *origin);

/* Counts a request that the whole chain has turned away. */
void oa_watch_failed(size_t size, const struct oa_origin *origin);

/* What a note said. */
struct oa_holding {
    uint32_t site;
    size_t size;
};

/* Takes a noted block out of the counts, to be freed or replaced. If it stays after all,
 * oa_watch_restore undoes that. */
struct oa_holding oa_watch_withdraw(const struct oa_block *block);
void oa_watch_restore(const struct oa_block *block, struct oa_holding holding);

void oa_watch_after_fork(void);

#endif
