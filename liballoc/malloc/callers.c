#include "malloc/callers.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <string.h>

#include "base/bits.h"
#include "machine/object.h"
#include "malloc/fork.h"

struct range {
    uintptr_t start, size;
};

/* These libraries are never unloaded. The ranges are written before the heap serves malloc, and
 * only read afterwards. */
static struct range c_library, loader, unwinder, memkind;

/* The program may load a driver at any time, so those are looked for at each call. */
static bool looks_for_drivers;

static bool contains(const struct range *range, const void *address)
{
    return (uintptr_t)address - range->start < range->size;
}

/* It is empty unless the library is loaded. */
static struct range range_of(const char *soname)
{
    struct oa_object library;
    if (!oa_object_named(soname, &library))
        return (struct range){0};
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < library.segment_count; i++) {
        const ElfW(Phdr) *segment = &library.segments[i];
        if (segment->p_type == PT_LOAD) {
            start = oa_min(start, segment->p_vaddr);
            end = oa_max(end, segment->p_vaddr + segment->p_memsz);
        }
    }
    return (struct range){library.base + start, end - start};
}

void oa_callers_prepare(const struct oa_malloc_settings *settings)
{
    c_library = range_of(LIBC_SO);
    loader = range_of(LD_SO);
    memkind = range_of("libmemkind.so.0");
    /* backtrace would load it only later. */
    if (settings->is_observed && dlopen(LIBGCC_S_SO, RTLD_LAZY))
        unwinder = range_of(LIBGCC_S_SO);
    looks_for_drivers = settings->calls_drivers;
}

static __attribute__((noinline)) bool is_in_driver(const void *caller)
{
    static const char *const drivers[] = {"libcuda.", "libhsa-runtime64.", "libhsakmt.",
                                          "libamdhip64."};
    struct oa_object object;
    /* A child does not call its parent's drivers, and may find the loader's list locked. */
    if (oa_is_forked_child() || !oa_object_at((uintptr_t)caller, &object) || !object.soname)
        return false;
    for (size_t i = 0; i < OA_COUNT(drivers); i++)
        if (strncmp(object.soname, drivers[i], strlen(drivers[i])) == 0)
            return true;
    return false;
}

enum oa_caller oa_caller_kind(const void *caller)
{
    if (contains(&c_library, caller))
        return OA_CALLER_C_LIBRARY;
    bool is_beneath = contains(&loader, caller) || contains(&unwinder, caller) ||
                      contains(&memkind, caller) || (looks_for_drivers && is_in_driver(caller));
    return is_beneath ? OA_CALLER_BENEATH : OA_CALLER_PROGRAM;
}
