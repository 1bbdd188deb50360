#include "malloc/callers.h"

#include <execinfo.h>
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

/* Of the library's code, and empty unless it is loaded. The loader's own data may lie megabytes
 * further on, with other libraries in the gap. */
static struct range range_of(const char *soname)
{
    struct oa_object library;
    if (!oa_object_named(soname, &library))
        return (struct range){0};
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < library.segment_count; i++) {
        const ElfW(Phdr) *segment = &library.segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X) {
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
    /* The first backtrace loads the unwinder. */
    void *frame;
    if ((settings->is_observed || settings->calls_drivers) && backtrace(&frame, 1) > 0)
        unwinder = range_of(LIBGCC_S_SO);
    looks_for_drivers = settings->calls_drivers;
}

struct stack {
    void *frames[32];
    int count;
};

static bool is_driver_on(const struct oa_object *object, void *context)
{
    static const char *const drivers[] = {"libcuda.", "libhsa-runtime64.", "libamdhip64."};
    const struct stack *stack = context;
    bool is_driver = false;
    for (size_t i = 0; object->soname && i < OA_COUNT(drivers); i++)
        is_driver |= strncmp(object->soname, drivers[i], strlen(drivers[i])) == 0;
    for (int i = 0; is_driver && i < stack->count; i++)
        if (oa_object_holds(object, (uintptr_t)stack->frames[i]))
            return true;
    return false;
}

/* A driver also allocates through the C and C++ libraries, and through the program's callbacks. So
 * the whole stack counts, which costs little beside pinning pages or calling a driver. */
static __attribute__((noinline)) bool comes_from_driver(void)
{
    struct stack stack;
    struct oa_object driver;
    /* A child does not call its parent's drivers, and may find the loader's list locked. */
    if (oa_is_forked_child())
        return false;
    stack.count = backtrace(stack.frames, OA_COUNT(stack.frames));
    return oa_object_find(is_driver_on, &stack, &driver);
}

enum oa_caller oa_caller_kind(const void *caller)
{
    if (contains(&loader, caller) || contains(&unwinder, caller) || contains(&memkind, caller) ||
        (looks_for_drivers && comes_from_driver()))
        return OA_CALLER_BENEATH;
    return contains(&c_library, caller) ? OA_CALLER_C_LIBRARY : OA_CALLER_PROGRAM;
}
