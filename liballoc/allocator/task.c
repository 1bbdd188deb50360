#include "allocator/task.h"

#include <ompalloc/descriptor.h>
#include <unistd.h>

#include "allocator/predefined.h"
#include "heap/cache.h"
#include "machine/openmp.h"

/* The runtime's variable holds a mark, the contention group, and the handle or zero. Without the
 * mark it is the runtime's own reading of OMP_ALLOCATOR, which counts for nothing. */
#define MARK (UINT64_C(1) << 63)
#define HANDLE_MASK ((UINT64_C(1) << OA_HANDLE_BITS) - 1)

struct state {
    uint64_t handle;
    uint32_t group;
};

/* What the variable was before a one-thread region at this level changed it. */
struct saved {
    struct saved *outer;
    uint64_t variable;
    int level;
};

/* These are relaxed: each is set before the tasks that depend on it start. */
_Atomic uint64_t oa_common_default = OA_DEFAULT_HANDLE;
static _Atomic uint64_t initial_default = OA_DEFAULT_HANDLE;
static atomic_bool variable_in_use;

static OA_THREAD_LOCAL struct {
    struct saved *saved;
    uint32_t handle; /* the default, where no runtime holds it */
    enum { UNKNOWN, MAIN, OTHER } role;
} self;

static const struct oa_runtime *holder(const struct oa_runtime *runtime)
{
    return runtime && runtime->is_replaced ? runtime : NULL;
}

static struct state read_state(void)
{
    bool in_use = atomic_load_explicit(&variable_in_use, memory_order_relaxed);
    uint64_t variable = in_use && holder(oa_runtime_found()) ? oa_runtime_get_variable() : 0;
    if (!(variable & MARK))
        return (struct state){self.handle, 0};
    return (struct state){variable & HANDLE_MASK, (uint32_t)(variable >> OA_HANDLE_BITS)};
}

uint64_t oa_task_default(void)
{
    uint64_t handle = read_state().handle;
    return handle != 0 ? handle : atomic_load_explicit(&initial_default, memory_order_relaxed);
}

void oa_set_initial_default(uint64_t handle)
{
    atomic_store_explicit(&initial_default, handle, memory_order_relaxed);
    if (atomic_load_explicit(&oa_common_default, memory_order_relaxed) != 0)
        atomic_store_explicit(&oa_common_default, handle, memory_order_relaxed);
}

/* ---- Where libomp loses the variable ---- */

/* libomp starts afresh in a forked child, so the forking task's default becomes the initial one.
 * The C library runs one thread's fork handlers at a time. */
static uint64_t default_at_fork;

static void before_fork(void)
{
    default_at_fork = oa_task_default();
}

static void in_child(void)
{
    oa_set_initial_default(default_at_fork);
}

/* Called once libomp is running: handlers run newest first, and its own takes its locks. */
static void watch_forks(void)
{
    pthread_atfork(before_fork, NULL, in_child);
}

/* Forgets what was saved at LEVEL and deeper, and returns what LEVEL saved, or else VARIABLE. */
static uint64_t unwind(int level, uint64_t variable)
{
    while (self.saved && self.saved->level >= level) {
        struct saved *saved = self.saved;
        if (saved->level == level)
            variable = saved->variable;
        self.saved = saved->outer;
        oa_metadata_free(saved);
    }
    return variable;
}

static void save_if_serial(const struct oa_runtime *runtime)
{
    int level = runtime->get_level();
    if (level == 0 || runtime->get_num_threads() > 1)
        return;
    uint64_t variable = unwind(level, oa_runtime_get_variable());
    struct saved *saved = oa_metadata_alloc(0, sizeof *saved);
    if (saved) {
        *saved = (struct saved){self.saved, variable, level};
        self.saved = saved;
    }
}

void oa_task_end_serial_region(void (*end)(void *location, int thread), void *location, int thread)
{
    bool in_use = atomic_load_explicit(&variable_in_use, memory_order_relaxed);
    const struct oa_runtime *runtime = in_use ? oa_runtime_found() : NULL;
    if (!runtime || !runtime->is_libomp) {
        end(location, thread);
        return;
    }
    uint64_t variable = unwind(runtime->get_level(), oa_runtime_get_variable());
    end(location, thread);
    oa_runtime_set_variable(variable);
}

/* ---- Changing the state ---- */

static void write_state(const struct oa_runtime *runtime, struct state state)
{
    static pthread_once_t watching = PTHREAD_ONCE_INIT;
    if (runtime->is_libomp)
        save_if_serial(runtime);
    oa_runtime_set_variable(MARK | (uint64_t)state.group << OA_HANDLE_BITS | state.handle);
    if (!atomic_load_explicit(&variable_in_use, memory_order_relaxed))
        atomic_store_explicit(&variable_in_use, true, memory_order_relaxed);
    if (runtime->is_libomp)
        pthread_once(&watching, watch_forks);
}

void oa_set_task_default(uint64_t handle)
{
    const struct oa_runtime *runtime = holder(oa_runtime_find());
    if (runtime)
        write_state(runtime, (struct state){handle, read_state().group});
    else
        self.handle = (uint32_t)handle;
    if (atomic_load_explicit(&oa_common_default, memory_order_relaxed) != 0)
        atomic_store_explicit(&oa_common_default, 0, memory_order_relaxed);
}

/* ---- Scopes ---- */

/* OpenMP has no name for a contention group. The main thread's is 0. Any other initial thread names
 * its group after itself, and leaves the name in the variable for its teams to inherit. */
static uint32_t contention_group(const struct oa_runtime *runtime, int level)
{
    /* Only the initial thread runs where no region has several threads. */
    if (level > 0 && runtime->in_parallel())
        return read_state().group;
    if (self.role == UNKNOWN)
        self.role = gettid() == getpid() ? MAIN : OTHER;
    if (self.role == MAIN)
        return 0;
    struct state state = read_state();
    uint32_t group = oa_thread_scope().serial;
    if (holder(runtime) && state.group != group)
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
