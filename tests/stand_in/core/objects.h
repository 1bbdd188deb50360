/* Everything that a driver hands out. A handle is an object's number and is never given twice, so
 * a stale one is always noticed. */
#ifndef STAND_IN_OBJECTS_H
#define STAND_IN_OBJECTS_H

#include <stddef.h>
#include <stdint.h>

enum kind {
    /* These can leak. */
    MEMORY,
    REGISTRATION,
    REFERENCE, /* to a context, or to the HSA runtime */
    STREAM,
    EVENT,
    SIGNAL,
    QUEUE,
    MODULE,
    READER,
    /* These go with their owners. */
    WORK,
    CONTEXT,
    THREAD_STREAM,
    DOORBELL,
    SYMBOL,
    VARIABLES,
    KINDS
};

/* The first member of each record. */
struct object {
    uint64_t id;
    enum kind kind;
    uint64_t owner; /* the object whose end is this one's too, or 0 */
    void (*clean_up)(void *object);
    struct object *older, *newer;
};

__attribute__((returns_nonnull)) void *create_object(enum kind kind, size_t size, uint64_t owner);

/* NULL if there is no such object of that kind, or no longer. */
void *find_object(enum kind kind, uint64_t id);

void destroy_object(void *record);
void destroy_owned(uint64_t owner);

void *oldest_object(enum kind kind);
void *newer_object(const void *object);
long count_objects(enum kind kind);
long count_owned(enum kind kind, uint64_t owner);

/* Such as "stream". */
enum kind kind_named(const char *name);

/* Called when the driver has started: leaks are looked for at the very end of the process. */
void watch_process(void);

#endif
