#include "work.h"

#include <stdlib.h>

#include "calls.h"

static void clean_up(void *record)
{
    struct work *work = record;
    free(work->after);
    free(work->payload);
}

void *create_work(size_t size, uint64_t owner, void (*run)(struct work *work))
{
    struct work *work = create_object(WORK, size, owner);
    work->object.clean_up = clean_up;
    work->run = run;
    return work;
}

bool is_pending(uint64_t ticket)
{
    return ticket && find_object(WORK, ticket);
}

void order_after(struct work *work, uint64_t ticket)
{
    if (!is_pending(ticket))
        return;
    uint64_t *after = reallocarray(work->after, work->after_count + 1, sizeof *after);
    if (!after)
        stop("the stand-in itself is out of memory");
    after[work->after_count++] = ticket;
    work->after = after;
}

/* True if the work can run now. Otherwise `blocker` is what has to run first, if anything can. */
static bool can_run(struct work *work, struct work **blocker)
{
    uint64_t helper = 0;
    for (; work->after_count > 0; work->after_count--)
        if ((*blocker = find_object(WORK, work->after[work->after_count - 1])))
            return false;
    if (!work->is_ready || work->is_ready(work, &helper))
        return true;
    *blocker = find_object(WORK, helper);
    return false;
}

/* A stream can be far longer than a thread's stack is deep, so the path is kept apart. */
bool finish(uint64_t ticket)
{
    struct work *work = find_object(WORK, ticket), *blocker;
    if (!work)
        return true;
    struct work **path = new_record(count_objects(WORK) * sizeof(struct work *));
    size_t depth = 0;
    for (path[depth++] = work; depth > 0;) {
        work = path[depth - 1];
        work->is_visited = true;
        if (can_run(work, &blocker)) {
            if (work->run)
                work->run(work);
            destroy_object(work);
            depth--;
        } else if (blocker && !blocker->is_visited) {
            path[depth++] = blocker;
        } else {
            break;
        }
    }
    for (size_t i = 0; i < depth; i++)
        path[i]->is_visited = false;
    free((void *)path);
    return depth == 0;
}

/* The newest goes first: the order that is least likely to hide a missing dependency. */
static void finish_matching(bool is_any_owner, uint64_t owner)
{
    uint64_t *tickets = new_record(count_objects(WORK) * sizeof *tickets);
    size_t count = 0;
    for (const struct work *work = oldest_object(WORK); work; work = newer_object(work))
        if (is_any_owner || work->object.owner == owner)
            tickets[count++] = work->object.id;
    while (count > 0)
        finish(tickets[--count]);
    free(tickets);
}

void finish_all(void)
{
    finish_matching(true, 0);
}

void finish_owned(uint64_t owner)
{
    finish_matching(false, owner);
}

bool poll_work(uint64_t ticket)
{
    struct work *work = find_object(WORK, ticket);
    return !work || (++work->polls > settings.polls && finish(ticket));
}

static struct work *newest_user(uint64_t id)
{
    struct work *user = NULL;
    for (struct work *work = oldest_object(WORK); work; work = newer_object(work))
        for (int i = 0; i < MAX_USES; i++)
            if (work->uses[i] == id)
                user = work;
    return user;
}

void require_idle(uint64_t id, uint64_t handle)
{
    for (const struct work *user; (user = newest_user(id));)
        if (!user->looks_synchronous || !finish(user->object.id))
            stop("use after free: %#lx is given up while queued work still uses it", handle);
}
