#include <string.h>

#include "base/bits.h"
#include "symbols.h"

static bool is_one_of(const char *path, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strncmp(basename(path), names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

bool is_openmp_runtime(const char *path)
{
    static const char *const names[] = {"libomp.", "libiomp5.", "libgomp."};
    return is_one_of(path, names, OA_COUNT(names));
}

bool is_runtime(const char *path)
{
    static const char *const names[] = {
        "libompalloc", "libomptarget.", "libc.so",   "ld-linux", "libstdc++.", "libc++.",
        "libpthread.", "libgfortran.",  "libhwloc.", "libm.so",  "libgcc_s.",  "libquadmath."};
    return is_openmp_runtime(path) || is_one_of(path, names, OA_COUNT(names));
}
