/* Images in a library that is opened and closed. */
#include <dirent.h>
#include <dlfcn.h>
#include <stdatomic.h>

#include "device.h"

#define CALL(plugin, result, name, parameter) ((result (*)(parameter))dlsym(plugin, #name))

static void *open_plugin(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    CHECK(plugin);
    return plugin;
}

static void use_plugin(int times)
{
    for (int i = 1; i <= times; i++) {
        void *plugin = open_plugin();
        int *variable = CALL(plugin, int *, own_variable, void)();
        CHECK(CALL(plugin, int, accumulate, int)(i) == i && is_present(variable));
        CHECK(dlclose(plugin) == 0 && !is_present(variable));
    }
}

static int count_files(const char *path)
{
    int count = 0;
    DIR *folder = opendir(path);
    CHECK(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

CASE(each_load_starts_afresh_and_leaves_nothing, .variable = "TMPDIR=.")
{
    int in_folder = count_files(".");
    use_plugin(2 + MANY(18));
    size_t before = resident_bytes();
    int files = count_files("/proc/self/fd");
    use_plugin(2 + MANY(148));
    EXPECT_GROWTH_WITHIN(before, MIB);
    CHECK(count_files("/proc/self/fd") == files && count_files(".") == in_folder);
    CHECK(where_regions_run() == 0);
}

CASE(a_mapping_outlives_the_library_that_named_it)
{
    int value = 1;
    void *plugin = open_plugin();
    CALL(plugin, void, leave_mapped, int *)(&value);
    ompx_dump_mapping_tables();
    CHECK(strstr(take_output(), "named_in_the_plugin"));
    CHECK(dlclose(plugin) == 0);
    ompx_dump_mapping_tables();
    CHECK(!strstr(take_output(), "named_in_the_plugin") && ON_DEVICE(value) == 1);
}

static void reload_or_run(int self)
{
    static atomic_bool done;
    if (self == 0) {
        use_plugin(4);
        done = true;
    }
    int device = self == 2 ? LAST_DEVICE : 0;
    omp_set_default_device(device);
    while (!done)
        CHECK(where_regions_run() == device);
}

CASE(libraries_come_and_go_while_regions_run)
{
    run_threads(3, reload_or_run);
}
