/* What every call into a stand-in goes through: one lock, the counts, the planned failures, and the
 * reports of broken rules. Everything else in the core expects the lock to be held. */
#ifndef STAND_IN_CALLS_H
#define STAND_IN_CALLS_H

#include <stdbool.h>
#include <stddef.h>

#include "settings.h"

struct call {
    const char *function;
    char name[NAME_SIZE];
    long count;
    struct call *next;
};

int take_lock(void);
void drop_lock(const int *held);

/* Lets other threads in for a moment. */
void pause_unlocked(void);

/* Holds the lock until the block is left. */
#define HOLD_LOCK() __attribute__((cleanup(drop_lock), unused)) const int held = take_lock()

/* Counts the call. The result is 0, or the code with which it is planned to fail. */
int begin_call(struct call *call);

/* Opens an entry point that has no status to return. */
#define CALL()                                                                                     \
    static struct call call = {.function = __func__};                                              \
    HOLD_LOCK();                                                                                   \
    __attribute__((unused)) const int planned = begin_call(&call)

/* Opens an entry point that has one. */
#define FALLIBLE_CALL()                                                                            \
    CALL();                                                                                        \
    TRY(planned)

#define TRY(expression)                                                                            \
    do {                                                                                           \
        int tried = (expression);                                                                  \
        if (tried)                                                                                 \
            return tried;                                                                          \
    } while (0)

/* A caller's mistake that the real driver answers with `code`. A program could swallow that, so
 * the process ends here unless STAND_IN_MISUSE=return. */
#define REQUIRE(condition, code, ...)                                                              \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            misuse(__VA_ARGS__);                                                                   \
            return code;                                                                           \
        }                                                                                          \
    } while (0)

__attribute__((format(printf, 1, 2))) void misuse(const char *format, ...);

/* Ends the process: the real driver's behaviour is undefined, or the stand-in cannot go on. */
__attribute__((noreturn, format(printf, 1, 2))) void stop(const char *format, ...);

__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Zeroed, and never NULL. */
__attribute__((returns_nonnull)) void *new_record(size_t size);

long count_calls(const char *pattern);
void write_counts(const char *path);
void plan_failure(const char *pattern, long nth, long times, int code);
int planned_failure(const char *name);

/* From now on, a forked child may not call the driver. */
void forbid_children(void);
bool is_forked_child(void);

#endif
