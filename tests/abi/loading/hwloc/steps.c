/* Takes the steps that its arguments name, in their order:
 *
 *     discover        has ompalloc read the topology
 *     unseen          checks that no hwloc is loaded
 *     linked          checks the user.c that is linked to this program
 *     local=FILE      opens a user.c and checks it; likewise global=FILE
 *     load, count     make a topology with the real hwloc, and use it
 */
#include <dlfcn.h>
#include <link.h>
#include <ompalloc.h>
#include <stdbool.h>
#include <string.h>

#include "../require.h"

static void *function(void *library, const char *name)
{
    void *address = dlsym(library, name);
    REQUIRE(address);
    return address;
}

static void check_user(void *library)
{
    REQUIRE(((bool (*)(void))function(library, "has_its_own_hwloc"))());
}

static void open_user(const char *path, int scope)
{
    void *library = dlopen(path, RTLD_NOW | scope);
    REQUIRE(library);
    check_user(library);
}

static int is_hwloc(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(object->dlpi_name, "/libhwloc.") != NULL;
}

static void use_real_hwloc(const char *step)
{
    static void *topology;
    if (strcmp(step, "load") == 0) {
        REQUIRE(((int (*)(void **))function(RTLD_DEFAULT, "hwloc_topology_init"))(&topology) == 0);
        REQUIRE(((int (*)(void *))function(RTLD_DEFAULT, "hwloc_topology_load"))(topology) == 0);
    } else {
        REQUIRE(strcmp(step, "count") == 0);
        REQUIRE(((int (*)(void *))function(RTLD_DEFAULT, "hwloc_topology_get_depth"))(topology) >
                1);
    }
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const char *step = argv[i];
        oa_space space;
        if (strcmp(step, "discover") == 0)
            REQUIRE(oa_space_of_nodes(1, (int[]){0}, &space) == OA_OK);
        else if (strcmp(step, "unseen") == 0)
            REQUIRE(!dl_iterate_phdr(is_hwloc, NULL));
        else if (strcmp(step, "linked") == 0)
            check_user(RTLD_DEFAULT);
        else if (strncmp(step, "local=", 6) == 0)
            open_user(step + 6, RTLD_LOCAL);
        else if (strncmp(step, "global=", 7) == 0)
            open_user(step + 7, RTLD_GLOBAL);
        else
            use_real_hwloc(step);
    }
    return 0;
}
