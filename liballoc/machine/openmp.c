#include "machine/openmp.h"

#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>
#include <string.h>

#include "base/bits.h"

static struct tables {
    struct oa_runtime runtime;
    void *library;
    uint64_t (*get)(void);
    void (*set)(uint64_t value);
    /* libomp's omp_ forms call these through the PLT, and so would come back to ompalloc. */
    int (*thread_number)(void *location);
    uint64_t (*get_for)(int thread);
    void (*set_for)(int thread, uint64_t value);
} found;

enum { NOT_FOUND, BEING_FILLED, FOUND };
static atomic_int state;

static bool is_runtime_file(const char *path)
{
    const char *name = basename(path);
    static const char *const prefixes[] = {"libgomp.", "libgomp-", "libomp.", "libomp-", "libiomp"};
    for (size_t i = 0; i < OA_COUNT(prefixes); i++)
        if (strncmp(name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

struct scan {
    const char *path;
    unsigned long long loads, loads_before;
};

static int scan_object(struct dl_phdr_info *object, size_t size, void *context)
{
    (void)size;
    struct scan *scan = context;
    scan->loads = object->dlpi_adds;
    if (is_runtime_file(object->dlpi_name))
        scan->path = object->dlpi_name;
    return scan->path || scan->loads == scan->loads_before;
}

/* The runtime in the global scope, or else one that was opened with RTLD_LOCAL. */
static void *open_runtime(const char *local_path)
{
    Dl_info info;
    void *symbol = dlsym(RTLD_NEXT, "omp_get_team_num");
    const char *path = symbol && dladdr(symbol, &info) ? info.dli_fname : local_path;
    /* The handle is never closed, so that the runtime outlives the pointers into it. */
    return path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
}

#define LOAD(pointer, library, name) ((pointer) = (__typeof__(pointer))dlsym(library, name))

static struct tables read_tables(void *library)
{
    struct tables tables = {.library = library};
    struct oa_runtime *runtime = &tables.runtime;
    LOAD(runtime->get_level, library, "omp_get_level");
    LOAD(runtime->in_parallel, library, "omp_in_parallel");
    LOAD(runtime->get_num_threads, library, "omp_get_num_threads");
    LOAD(runtime->get_ancestor_thread_num, library, "omp_get_ancestor_thread_num");
    LOAD(runtime->get_team_num, library, "omp_get_team_num");
    LOAD(runtime->get_initial_device, library, "omp_get_initial_device");
    LOAD(runtime->get_default_device, library, "omp_get_default_device");
    LOAD(tables.get, library, "omp_get_default_allocator");
    LOAD(tables.set, library, "omp_set_default_allocator");
    LOAD(tables.thread_number, library, "__kmpc_global_thread_num");
    LOAD(tables.get_for, library, "__kmpc_get_default_allocator");
    LOAD(tables.set_for, library, "__kmpc_set_default_allocator");
    runtime->is_libomp = tables.thread_number != NULL;
    bool has_variable = runtime->is_libomp ? tables.get_for != NULL : tables.get != NULL;
    runtime->is_replaced = has_variable && !oa_runtime_bypass();
    return tables;
}

const struct oa_runtime *oa_runtime_found(void)
{
    /* Acquire, with the release below: the tables are complete. */
    return atomic_load_explicit(&state, memory_order_acquire) == FOUND ? &found.runtime : NULL;
}

/* A lock here would nest both inside and outside the dynamic loader's, since constructors call this
 * too. So threads that race each look for themselves, and the first to finish publishes. */
const struct oa_runtime *oa_runtime_find(void)
{
    /* Relaxed: a stale count only costs another look. */
    static _Atomic unsigned long long loads_when_absent;
    if (oa_runtime_found())
        return &found.runtime;
    struct scan scan = {.loads_before =
                            atomic_load_explicit(&loads_when_absent, memory_order_relaxed)};
    dl_iterate_phdr(scan_object, &scan);
    if (scan.loads == scan.loads_before)
        return NULL;
    void *library = open_runtime(scan.path);
    if (!library) {
        atomic_store_explicit(&loads_when_absent, scan.loads, memory_order_relaxed);
        return NULL;
    }
    struct tables tables = read_tables(library);
    int expected = NOT_FOUND;
    if (atomic_compare_exchange_strong_explicit(&state, &expected, BEING_FILLED,
                                                memory_order_relaxed, memory_order_relaxed)) {
        found = tables;
        atomic_store_explicit(&state, FOUND, memory_order_release);
    }
    while (!oa_runtime_found())
        continue;
    return &found.runtime;
}

uint64_t oa_runtime_get_variable(void)
{
    return found.runtime.is_libomp ? found.get_for(found.thread_number(NULL)) : found.get();
}

void oa_runtime_set_variable(uint64_t value)
{
    if (found.runtime.is_libomp)
        found.set_for(found.thread_number(NULL), value);
    else
        found.set(value);
}

void *oa_runtime_symbol(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    return symbol || !oa_runtime_find() ? symbol : dlsym(found.library, name);
}

const char *oa_runtime_bypass(void)
{
    /* A profiler that wraps the symbol passes its calls on, so only a runtime counts. */
    Dl_info winner;
    void *symbol = dlsym(RTLD_DEFAULT, "omp_init_allocator");
    bool bypassed = symbol && dladdr(symbol, &winner) && is_runtime_file(winner.dli_fname);
    return bypassed ? winner.dli_fname : NULL;
}

static bool needs_ompalloc(const struct dl_phdr_info *object)
{
    const ElfW(Dyn) *entries = NULL;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            entries = (const ElfW(Dyn) *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    uintptr_t names = 0;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
    /* The loader relocates the address only where it can write to it. */
    if (names < object->dlpi_addr)
        names += object->dlpi_addr;
    for (const ElfW(Dyn) *entry = entries; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED &&
            strstr(basename((const char *)(names + entry->d_un.d_val)), "libompalloc."))
            return true;
    return false;
}

static int note_user(struct dl_phdr_info *object, size_t size, void *only_offload)
{
    (void)size;
    if (!needs_ompalloc(object))
        return false;
    *(bool *)only_offload = strstr(basename(object->dlpi_name), "libomptarget.") != NULL;
    return !*(bool *)only_offload;
}

bool oa_only_offload_needs_us(void)
{
    bool only_offload = false;
    dl_iterate_phdr(note_user, &only_offload);
    return only_offload;
}

bool oa_runtime_contains(const void *code)
{
    Dl_info info;
    return dladdr(code, &info) && is_runtime_file(info.dli_fname);
}
