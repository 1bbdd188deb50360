#include "machine/loaded.h"

#include <dlfcn.h>
#include <stddef.h>

#include "machine/object.h"

/* Relaxed throughout: the loader orders its own records, and a stale count costs another look. */
void *oa_loaded_library(struct oa_loaded *known, const char *soname)
{
    void *library = atomic_load_explicit(&known->library, memory_order_relaxed);
    if (library)
        return library;
    unsigned long long loads = oa_objects_loaded();
    if (loads == atomic_load_explicit(&known->loads_when_absent, memory_order_relaxed))
        return NULL;
    library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        atomic_store_explicit(&known->library, library, memory_order_relaxed);
    else
        atomic_store_explicit(&known->loads_when_absent, loads, memory_order_relaxed);
    return library;
}
