/* ompalloc run: preloads the library and becomes the program, so that arguments, signals and the
 * exit status need no passing on. */
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bits.h"
#include "base/message.h"
#include "command.h"

/* As env and the shells have them. */
enum { EXIT_OWN_FAULT = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static const char usage[] = "Usage: ompalloc run [--] PROGRAM [ARGUMENT]...\n"
                            "Runs PROGRAM with its OpenMP allocators replaced by ompalloc.\n";

/* Looks beside the command first, so that a build tree and a moved prefix use their own. */
static bool find_library(const char *name, char path[static PATH_MAX])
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

static bool prepend(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *joined;
    if (asprintf(&joined, "%s%s%s", item, old && *old ? ":" : "", old ? old : "") < 0)
        return false;
    bool done = setenv(variable, joined, 1) == 0;
    free(joined);
    return done;
}

static bool preload(const char *name)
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
    return prepend("LD_LIBRARY_PATH", path) && prepend("LD_PRELOAD", name);
}

int command_run(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        if (option == 'h')
            return fputs(usage, stdout) < 0;
        oa_warn("run: '%s' is not an option; try 'ompalloc run --help'", argv[optind - 1]);
        return EXIT_USAGE;
    }
    if (optind == argc) {
        oa_warn("run: no program is given; try 'ompalloc run --help'");
        return EXIT_USAGE;
    }
    if (!preload("libompalloc.so.0"))
        return EXIT_OWN_FAULT;
    execvp(argv[optind], argv + optind);
    int cause = errno;
    oa_warn("cannot run '%s': %s", argv[optind], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
