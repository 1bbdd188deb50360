#include "machine/supplant.h"

#include <gnu/lib-names.h>
#include <string.h>

#include "base/message.h"

bool oa_supplant(const struct oa_object *rival, oa_entry_choice *choose, const void *context)
{
    struct oa_object own = oa_own_object();
    size_t cursor = 0;
    for (const char *name; (name = oa_object_next_function(&own, &cursor));) {
        /* Older linkers export _init and _fini from every object. */
        if (strcmp(name, "_init") == 0 || strcmp(name, "_fini") == 0)
            continue;
        uintptr_t address = oa_object_function(&own, name);
        if (choose && oa_object_function(rival, name))
            address = choose(name, address, context);
        if (!oa_object_redefine(rival, name, address)) {
            oa_warn("cannot replace %s in %s: a plugin that is opened with RTLD_DEEPBIND will "
                    "bypass ompalloc",
                    name, rival->path);
            return false;
        }
    }
    return true;
}

void oa_supplant_c_library(void)
{
    struct oa_object library;
    if (oa_object_named(LIBC_SO, &library))
        oa_supplant(&library, NULL, NULL);
}
