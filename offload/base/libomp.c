#include "offload/base/libomp.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

#include "offload/base/records.h"

/* libomp reads the first members, and leaves the rest to whoever makes the task. */
struct task {
    void *shared;
    int32_t (*entry)(int32_t thread, struct task *task);
    int32_t part;
    void *unused[2];

    void (*body)(const void *data);
    uint64_t data[];
};

struct libomp {
    int (*default_device)(void);
    int32_t (*thread_number)(const struct oa_location *location);
    struct task *(*new_task)(const struct oa_location *location, int32_t thread, int32_t flags,
                             size_t size, size_t shared_size,
                             int32_t (*entry)(int32_t thread, struct task *task), int64_t device);
    int32_t (*submit)(const struct oa_location *location, int32_t thread, struct task *task,
                      int32_t count, struct oa_dependence *dependences, int32_t zero, void *null);
    void (*wait)(const struct oa_location *location, int32_t thread, int32_t count,
                 struct oa_dependence *dependences, int32_t zero, void *null, int32_t nowait);

    /* These may be NULL. */
    void **(*task_handle)(int32_t thread);
    bool (*has_task_team)(int32_t thread);
    int (*may_cancel)(void);
    void (*make_serial)(void);
};

static const struct oa_location nowhere = {.text = ";unknown;unknown;0;0;;"};

static _Atomic(struct libomp *) known;

/* By soname, since a plugin's libomp is not in the global scope. The handle is never closed. */
static void *open_libomp(void)
{
    static const char *const sonames[] = {"libomp.so.5", "libomp.so", "libiomp5.so"};
    void *library = NULL;
    for (size_t i = 0; i < OA_COUNT(sonames) && !library; i++)
        library = dlopen(sonames[i], RTLD_LAZY | RTLD_NOLOAD);
    return library;
}

#define LOAD(member, name) (found.member = (__typeof__(found.member))dlsym(library, name))

/* A lock here would nest both inside and outside the dynamic loader's, so threads that race each
 * look for themselves. */
static __attribute__((noinline)) const struct libomp *look(void)
{
    struct libomp found, *earlier = NULL;
    void *library = open_libomp();
    if (!library || !LOAD(default_device, "omp_get_default_device") ||
        !LOAD(thread_number, "__kmpc_global_thread_num") ||
        !LOAD(new_task, "__kmpc_omp_target_task_alloc") ||
        !LOAD(submit, "__kmpc_omp_task_with_deps") || !LOAD(wait, "__kmpc_omp_taskwait_deps_51"))
        return NULL;
    LOAD(task_handle, "__kmpc_omp_get_target_async_handle_ptr");
    LOAD(has_task_team, "__kmpc_omp_has_task_team");
    LOAD(may_cancel, "omp_get_cancellation");
    LOAD(make_serial, "kmp_set_library_serial");
    oa_records_start();
    struct libomp *copy = oa_records_require(NULL, sizeof *copy);
    *copy = found;
    /* Release and acquire: whoever sees the pointer sees the table. */
    if (atomic_compare_exchange_strong_explicit(&known, &earlier, copy, memory_order_acq_rel,
                                                memory_order_acquire))
        return copy;
    oa_free(copy);
    return earlier;
}

static const struct libomp *find(void)
{
    /* Acquire: see above. */
    const struct libomp *libomp = atomic_load_explicit(&known, memory_order_acquire);
    return OA_LIKELY(libomp) ? libomp : look();
}

void *oa_libomp_function(const char *name)
{
    void *library = open_libomp();
    return library ? dlsym(library, name) : NULL;
}

int oa_libomp_default_device(void)
{
    const struct libomp *libomp = find();
    return libomp ? libomp->default_device() : 0;
}

void **oa_libomp_task_handle(void)
{
    const struct libomp *libomp = find();
    /* libomp never comes back to a task that has been cancelled. */
    if (!libomp || !libomp->task_handle || !libomp->has_task_team || !libomp->may_cancel ||
        libomp->may_cancel())
        return NULL;
    int32_t thread = libomp->thread_number(&nowhere);
    return libomp->has_task_team(thread) ? libomp->task_handle(thread) : NULL;
}

void oa_libomp_make_serial(void)
{
    const struct libomp *libomp = find();
    if (libomp && libomp->make_serial)
        libomp->make_serial();
}

void oa_libomp_wait(int count, struct oa_dependence *dependences)
{
    const struct libomp *libomp = count > 0 ? find() : NULL;
    if (libomp)
        libomp->wait(&nowhere, libomp->thread_number(&nowhere), count, dependences, 0, NULL, 0);
}

static int32_t run_task(int32_t thread, struct task *task)
{
    (void)thread;
    task->body(task->data);
    return 0;
}

void oa_libomp_defer(void (*body)(const void *data), const void *data, size_t size, int count,
                     struct oa_dependence *dependences)
{
    enum { TIED = 1, ANY_DEVICE = -1 };
    const struct libomp *libomp = find();
    if (!libomp) {
        body(data);
        return;
    }
    int32_t thread = libomp->thread_number(&nowhere);
    struct task *task =
        libomp->new_task(&nowhere, thread, TIED, sizeof *task + size, 0, run_task, ANY_DEVICE);
    task->body = body;
    memcpy(task->data, data, size);
    libomp->submit(&nowhere, thread, task, count, dependences, 0, NULL);
}

/* An omp_depend_t points at its dependences, and the record before them holds their number. */
static size_t length_of(const struct oa_dependence *object)
{
    return (size_t)object[-1].address;
}

void oa_libomp_defer_after(void (*body)(const void *data), const void *data, size_t size, int count,
                           struct oa_dependence *const *objects)
{
    size_t total = 0;
    for (int i = 0; i < count; i++)
        total += length_of(objects[i]);
    oa_records_start();
    struct oa_dependence *all = oa_records_require(NULL, total * sizeof *all), *next = all;
    for (int i = 0; i < count; i++)
        next = mempcpy(next, objects[i], length_of(objects[i]) * sizeof *all);
    oa_libomp_defer(body, data, size, (int)total, all);
    oa_free(all);
}
