#include "objects.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "process.h"

static const char *const kind_names[] = {"memory", "registration", "context", "stream", "event",
                                         "signal", "queue",        "module",  "reader", "work"};

static struct {
    struct object *oldest, *newest;
    long count;
} lists[KINDS];

static void *by_id;

/* Far from the small numbers that stand for default streams. */
static uint64_t latest_id = 0x51000000;

static bool is_watching;

static int compare_ids(const void *left, const void *right)
{
    const struct object *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

void *create_object(enum kind kind, size_t size, uint64_t owner)
{
    struct object *object = new_record(size);
    latest_id += sizeof(max_align_t);
    *object = (struct object){latest_id, kind, owner, .older = lists[kind].newest};
    *(object->older ? &object->older->newer : &lists[kind].oldest) = object;
    lists[kind].newest = object;
    lists[kind].count++;
    tsearch(object, &by_id, compare_ids);
    return object;
}

void *find_object(enum kind kind, uint64_t id)
{
    struct object **found = tfind(&(struct object){.id = id}, &by_id, compare_ids);
    return found && (*found)->kind == kind ? *found : NULL;
}

void destroy_object(void *record)
{
    struct object *object = record;
    if (object->clean_up)
        object->clean_up(object);
    *(object->older ? &object->older->newer : &lists[object->kind].oldest) = object->newer;
    *(object->newer ? &object->newer->older : &lists[object->kind].newest) = object->older;
    lists[object->kind].count--;
    tdelete(object, &by_id, compare_ids);
    free(object);
}

/* No object owns another of its own kind, so `next` outlives each step. */
void destroy_owned(uint64_t owner)
{
    for (enum kind kind = 0; kind < KINDS; kind++) {
        for (struct object *object = lists[kind].oldest, *next; object; object = next) {
            next = object->newer;
            if (object->owner == owner)
                destroy_object(object);
        }
    }
}

void *oldest_object(enum kind kind)
{
    return lists[kind].oldest;
}

void *newer_object(const void *object)
{
    return ((const struct object *)object)->newer;
}

long count_objects(enum kind kind)
{
    return lists[kind].count;
}

long count_owned(enum kind kind, uint64_t owner)
{
    long count = 0;
    for (const struct object *object = lists[kind].oldest; object; object = object->newer)
        count += object->owner == owner;
    return count;
}

enum kind kind_named(const char *name)
{
    for (enum kind kind = 0; kind < COUNT(kind_names); kind++)
        if (strcasecmp(name, kind_names[kind]) == 0)
            return kind;
    stop("\"%s\" is no kind of object that a driver hands out", name);
}

static void look_for_leaks(void)
{
    long allowed[KINDS] = {0};
    char item[NAME_SIZE];
    for (const char *list = settings.may_keep; next_item(&list, item);) {
        if (strcasecmp(item, "all") == 0)
            return;
        char *limit = strchr(item, '=');
        if (limit)
            *limit++ = '\0';
        allowed[kind_named(item)] =
            limit ? (long)parse_number("MAY_KEEP", limit, INT_MAX) : INT_MAX;
    }
    bool has_leaked = false;
    for (enum kind kind = 0; kind < WORK; kind++) {
        if (lists[kind].count > allowed[kind]) {
            say("leaked %s=%ld", kind_names[kind], lists[kind].count);
            has_leaked = true;
        }
    }
    if (has_leaked) {
        fflush(NULL);
        stop("STAND_IN_MAY_KEEP lists what a program may hold at exit");
    }
}

/* A program that has failed keeps its own status. */
static void end_process(int status, void *unused)
{
    (void)unused;
    HOLD_LOCK();
    end_processes();
    if (settings.counts)
        write_counts(settings.counts);
    if (status == 0 && !settings.shuts_down_early)
        look_for_leaks();
}

/* A handler that is registered this late runs after all destructors. If the library is being
 * unloaded instead, the process crashes at exit, as it may with a real driver. */
__attribute__((destructor)) static void after_other_destructors(void)
{
    if (is_watching && !is_forked_child())
        on_exit(end_process, NULL);
}

void watch_process(void)
{
    if (!is_watching)
        forbid_children();
    is_watching = true;
}
