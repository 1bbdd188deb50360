#include "machine/linking.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <string.h>

#include "base/lock.h"
#include "machine/gate.h"
#include "machine/openmp.h"
#include "machine/supplant.h"

static struct oa_object own;
static bool is_supplanted[OA_MAX_RUNTIMES];
static bool uses_gates;

/* ---- The global scope ---- */

/* RTLD_DEFAULT would also search the plugin that has brought ompalloc along. */
static uintptr_t global_symbol(const char *name)
{
    void *program = dlopen(NULL, RTLD_LAZY), *symbol = program ? dlsym(program, name) : NULL;
    /* The program's next dlerror must not tell of this. */
    if (!symbol)
        (void)dlerror();
    return (uintptr_t)symbol;
}

/* True if every library that is loaded in the ordinary way gets ompalloc's allocators. */
static bool comes_first(void)
{
    return global_symbol("oa_last_status") && !oa_runtime_bypass();
}

static const struct oa_runtime *runtime_at(uintptr_t address)
{
    struct oa_object object;
    return address && oa_object_at(address, &object) ? oa_runtime_of_object(&object) : NULL;
}

static const struct oa_runtime *global_runtime(void)
{
    return runtime_at(global_symbol("omp_get_team_num"));
}

/* ---- Entry points ---- */

static bool starts_with(const char *name, const char *prefix)
{
    return name[0] == prefix[0] && strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool is_openmp_name(const char *name)
{
    return starts_with(name, "omp_") || starts_with(name, "GOMP_") || starts_with(name, "__kmpc_");
}

/* Zero unless ompalloc exports it. The prefixes spare hashing every name in a large library. */
static uintptr_t own_function(const char *name)
{
    bool may_be_ours = is_openmp_name(name) || starts_with(name, "oa_");
    return may_be_ours ? oa_gate_target(oa_object_function(&own, name)) : 0;
}

/* What uses the default allocator, a team's pool or a device number. A free does not. */
static bool depends_on_runtime(const char *name)
{
    static const char *const patterns[] = {"oa_alloc*", "oa_aligned_*", "oa_calloc", "oa_realloc",
                                           "oa_?et_default_allocator"};
    for (size_t i = 0; i < OA_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return is_openmp_name(name) && !strstr(name, "_free");
}

/* The address at which the users of RUNTIME call FUNCTION. RUNTIME is NULL for code that has none.
 */
static uintptr_t entry_for(const char *name, uintptr_t function, const void *runtime)
{
    function = oa_gate_target(function);
    if (!uses_gates || !depends_on_runtime(name))
        return function;
    uintptr_t gate = oa_gate_for(function, runtime);
    if (!gate)
        OA_WARN_ONCE("cannot tell the callers of %u OpenMP runtimes apart: some may get another's "
                     "default allocator",
                     oa_runtime_count());
    return gate ? gate : function;
}

/* ---- Which runtime a library uses ---- */

/* The one to which the loader has bound the object's calls, if it has bound any yet. Where gcc's
 * code runs on libomp, libgomp still gets the routines that libomp lacks, so constructs decide. */
static const struct oa_runtime *bound_runtime(const struct oa_object *object)
{
    const struct oa_runtime *for_constructs = oa_runtime_of_object(object), *for_routines = NULL;
    struct oa_reference reference;
    size_t cursor = 0;
    while (!for_constructs && oa_object_next_reference(object, &cursor, &reference)) {
        if (!is_openmp_name(reference.name) || own_function(reference.name))
            continue;
        if (!starts_with(reference.name, "omp_"))
            for_constructs = runtime_at(reference.target);
        else if (!for_routines)
            for_routines = runtime_at(reference.target);
    }
    return for_constructs ? for_constructs : for_routines;
}

static const struct oa_runtime *needed_runtime(const struct oa_object *object)
{
    const struct oa_runtime *runtime = NULL;
    struct oa_object dependency;
    const char *name;
    for (size_t i = 0; !runtime && (name = oa_object_dependency(object, i)); i++)
        if (oa_object_named(name, &dependency))
            runtime = oa_runtime_of_object(&dependency);
    return runtime;
}

struct user {
    const struct oa_runtime *runtime;

    /* It has a runtime of its own, which the global one hides unless it was opened with
     * RTLD_DEEPBIND. Only the loader knows that, and either definition leads to the right gate. */
    bool is_left_to_loader;
};

static struct user identify(const struct oa_object *object)
{
    const struct oa_runtime *runtime = bound_runtime(object);
    if (runtime)
        return (struct user){runtime, false};
    runtime = needed_runtime(object);
    const struct oa_runtime *global = runtime && oa_runtime_count() > 1 ? global_runtime() : NULL;
    /* libomp has libgomp's symbol versions too, but libgomp lacks libomp's. */
    bool is_hidden = global && global != runtime && (global->is_libomp || !runtime->is_libomp);
    return (struct user){is_hidden ? global : runtime, is_hidden};
}

/* ---- Binding a library's references ---- */

static bool will_reach_us(const struct oa_object *object, const char *name)
{
    uintptr_t winner = global_symbol(name);
    return winner ? oa_object_holds(&own, winner) : oa_links_ompalloc_first(object);
}

/* The new target, or zero to leave it. One that leads to a profiler's wrapper is left. */
static uintptr_t choose_target(const struct oa_object *object, struct user user,
                               const struct oa_reference *reference, uintptr_t function)
{
    const char *name = reference->name;
    if (!reference->target) {
        bool binds_now = uses_gates && !user.is_left_to_loader && will_reach_us(object, name);
        return binds_now ? entry_for(name, function, user.runtime) : 0;
    }
    if (oa_object_holds(&own, reference->target)) {
        bool stays = user.is_left_to_loader && reference->target != function;
        return stays ? 0 : entry_for(name, function, user.runtime);
    }
    /* A deep-bound plugin was relocated before the runtime that came with it was supplanted. */
    const struct oa_runtime *definer = runtime_at(reference->target);
    if (definer && is_supplanted[definer->number])
        return entry_for(name, function, definer);
    if (definer && definer->object.dynamic != object->dynamic && comes_first())
        OA_WARN_ONCE("%s bypasses ompalloc: its %s comes from %s, which was loaded first. Link "
                     "the program with -lompalloc, or use 'ompalloc run'",
                     object->path, name, definer->object.path);
    return 0;
}

static void bind_references(const struct oa_object *object)
{
    struct user user = {0};
    bool is_identified = false;
    struct oa_reference reference;
    for (size_t cursor = 0; oa_object_next_reference(object, &cursor, &reference);) {
        uintptr_t function = own_function(reference.name);
        if (!function)
            continue;
        if (!is_identified)
            user = identify(object);
        is_identified = true;
        uintptr_t target = choose_target(object, user, &reference, function);
        if (target && !oa_object_rebind(object, &reference, target))
            OA_WARN_ONCE("cannot bind %s in %s, which may bypass ompalloc or use another runtime's "
                         "default allocator",
                         reference.name, *object->path ? object->path : "the program");
    }
}

/* ---- Adding a library ---- */

static void supplant(const struct oa_runtime *runtime)
{
    oa_supplant(&runtime->object, entry_for, runtime);
}

/* Whoever still looks up ompalloc's own symbols, by dlsym or by lazy binding, uses the global
 * runtime. Without a gate, such a call would inherit the context of the thread's last one. */
static void gate_own_symbols(bool is_first_time)
{
    static const struct oa_runtime *gated_for;
    const struct oa_runtime *global = global_runtime();
    if (is_first_time || global != gated_for)
        oa_supplant(&own, entry_for, global);
    gated_for = global;
}

static void start_using_gates(void)
{
    uses_gates = true;
    gate_own_symbols(true);
    for (unsigned i = 0; i < oa_runtime_count(); i++)
        if (is_supplanted[i])
            supplant(oa_runtime_numbered(i));
    struct oa_object object;
    for (size_t i = 0; oa_object_numbered(i, &object); i++)
        bind_references(&object);
}

static void add(const struct oa_object *object)
{
    /* Only a runtime that has just come is supplanted: an older one's blocks may be in use. */
    const struct oa_runtime *runtime = oa_runtime_of_object(object);
    if (runtime && comes_first()) {
        is_supplanted[runtime->number] = true;
        supplant(runtime);
    }
    bind_references(object);
    if (uses_gates)
        gate_own_symbols(false);
    else if (oa_runtime_count() > 1)
        start_using_gates();
}

void oa_linking_add(const void *code)
{
    if (!own.segments)
        own = oa_own_object();
    struct oa_object object;
    /* The loader's calls of malloc must not come back to it. */
    oa_locks_held++;
    if (oa_object_at((uintptr_t)code, &object))
        add(&object);
    oa_locks_held--;
}

void oa_linking_reclaim(void (*hook)(void))
{
    static const char name[] = "__gmon_start__";
    struct oa_object object;
    if (!oa_object_numbered(0, &object) || !oa_object_function(&object, name) || !comes_first() ||
        !oa_object_redefine(&object, name, (uintptr_t)hook))
        return;
    for (size_t i = 0; oa_object_numbered(i, &object); i++)
        oa_linking_add(object.dynamic);
}
