#include "allocator/task.h"

#include <ompalloc/descriptor.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "allocator/predefined.h"
#include "heap/block.h"
#include "heap/thread.h"
#include "machine/openmp.h"

/* The runtime's variable holds a mark, the contention group, and the handle or zero. Without the
 * mark it is the runtime's own reading of OMP_ALLOCATOR, which counts for nothing. */
#define MARK (UINT64_C(1) << 63)
#define HANDLE_MASK ((UINT64_C(1) << OA_HANDLE_BITS) - 1)

struct state {
    uint64_t handle;
    uint32_t group;
};

/* What a runtime's variable was before a one-thread region at this level changed it. */
struct saved {
    struct saved *outer;
    const struct oa_runtime *runtime;
    uint64_t variable;
    int level;
};

/* These are relaxed: each is set before the tasks that depend on it start. */
_Atomic uint64_t oa_common_default = OA_DEFAULT_HANDLE;
static _Atomic uint64_t initial_default = OA_DEFAULT_HANDLE;
static struct {
    atomic_bool variable_in_use;
    uint64_t inherited; /* in a forked child, what stands for the initial default; or zero */
    uint64_t at_fork;
} runtimes[OA_MAX_RUNTIMES];

static OA_THREAD_LOCAL struct {
    struct saved *saved;
    uint32_t handle; /* the default, where no runtime holds it */
    enum { UNKNOWN, MAIN, OTHER } role;
} self;

static bool holds_state(const struct oa_runtime *runtime)
{
    return runtime &&
           atomic_load_explicit(&runtimes[runtime->number].variable_in_use, memory_order_relaxed);
}

static struct state read_state(const struct oa_runtime *runtime)
{
    uint64_t variable = holds_state(runtime) ? oa_runtime_get_variable(runtime) : 0;
    if (!(variable & MARK))
        return (struct state){self.handle, 0};
    return (struct state){variable & HANDLE_MASK, (uint32_t)(variable >> OA_HANDLE_BITS)};
}

static uint64_t default_in(const struct oa_runtime *runtime)
{
    uint64_t handle = read_state(runtime).handle;
    if (handle == 0 && runtime)
        handle = runtimes[runtime->number].inherited;
    return handle != 0 ? handle : atomic_load_explicit(&initial_default, memory_order_relaxed);
}

uint64_t oa_task_default(void)
{
    return default_in(oa_runtime_found());
}

/* ---- The default that all tasks have in common ---- */

/* A thread that makes an alias either does so before it is stopped, and loses it here, or
 * afterwards, and then sees the change when it looks again. */
static void change_common_default(uint64_t handle)
{
    if (oa_default_if_common() == OA_NULL_HANDLE)
        return;
    atomic_store_explicit(&oa_common_default, handle, memory_order_relaxed);
    oa_threads_unbind();
}

void oa_alias_common_default(void)
{
    uint64_t handle = oa_default_if_common();
    if (handle == OA_NULL_HANDLE)
        return;
    oa_bound_alias(OA_ALIAS_DEFAULT, handle, SIZE_MAX);
    if (oa_default_if_common() != handle)
        oa_threads_unbind();
}

void oa_set_initial_default(uint64_t handle)
{
    atomic_store_explicit(&initial_default, handle, memory_order_relaxed);
    change_common_default(handle);
}

/* ---- Where libomp loses the variable ---- */

/* libomp starts afresh in a forked child, so the forking task's default becomes its initial one.
 * The C library runs one thread's fork handlers at a time. */
static bool is_forking;

/* Each libomp registers these handlers once it is running. Handlers run newest first, so the first
 * call comes before any libomp has taken its locks, and does the work for all. */
static void before_fork(void)
{
    for (unsigned i = 0; !is_forking && i < oa_runtime_count(); i++) {
        const struct oa_runtime *runtime = oa_runtime_numbered(i);
        runtimes[i].at_fork = runtime->is_libomp && holds_state(runtime) ? default_in(runtime) : 0;
    }
    is_forking = true;
}

static void in_parent(void)
{
    is_forking = false;
}

static void in_child(void)
{
    for (unsigned i = 0; i < oa_runtime_count(); i++)
        runtimes[i].inherited = runtimes[i].at_fork;
    is_forking = false;
}

/* Forgets what RUNTIME saved at LEVEL and deeper, and returns what LEVEL saved, or else what the
 * variable holds now. */
static uint64_t unwind(const struct oa_runtime *runtime, int level)
{
    uint64_t variable = oa_runtime_get_variable(runtime);
    for (struct saved **link = &self.saved, *saved; (saved = *link);) {
        if (saved->runtime != runtime) {
            link = &saved->outer;
            continue;
        }
        if (saved->level < level)
            break;
        if (saved->level == level)
            variable = saved->variable;
        *link = saved->outer;
        oa_metadata_free(saved);
    }
    return variable;
}

static void save_if_serial(const struct oa_runtime *runtime)
{
    int level = runtime->get_level();
    if (level == 0 || runtime->get_num_threads() > 1)
        return;
    uint64_t variable = unwind(runtime, level);
    struct saved *saved = oa_metadata_alloc(0, sizeof *saved);
    if (saved) {
        *saved = (struct saved){self.saved, runtime, variable, level};
        self.saved = saved;
    }
}

bool oa_task_end_serial_region(void *location, int thread)
{
    const struct oa_runtime *runtime = oa_runtime_find_libomp();
    if (!holds_state(runtime)) {
        if (runtime)
            runtime->end_serial_region(location, thread);
        return runtime != NULL;
    }
    uint64_t variable = unwind(runtime, runtime->get_level());
    runtime->end_serial_region(location, thread);
    oa_runtime_set_variable(runtime, variable);
    return true;
}

/* ---- Changing the state ---- */

static void write_state(const struct oa_runtime *runtime, struct state state)
{
    if (runtime->is_libomp)
        save_if_serial(runtime);
    oa_runtime_set_variable(runtime, MARK | (uint64_t)state.group << OA_HANDLE_BITS | state.handle);
    atomic_bool *in_use = &runtimes[runtime->number].variable_in_use;
    bool is_first =
        !holds_state(runtime) && !atomic_exchange_explicit(in_use, true, memory_order_relaxed);
    if (is_first && runtime->is_libomp)
        pthread_atfork(before_fork, in_parent, in_child);
}

void oa_set_task_default(uint64_t handle)
{
    const struct oa_runtime *runtime = oa_runtime_find();
    if (runtime && runtime->is_replaced)
        write_state(runtime, (struct state){handle, read_state(runtime).group});
    else
        self.handle = (uint32_t)handle;
    change_common_default(OA_NULL_HANDLE);
}

/* ---- Scopes ---- */

/* OpenMP has no name for a contention group. The main thread's is 0. Any other initial thread names
 * its group after itself, and leaves the name in the variable for its teams to inherit. */
static uint32_t contention_group(const struct oa_runtime *runtime, int level)
{
    /* Only the initial thread runs where no region has several threads. */
    if (level > 0 && runtime->in_parallel())
        return read_state(runtime).group;
    if (self.role == UNKNOWN)
        self.role = syscall(SYS_gettid) == getpid() ? MAIN : OTHER;
    if (self.role == MAIN)
        return 0;
    struct state state = read_state(runtime);
    uint32_t group = oa_thread_scope().serial;
    if (runtime->is_replaced && state.group != group)
        write_state(runtime, (struct state){state.handle, group});
    return group;
}

/* Two teams get the same name with a chance of one in 2^64. */
static uint64_t extend_name(uint64_t name, int number)
{
    name = (name + (unsigned)number + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return name ^ name >> 29;
}

struct oa_scope oa_task_scope(unsigned access)
{
    if (access == OA_ACCESS_ALL)
        return (struct oa_scope){0};
    if (access == OA_ACCESS_THREAD)
        return oa_thread_scope();
    const struct oa_runtime *runtime = oa_runtime_find();
    if (!runtime)
        return oa_thread_scope();
    int level = runtime->get_level();
    struct oa_scope scope = {.serial = contention_group(runtime, level),
                             .team = extend_name(0, runtime->get_team_num())};
    /* Live teams differ in their level, or in the number of an ancestor thread. */
    for (int outer = 0; access == OA_ACCESS_PTEAM && outer < level; outer++)
        scope.team = extend_name(scope.team, runtime->get_ancestor_thread_num(outer));
    return scope;
}

void oa_task_name_group(void)
{
    oa_task_scope(OA_ACCESS_CGROUP);
}
