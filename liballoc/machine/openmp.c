#include "machine/openmp.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/lock.h"
#include "base/message.h"
#include "machine/gate.h"

struct record {
    struct oa_runtime runtime;
    uint64_t (*get)(void);
    void (*set)(uint64_t value);
    /* libomp's omp_ forms call these through the PLT, and so would come back to ompalloc. */
    int (*thread_number)(void *location);
    uint64_t (*get_for)(int thread);
    void (*set_for)(int thread, uint64_t value);
    int (*thread_count)(void *location); /* zero until libomp has started */
};

static struct record records[OA_MAX_RUNTIMES];

/* Stored with release and loaded with acquire: the records below it are complete. */
static atomic_uint record_count;

unsigned oa_runtime_count(void)
{
    return atomic_load_explicit(&record_count, memory_order_acquire);
}

const struct oa_runtime *oa_runtime_numbered(unsigned number)
{
    return &records[number].runtime;
}

/* ---- Making a runtime known ---- */

/* By what it defines, since packagers rename the files. A profiler wraps only the second kind of
 * function, and a library of stubs has only the first. */
static bool is_runtime(const struct oa_object *object)
{
    return oa_object_function(object, "omp_get_team_num") &&
           (oa_object_function(object, "GOMP_parallel") ||
            oa_object_function(object, "__kmpc_fork_call"));
}

static const struct oa_runtime *known_runtime(const struct oa_object *object)
{
    for (unsigned i = 0, count = oa_runtime_count(); i < count; i++)
        if (records[i].runtime.object.dynamic == object->dynamic)
            return &records[i].runtime;
    return NULL;
}

static struct record read_record(const struct oa_object *object)
{
    struct record record = {.runtime.object = *object};
    struct oa_runtime *runtime = &record.runtime;
#define LOAD(pointer, name) ((pointer) = (__typeof__(pointer))oa_object_function(object, name))
    LOAD(runtime->get_level, "omp_get_level");
    LOAD(runtime->in_parallel, "omp_in_parallel");
    LOAD(runtime->get_num_threads, "omp_get_num_threads");
    LOAD(runtime->get_ancestor_thread_num, "omp_get_ancestor_thread_num");
    LOAD(runtime->get_team_num, "omp_get_team_num");
    LOAD(runtime->get_initial_device, "omp_get_initial_device");
    LOAD(runtime->get_default_device, "omp_get_default_device");
    LOAD(runtime->end_serial_region, "__kmpc_end_serialized_parallel");
    LOAD(record.get, "omp_get_default_allocator");
    LOAD(record.set, "omp_set_default_allocator");
    LOAD(record.thread_number, "__kmpc_global_thread_num");
    LOAD(record.get_for, "__kmpc_get_default_allocator");
    LOAD(record.set_for, "__kmpc_set_default_allocator");
    LOAD(record.thread_count, "__kmpc_global_num_threads");
    runtime->is_libomp = record.thread_number && runtime->end_serial_region;
    bool has_variable = runtime->is_libomp ? record.get_for != NULL : record.get != NULL;
    runtime->is_replaced = has_variable && !oa_runtime_bypass();
    return record;
}

/* A lock here would nest both inside and outside the dynamic loader's, since constructors call this
 * too. So threads that race each read the record, and the first to claim a place publishes it. */
static const struct oa_runtime *publish(struct record record)
{
    /* Relaxed: a claim guards no data. */
    static _Atomic(const void *) claims[OA_MAX_RUNTIMES];
    const void *identity = record.runtime.object.dynamic;
    for (unsigned i = 0; i < OA_MAX_RUNTIMES; i++) {
        const void *claim = NULL;
        if (atomic_compare_exchange_strong_explicit(&claims[i], &claim, identity,
                                                    memory_order_relaxed, memory_order_relaxed)) {
            record.runtime.number = i;
            records[i] = record;
            atomic_store_explicit(&record_count, i + 1, memory_order_release);
        }
        while (oa_runtime_count() <= i)
            continue;
        if (!claim || claim == identity)
            return &records[i].runtime;
    }
    OA_WARN_ONCE("cannot serve more than %d OpenMP runtimes in one process", OA_MAX_RUNTIMES);
    return NULL;
}

/* The handle is never closed, so that the runtime outlives the pointers into it. Opening it also
 * waits for a thread that is still loading it. */
static const struct oa_runtime *open_runtime(const char *path)
{
    /* The loader's calls of malloc must not come back here. */
    oa_locks_held++;
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    struct oa_object object;
    bool is_open = library && oa_object_at((uintptr_t)dlsym(library, "omp_get_team_num"), &object);
    const struct oa_runtime *runtime = is_open ? publish(read_record(&object)) : NULL;
    oa_locks_held--;
    return runtime;
}

const struct oa_runtime *oa_runtime_of_object(const struct oa_object *object)
{
    const struct oa_runtime *runtime = known_runtime(object);
    return runtime || !is_runtime(object) ? runtime : open_runtime(object->path);
}

/* The path is copied while another thread cannot close the library. */
static bool note_unknown_runtime(const struct oa_object *object, void *path)
{
    return is_runtime(object) && !known_runtime(object) &&
           snprintf(path, PATH_MAX, "%s", object->path) < PATH_MAX;
}

/* For runtimes that linking.c has not seen, because they and their users came before ompalloc. */
static __attribute__((noinline)) void look_for_runtimes(void)
{
    /* Release and acquire: whoever skips the look sees what the last one found. */
    static _Atomic unsigned long long loads_at_last_look;
    unsigned long long loads = oa_objects_loaded();
    if (loads == atomic_load_explicit(&loads_at_last_look, memory_order_acquire))
        return;
    char path[PATH_MAX];
    struct oa_object object;
    while (oa_object_find(note_unknown_runtime, path, &object) && open_runtime(path))
        continue;
    atomic_store_explicit(&loads_at_last_look, loads, memory_order_release);
}

/* ---- The caller's runtime ---- */

/* Any other question would start libomp, and a second libomp that starts ends the process. */
static bool is_in_region(const struct record *record)
{
    return (!record->thread_count || record->thread_count(NULL) > 0) &&
           record->runtime.get_level() > 0;
}

/* Code that has no runtime of its own works for the one whose region it was called from. */
static const struct oa_runtime *infer_runtime(bool needs_libomp)
{
    const struct oa_runtime *first = NULL;
    for (unsigned i = 0, count = oa_runtime_count(); i < count; i++) {
        const struct oa_runtime *runtime = &records[i].runtime;
        if (needs_libomp && !runtime->is_libomp)
            continue;
        if (is_in_region(&records[i]))
            return runtime;
        first = first ? first : runtime;
    }
    return first;
}

const struct oa_runtime *oa_runtime_found(void)
{
    unsigned count = oa_runtime_count();
    if (OA_LIKELY(count <= 1))
        return count == 1 ? &records[0].runtime : NULL;
    return oa_gate_context ? oa_gate_context : infer_runtime(false);
}

const struct oa_runtime *oa_runtime_find(void)
{
    if (oa_runtime_count() == 0)
        look_for_runtimes();
    return oa_runtime_found();
}

const struct oa_runtime *oa_runtime_find_libomp(void)
{
    const struct oa_runtime *runtime = oa_runtime_found();
    if (runtime && runtime->is_libomp)
        return runtime;
    look_for_runtimes();
    return infer_runtime(true);
}

uint64_t oa_runtime_get_variable(const struct oa_runtime *runtime)
{
    const struct record *record = &records[runtime->number];
    return runtime->is_libomp ? record->get_for(record->thread_number(NULL)) : record->get();
}

void oa_runtime_set_variable(const struct oa_runtime *runtime, uint64_t value)
{
    const struct record *record = &records[runtime->number];
    if (runtime->is_libomp)
        record->set_for(record->thread_number(NULL), value);
    else
        record->set(value);
}

bool oa_runtime_contains(const void *code)
{
    struct oa_object object;
    return oa_object_at((uintptr_t)code, &object) && is_runtime(&object);
}

/* ---- Who comes first ---- */

const char *oa_runtime_bypass(void)
{
    /* A profiler that wraps the symbol passes its calls on, so only a runtime counts. */
    struct oa_object winner;
    uintptr_t function = (uintptr_t)dlsym(RTLD_DEFAULT, "omp_init_allocator");
    if (!oa_object_at(function, &winner) || !is_runtime(&winner))
        return NULL;
    return *winner.path ? winner.path : "the program itself";
}

static bool is_ompalloc(const char *dependency)
{
    return strstr(basename(dependency), "libompalloc.") != NULL;
}

bool oa_links_ompalloc_first(const struct oa_object *object)
{
    const char *name;
    struct oa_object dependency;
    for (size_t i = 0; (name = oa_object_dependency(object, i)) && !is_ompalloc(name); i++)
        if (oa_object_named(name, &dependency) && is_runtime(&dependency))
            return false;
    return name != NULL;
}

static bool is_other_user(const struct oa_object *object, void *has_offload)
{
    const char *name;
    for (size_t i = 0; (name = oa_object_dependency(object, i)) && !is_ompalloc(name); i++)
        continue;
    bool is_offload = strstr(basename(object->path), "libomptarget.") != NULL;
    *(bool *)has_offload |= name && is_offload;
    return name && !is_offload;
}

bool oa_only_offload_needs_us(void)
{
    bool has_offload = false;
    struct oa_object other;
    return !oa_object_find(is_other_user, &has_offload, &other) && has_offload;
}
