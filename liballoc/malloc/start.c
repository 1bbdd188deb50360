/* Taking over malloc.
 *
 * The library is linked to start before all others, for two reasons. The blocks of their
 * constructors are then placed too. And ompalloc's fork handlers are the oldest, so they take their
 * locks last, after other libraries' handlers have joined their threads. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>

#include "base/message.h"
#include "machine/supplant.h"
#include "malloc/callers.h"
#include "malloc/fork.h"
#include "malloc/new.h"
#include "malloc/next.h"
#include "malloc/slow.h"

typedef void initialiser(int argc, char **argv, char **environment);

/* Even the C library has yet to start, and so has no environment. If a dlopen started it, it would
 * get no arguments, and nor would any plugin's constructor afterwards. Its initialisers only store
 * values, so it does no harm that the loader runs them again. */
static void start_c_library(int argc, char **argv, char **environment)
{
    struct oa_object library;
    if (!oa_object_named(LIBC_SO, &library))
        return;
    initialiser *first = NULL, **others = NULL;
    size_t count = 0;
    // NOLINTBEGIN(performance-no-int-to-ptr)
    for (const ElfW(Dyn) *entry = library.dynamic; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_INIT)
            first = (initialiser *)(library.base + entry->d_un.d_ptr);
        else if (entry->d_tag == DT_INIT_ARRAY)
            others = (initialiser **)(library.base + entry->d_un.d_ptr);
        else if (entry->d_tag == DT_INIT_ARRAYSZ)
            count = entry->d_un.d_val / sizeof *others;
    }
    // NOLINTEND(performance-no-int-to-ptr)
    if (first)
        first(argc, argv, environment);
    for (size_t i = 0; others && i < count; i++)
        others[i](argc, argv, environment);
}

/* A program may be linked with one of the two malloc libraries and have the other preloaded. Both
 * then call this in the one that the loader finds first, and the other only passes calls on. */
OA_PUBLIC void oa_private_malloc_take_over(void)
{
    static bool has_run;
    if (has_run)
        return;
    has_run = true;
    struct oa_malloc_settings settings;
    oa_next_prepare();
    oa_private_malloc_settings(&settings);
    oa_forks_prepare();
    if (!oa_malloc_is_reached()) {
        if (settings.is_requested)
            oa_warn("the heap is not placed: the program has a malloc of its own");
        return;
    }
    oa_operators_prepare();
    oa_supplant_c_library();
    if (settings.is_requested || oa_heap_serves_unasked) {
        oa_private_malloc_prepare(&settings);
        oa_callers_prepare(&settings);
        oa_malloc_serve(&settings);
    }
}

__attribute__((constructor)) static void at_load(int argc, char **argv, char **environment)
{
    int before = errno;
    /* The C library sets this name when it starts. */
    if (!*program_invocation_name)
        start_c_library(argc, argv, environment);
    oa_next_prepare();
    void (*take_over)(void) = (void (*)(void))dlsym(RTLD_DEFAULT, "oa_private_malloc_take_over");
    take_over();
    (void)dlerror();
    errno = before;
}
