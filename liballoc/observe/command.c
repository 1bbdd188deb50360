#include "observe/command.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "observe/stack.h"

enum { MOST_VARIABLES = 32 };

static char command[PATH_MAX];

/* Looks beside the library first, so that a build tree and a moved prefix use their own. */
void oa_command_prepare(void)
{
    static const char *const folders[] = {"../tools", LIBDIR_TO_BINDIR};
    struct oa_module self;
    char *end = oa_module_around((uintptr_t)command, &self) ? strrchr(self.path, '/') : NULL;
    for (size_t i = 0; end && i < OA_COUNT(folders); i++) {
        (void)snprintf(command, sizeof command, "%.*s/%s/ompalloc", (int)(end - self.path),
                       self.path, folders[i]);
        if (access(command, X_OK) == 0)
            return;
    }
    (void)snprintf(command, sizeof command, "%s/ompalloc", BINDIR);
}

const char *oa_command_path(void)
{
    return command;
}

int oa_command_file(size_t size)
{
    /* The kernel would refuse with a signal that ends the program. */
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        errno = EFBIG;
        return -1;
    }
    int file = memfd_create("ompalloc", 0);
    if (file < 0 || ftruncate(file, (off_t)size) == 0)
        return file;
    int error = errno;
    close(file);
    errno = error;
    return -1;
}

/* What decides the meaning of memory spaces, and no preloaded library. */
static void choose_variables(char *chosen[static MOST_VARIABLES + 1])
{
    static const char *const prefixes[] = {"LD_LIBRARY_PATH=", "HWLOC_",         "MEMKIND_",
                                           "ASAN_OPTIONS=",    "OMPALLOC_PLAN=", "OMPALLOC_PLACE="};
    size_t count = 0;
    for (char **variable = environ; variable && *variable; variable++)
        for (size_t i = 0; i < OA_COUNT(prefixes) && count < MOST_VARIABLES; i++)
            if (strncmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                chosen[count++] = *variable;
    chosen[count] = NULL;
}

int oa_command_run(const char *subcommand, const char *option, int file, bool *succeeded)
{
    char argument[32], *variables[MOST_VARIABLES + 1];
    (void)snprintf(argument, sizeof argument, "%s=%d", option, file);
    choose_variables(variables);
    pid_t child;
    int status = 0;
    int error = posix_spawn(&child, command, NULL, NULL,
                            (char *[]){command, (char *)subcommand, argument, NULL}, variables);
    /* It fails, after the child has ended, where the program ignores SIGCHLD or reaps children. */
    while (error == 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    *succeeded = error == 0 && status == 0;
    return error;
}
