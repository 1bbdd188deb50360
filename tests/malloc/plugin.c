/* Built twice: as a plugin, and with HOST as the program that opens it when its pool is empty. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "abi/loading/require.h"
#include "probe.h"

#ifdef HOST
int main(int argc, char **argv)
{
    REQUIRE(argc == 2 && strcmp(program_invocation_name, argv[0]) == 0);
    static void *volatile last;
    for (size_t size = 1 << 20; size > 0; size /= 2)
        while ((last = malloc(size)))
            continue;
    void *plugin = dlopen(argv[1], RTLD_NOW);
    REQUIRE(plugin);
    REQUIRE(strcmp(*(char **)dlsym(plugin, "first_argument"), argv[1]) == 0);
    ((char *)dlsym(plugin, "workspace"))[99999] = 1;
    return dlclose(plugin);
}
#else
char *first_argument;
__thread char workspace[100000];

__attribute__((constructor)) static void at_load(int argc, char **argv)
{
    REQUIRE(argc == 2);
    first_argument = argv[1];
}
#endif
