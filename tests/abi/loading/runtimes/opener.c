/* Opens a module, then ompalloc for all that follow, and then a module with RTLD_DEEPBIND. */
#include <dlfcn.h>

#include "../require.h"

int main(int argc, char **argv)
{
    REQUIRE(argc == 4);
    REQUIRE(dlopen(argv[1], RTLD_NOW));
    REQUIRE(dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL));
    REQUIRE(dlopen(argv[3], RTLD_NOW | RTLD_DEEPBIND));
    return 0;
}
