#include "offload/abi/foreign.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "offload/image/targets.h"

atomic_bool oa_has_foreign_binaries;

/* Relaxed, both: they change before the code of the binary that changes them runs. */
static _Atomic(void *) latest_library;
static atomic_uint edition;

static const struct link_map *object_at(const void *address)
{
    Dl_info unused;
    struct link_map *object = NULL;
    return dladdr1(address, &unused, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* The libomptarget that OBJECT needs or is, or NULL. */
static const char *library_named_by(const struct link_map *object)
{
    static const char stem[] = "libomptarget.so";
    const char *names = NULL;
    if (!object || !object->l_ld)
        return NULL;
    for (const Elf64_Dyn *entry = object->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_STRTAB && entry->d_un.d_ptr >= object->l_addr)
            names = (const char *)entry->d_un.d_ptr;
    for (const Elf64_Dyn *entry = object->l_ld; names && entry->d_tag != DT_NULL; entry++)
        if ((entry->d_tag == DT_NEEDED || entry->d_tag == DT_SONAME) &&
            strncmp(names + entry->d_un.d_val, stem, strlen(stem)) == 0)
            return names + entry->d_un.d_val;
    return NULL;
}

/* A caller that names no library, such as libomp, gets the program's. If that names none either, it
 * gets whichever has devices. A handle is never closed. */
static void *library_for(const void *caller)
{
    const char *name = library_named_by(object_at(caller));
    if (!name)
        name = library_named_by(_r_debug.r_map);
    if (!name)
        return oa_target_count() > 0 ? NULL
                                     : atomic_load_explicit(&latest_library, memory_order_relaxed);
    if (strcmp(name, library_named_by(object_at(&edition))) == 0)
        return NULL;
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    /* This library may be known by another name too, through a link. */
    const struct link_map *object = NULL;
    return library && dlinfo(library, RTLD_DI_LINKMAP, &object) == 0 &&
                   object != object_at(&edition)
               ? library
               : NULL;
}

void *oa_foreign_entry(const char *name, const void *caller)
{
    /* The loader's answers take microseconds, so each thread remembers its recent ones. */
    static __thread struct recent {
        const char *name;
        const void *caller;
        unsigned edition;
        void *entry;
    } recents[31];
    struct recent *recent = &recents[(uintptr_t)caller % OA_COUNT(recents)];
    unsigned now = atomic_load_explicit(&edition, memory_order_relaxed);
    if (recent->name != name || recent->caller != caller || recent->edition != now) {
        void *library = library_for(caller);
        *recent = (struct recent){name, caller, now, library ? dlsym(library, name) : NULL};
    }
    return recent->entry;
}

void *oa_foreign_registry(const char *name, const void *binary, bool is_coming)
{
    void *library = library_for(binary);
    if (library && is_coming) {
        atomic_store_explicit(&latest_library, library, memory_order_relaxed);
        atomic_store_explicit(&oa_has_foreign_binaries, true, memory_order_relaxed);
    }
    atomic_fetch_add_explicit(&edition, 1, memory_order_relaxed);
    return library ? dlsym(library, name) : NULL;
}

void *oa_foreign_latest(const char *name)
{
    return dlsym(atomic_load_explicit(&latest_library, memory_order_relaxed), name);
}
