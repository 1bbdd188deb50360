/* Tables of functions from a library that is opened at run time. A list of names gives both the
 * table, with the types of the real header, and the symbols:
 *
 *     #define CALLS(each) each(cuModuleLoadData) each(cuLaunchKernel)
 *     static struct { CALLS(OA_CALL_MEMBER) } calls;
 *     oa_calls_resolve(library, CALLS(OA_CALL_NAME), &calls, complaint);
 *
 * A header's own macros apply first, so cuMemAlloc stands for cuMemAlloc_v2 throughout. */
#ifndef OA_GPU_CALLS_H
#define OA_GPU_CALLS_H

#include <dlfcn.h>
#include <string.h>

#include "base/message.h"

#define OA_CALL_MEMBER(name) __typeof__(name) *(name);
#define OA_CALL_NAME(name) OA_CALL_QUOTED(name) "\0"
#define OA_CALL_QUOTED(name) #name

static inline oa_status oa_calls_resolve(void *library, const char *names, void *table,
                                         struct oa_complaint *complaint)
{
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): it takes strlen for the literal's length
    for (char *member = table; *names; names += strlen(names) + 1, member += sizeof(void *)) {
        void *function = dlsym(library, names);
        if (!function) {
            oa_complain(complaint, OA_UNAVAILABLE, "the driver is too old: it lacks %s", names);
            return OA_UNAVAILABLE;
        }
        memcpy(member, (void *)&function, sizeof function);
    }
    return OA_OK;
}

#endif
