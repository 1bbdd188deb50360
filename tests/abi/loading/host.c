/* Opens each argument as an interpreter opens an extension, and calls its work() on a thread that
 * is still alive when the plugin is closed. */
#include <dlfcn.h>
#include <pthread.h>

#include "require.h"

static void *use_plugin(void *path)
{
    void *plugin = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        fprintf(stderr, "%s\n", dlerror());
    REQUIRE(plugin);
    void (*work)(void) = (void (*)(void))dlsym(plugin, "work");
    REQUIRE(work);
    work();
    /* libgomp cannot be unloaded while its workers live, which is not ompalloc's concern. */
    (void)dlopen("libgomp.so.1", RTLD_NOW | RTLD_NOLOAD);
    REQUIRE(dlclose(plugin) == 0);
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc > 1);
    for (int i = 1; i < argc; i++) {
        pthread_t thread;
        REQUIRE(pthread_create(&thread, NULL, use_plugin, argv[i]) == 0);
        REQUIRE(pthread_join(thread, NULL) == 0);
    }
    return 0;
}
