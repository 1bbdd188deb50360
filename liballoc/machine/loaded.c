#include "machine/loaded.h"

#include <dlfcn.h>
#include <link.h>

#include "base/lock.h"

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads)
{
    (void)size;
    *(unsigned long long *)loads = object->dlpi_adds;
    return true;
}

/* Relaxed throughout: the loader orders its own records, and a stale count costs another look. */
void *oa_loaded_library(struct oa_loaded *known, const char *soname)
{
    void *library = atomic_load_explicit(&known->library, memory_order_relaxed);
    if (library)
        return library;
    unsigned long long loads = 0;
    dl_iterate_phdr(count_loads, &loads);
    if (loads == atomic_load_explicit(&known->loads_when_absent, memory_order_relaxed))
        return NULL;
    /* The loader's calls of malloc must not come back here. */
    oa_locks_held++;
    library = dlopen(soname, RTLD_LAZY | RTLD_NOLOAD);
    oa_locks_held--;
    if (library)
        atomic_store_explicit(&known->library, library, memory_order_relaxed);
    else
        atomic_store_explicit(&known->loads_when_absent, loads, memory_order_relaxed);
    return library;
}
