/* Queued work. Nothing runs until somebody waits, and then only what that wait depends on, so a
 * missing wait or a missing order shows as wrong data. A ticket is a work's handle, and stands for
 * finished work once the record is gone; 0 is always finished. */
#ifndef STAND_IN_WORK_H
#define STAND_IN_WORK_H

#include <stdbool.h>

#include "objects.h"

enum { MAX_USES = 4 };

struct work {
    struct object object;
    uint64_t *after; /* tickets */
    size_t after_count;

    /* Optional, and asked once `after` is done: true if the work can start. Otherwise it may name
     * other work that would help. */
    bool (*is_ready)(struct work *work, uint64_t *helper);
    void (*run)(struct work *work);

    uint64_t uses[MAX_USES]; /* objects that must outlive it */
    bool looks_synchronous;  /* its call has no "Async" in its name, so a free waits for it */
    bool is_visited;
    long polls;
    void *payload; /* freed with it */
};

/* `size` is that of a record which starts with a struct work. */
__attribute__((returns_nonnull)) void *create_work(size_t size, uint64_t owner,
                                                   void (*run)(struct work *work));
void order_after(struct work *work, uint64_t ticket);
bool is_pending(uint64_t ticket);

/* False if the work is held up by something that only the program can do. */
bool finish(uint64_t ticket);
void finish_all(void);
void finish_owned(uint64_t owner);

/* Whether the work is done. After enough polls it is, or a polling loop would never end. */
bool poll_work(uint64_t ticket);

/* Stops the process if queued work uses the object, which the program knows as `handle`. */
void require_idle(uint64_t id, uint64_t handle);

#endif
