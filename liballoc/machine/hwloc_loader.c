#include "machine/hwloc_loader.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/lock.h"
#include "config.h"
#include "machine/hwloc_calls.h"
#include "machine/object.h"

OA_THREAD_LOCAL const struct oa_hwloc_calls *oa_hwloc_calls;

static const char built_with[] = HWLOC_FOLDER "/" HWLOC_SONAME;

/* hwloc's plugins find I/O devices, which ompalloc does not need. They would bind to whichever
 * hwloc is global, and opening them under hwloc's lock can deadlock with a constructor. A program
 * that uses the same file is not affected on its own threads. */
static char *getenv_without_plugins(const char *name)
{
    static char no_folder[] = "/dev/null";
    return oa_hwloc_calls && strcmp(name, "HWLOC_PLUGINS_PATH") == 0 ? no_folder : getenv(name);
}

static bool isolate(const struct oa_object *hwloc)
{
    bool is_done = true;
    struct oa_reference reference;
    for (size_t cursor = 0; oa_object_next_reference(hwloc, &cursor, &reference);) {
        uintptr_t target = strcmp(reference.name, "getenv") == 0
                               ? (uintptr_t)getenv_without_plugins
                               : oa_object_function(hwloc, reference.name);
        if (target)
            is_done &= oa_object_rebind(hwloc, &reference, target);
    }
    return is_done;
}

static oa_status prepare(void *library, struct oa_hwloc_calls *calls,
                         struct oa_complaint *complaint)
{
    const char *missing = NULL;
#define LOAD(result, name, parameters, arguments)                                                  \
    if (!(calls->name = (__typeof__(calls->name))dlsym(library, #name)))                           \
        missing = #name;
    OA_HWLOC_FUNCTIONS(LOAD)
    OA_HWLOC_PROCEDURES(LOAD)
    if (missing)
        return oa_complain(complaint, OA_UNAVAILABLE, "%s lacks %s", HWLOC_SONAME, missing);
    unsigned major = calls->hwloc_get_api_version() >> 16;
    if (major != HWLOC_API_VERSION >> 16)
        return oa_complain(complaint, OA_UNAVAILABLE, "%s is hwloc %u, and not hwloc %u",
                           HWLOC_SONAME, major, HWLOC_API_VERSION >> 16);
    struct oa_object hwloc;
    if (!oa_object_at((uintptr_t)calls->hwloc_topology_init, &hwloc) || !isolate(&hwloc))
        return oa_complain(complaint, OA_OUT_OF_MEMORY, "cannot bind %s to itself", HWLOC_SONAME);
    return OA_OK;
}

oa_status oa_with_hwloc(oa_status (*work)(struct oa_complaint *complaint),
                        struct oa_complaint *complaint)
{
    /* A search by soname might find the program's copy, so it serves only an installation that was
     * moved to a machine without the file. */
    bool is_there = access(built_with, F_OK) == 0;
    void *library = dlopen(is_there ? built_with : HWLOC_SONAME, RTLD_NOW | RTLD_LOCAL);
    struct oa_hwloc_calls calls;
    /* A file that is there fails to load for want of memory or file descriptors. */
    oa_status status = library
                           ? prepare(library, &calls, complaint)
                           : oa_complain(complaint, is_there ? OA_OUT_OF_MEMORY : OA_UNAVAILABLE,
                                         "cannot load hwloc: %s", dlerror());
    if (status == OA_OK) {
        oa_hwloc_calls = &calls;
        status = work(complaint);
        oa_hwloc_calls = NULL;
    }
    if (library)
        dlclose(library);
    return status;
}
