#include "libraries.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/bits.h"
#include "base/message.h"

bool find_library(const char *name, char path[static PATH_MAX])
{
    char command[PATH_MAX], guess[2 * PATH_MAX];
    if (realpath("/proc/self/exe", command)) {
        *strrchr(command, '/') = '\0';
        static const char *const folders[] = {"../.libs", BINDIR_TO_LIBDIR};
        for (size_t i = 0; i < OA_COUNT(folders); i++) {
            (void)snprintf(guess, sizeof guess, "%s/%s/%s", command, folders[i], name);
            if (realpath(guess, path))
                return true;
        }
    }
    (void)snprintf(guess, sizeof guess, "%s/%s", LIBDIR, name);
    return realpath(guess, path) != NULL;
}

bool library_is_installed(const char *name)
{
    char path[PATH_MAX];
    return find_library(name, path);
}

bool prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *joined;
    if (asprintf(&joined, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    bool done = setenv(variable, joined, 1) == 0;
    free(joined);
    return done;
}

bool preload_library(const char *name)
{
    char path[PATH_MAX];
    if (!find_library(name, path)) {
        oa_warn("cannot find %s in %s", name, LIBDIR);
        return false;
    }
    if (strchr(path, ':')) {
        oa_warn("cannot preload '%s': the dynamic loader splits paths at ':'", path);
        return false;
    }
    if (!strchr(path, ' '))
        return prepend("LD_PRELOAD", path);
    /* The loader splits LD_PRELOAD at spaces too, but not LD_LIBRARY_PATH. */
    *strrchr(path, '/') = '\0';
    return prepend("LD_LIBRARY_PATH", path) && prepend("LD_PRELOAD", basename(name));
}
