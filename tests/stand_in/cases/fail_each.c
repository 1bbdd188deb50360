/* Usage: fail_each LIBRARY STATUS FUNCTION...
 *
 * Succeeds if each function gives that status. A planned failure comes before any argument is
 * looked at, so none is passed. */
#include <dlfcn.h>
#include <err.h>
#include <stdlib.h>

int main(int count, char **arguments)
{
    void *library = dlopen(arguments[1], RTLD_NOW);
    if (!library)
        errx(EXIT_FAILURE, "%s", dlerror());
    for (int i = 3; i < count; i++) {
        int (*function)(void) = (int (*)(void))dlsym(library, arguments[i]);
        if (function() != strtol(arguments[2], NULL, 10))
            errx(EXIT_FAILURE, "%s does not fail", arguments[i]);
    }
    return EXIT_SUCCESS;
}
