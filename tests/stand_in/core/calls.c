#include "calls.h"

#include <ctype.h>
#include <fnmatch.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../stand_in.h"

enum { MAX_PLANS = 32, LINE_SIZE = 512, PAUSE_MICROSECONDS = 100 };

struct plan {
    char pattern[NAME_SIZE];
    long nth, times;
    int code;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local const struct call *running;
static _Thread_local bool is_inside;
static struct call *calls;
static struct plan plans[MAX_PLANS];
static size_t plan_count;
static bool has_forked;

static void say_list(const char *format, va_list arguments)
{
    char text[LINE_SIZE];
    vsnprintf(text, sizeof text, format, arguments);
    dprintf(STDERR_FILENO, "stand-in: %s%s%s\n", running ? running->name : "", running ? ": " : "",
            text);
}

#define SAY_ARGUMENTS(format)                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    say_list(format, arguments);                                                                   \
    va_end(arguments)

void say(const char *format, ...)
{
    SAY_ARGUMENTS(format);
}

void stop(const char *format, ...)
{
    SAY_ARGUMENTS(format);
    _exit(STAND_IN_BROKEN_RULE);
}

void misuse(const char *format, ...)
{
    if (settings.misuse_returns)
        return;
    SAY_ARGUMENTS(format);
    _exit(STAND_IN_BROKEN_RULE);
}

void *new_record(size_t size)
{
    void *record = calloc(1, size ? size : 1);
    if (!record)
        stop("the stand-in itself is out of memory");
    return record;
}

/* Such as "cuMemAlloc:3+=2". */
static void plan_from_text(char *text)
{
    char *code = strchr(text, '='), *nth = strchr(text, ':'), *onwards = strchr(text, '+');
    if (code)
        *code++ = '\0';
    if (nth)
        *nth++ = '\0';
    if (onwards)
        *onwards = '\0';
    plan_failure(text, nth ? (long)parse_number("FAIL", nth, INT_MAX) : 1,
                 !nth || onwards ? STAND_IN_FOR_EVER : 1,
                 code ? (int)parse_number("FAIL", code, INT_MAX) : vendor.general_error);
}

int take_lock(void)
{
    static bool is_ready;
    if (is_inside)
        stop("a host function in a stream has called the driver");
    /* A child has one thread, and its parent's others may have held the lock. */
    if (!has_forked)
        pthread_mutex_lock(&lock);
    is_inside = true;
    if (!is_ready) {
        char item[NAME_SIZE];
        is_ready = true;
        read_settings();
        for (const char *list = settings.failures; next_item(&list, item);)
            plan_from_text(item);
    }
    return 1;
}

void drop_lock(const int *held)
{
    (void)held;
    running = NULL;
    is_inside = false;
    if (!has_forked)
        pthread_mutex_unlock(&lock);
}

void pause_unlocked(void)
{
    pthread_mutex_unlock(&lock);
    usleep(PAUSE_MICROSECONDS);
    pthread_mutex_lock(&lock);
}

static void note_fork(void)
{
    has_forked = true;
}

void forbid_children(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

bool is_forked_child(void)
{
    return has_forked;
}

int begin_call(struct call *call)
{
    if (call->count++ == 0) {
        snprintf(call->name, sizeof call->name, "%s", call->function);
        char *version = strrchr(call->name, '_');
        if (version && version[1] == 'v' && isdigit(version[2]))
            *version = '\0';
        call->next = calls;
        calls = call;
    }
    running = call;
    if (has_forked)
        stop("called in a forked child, where the parent's driver state is of no use");
    int code = planned_failure(call->name);
    if (settings.traces)
        say(code ? "made to fail" : "called");
    return code;
}

long count_calls(const char *pattern)
{
    long count = 0;
    for (const struct call *call = calls; call; call = call->next)
        if (fnmatch(pattern, call->name, 0) == 0)
            count += call->count;
    return count;
}

void write_counts(const char *path)
{
    FILE *file = fopen(path, "ae");
    if (!file)
        stop("STAND_IN_COUNTS: cannot write %s: %m", path);
    for (const struct call *call = calls; call; call = call->next)
        fprintf(file, "%s %ld\n", call->name, call->count);
    fclose(file);
}

void plan_failure(const char *pattern, long nth, long times, int code)
{
    size_t kept = 0;
    for (size_t i = 0; i < plan_count; i++)
        if (plans[i].times != 0 && (times != 0 || fnmatch(pattern, plans[i].pattern, 0) != 0))
            plans[kept++] = plans[i];
    plan_count = kept;
    if (plan_count == MAX_PLANS)
        stop("more than %d failures are planned at once", MAX_PLANS);
    struct plan *plan = &plans[plan_count++];
    *plan = (struct plan){.nth = nth, .times = times, .code = code};
    snprintf(plan->pattern, sizeof plan->pattern, "%s", pattern);
}

int planned_failure(const char *name)
{
    int code = 0;
    for (struct plan *plan = plans; plan < plans + plan_count; plan++) {
        if (plan->times == 0 || fnmatch(plan->pattern, name, 0) != 0 || --plan->nth > 0)
            continue;
        plan->times -= plan->times > 0;
        code = plan->code;
    }
    return code;
}
