/* Pairs a real image with its retargeted object, and finds kernels and globals in that.
 *
 * GPUSIM_IMAGES lists folders, with colons between. In them NAME.so belongs to NAME.image. */
#include "gpu.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

struct gpusim_module {
    int file;
    void *library;
    const struct gpusim_object *object;
    struct gpusim_kernel kernels[];
};

/* A driver is not told an image's size, and may count the padding after it or not. */
static bool holds_image(const char *path, const char *image, size_t size)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    size_t same = 0;
    int next = EOF;
    while (same < size && (next = getc_unlocked(file)) == (unsigned char)image[same])
        same++;
    fclose(file);
    return same && (same == size || next == EOF);
}

static bool find_in_folder(const char *folder, const void *image, size_t size, char *path)
{
    static const char suffix[] = ".image";
    DIR *entries = opendir(folder);
    bool found = false;
    for (const struct dirent *entry; entries && !found && (entry = readdir(entries));) {
        const char *end = strrchr(entry->d_name, '.');
        found = end && strcmp(end, suffix) == 0 &&
                snprintf(path, PATH_MAX, "%s/%s", folder, entry->d_name) < PATH_MAX &&
                holds_image(path, image, size);
    }
    if (entries)
        closedir(entries);
    if (found)
        memcpy(strrchr(path, '.'), ".so", sizeof ".so");
    return found;
}

static bool find_object(const void *image, size_t size, char *path)
{
    const char *setting = getenv("GPUSIM_IMAGES");
    char *folders = strdup(setting ? setting : ""), *rest = folders;
    bool found = false;
    while (rest && !found)
        found = find_in_folder(strsep(&rest, ":"), image, size, path);
    free(folders);
    return found;
}

/* The loader would share one file's globals among its loads, so each load gets a copy. */
static int copy_file(const char *path)
{
    int source = open(path, O_RDONLY | O_CLOEXEC);
    if (source < 0)
        return -1;
    int copy = memfd_create("gpusim", MFD_CLOEXEC);
    ssize_t sent = 0;
    while (copy >= 0 && (sent = sendfile(copy, source, NULL, INT_MAX)) > 0)
        continue;
    close(source);
    if (sent == 0)
        return copy;
    close(copy);
    return -1;
}

static struct gpusim_module *load(const void *image, size_t size)
{
    char path[PATH_MAX], copy_path[64];
    if (!find_object(image, size, path)) {
        complain("no folder in GPUSIM_IMAGES has this image: build it with scripts/gpusim");
        return NULL;
    }
    int file = copy_file(path);
    if (file < 0) {
        complain("cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    snprintf(copy_path, sizeof copy_path, "/proc/self/fd/%d", file);
    void *library = dlopen(copy_path, RTLD_NOW | RTLD_LOCAL);
    const struct gpusim_object *object = library ? dlsym(library, "gpusim_object") : NULL;
    struct gpusim_module *module =
        object ? malloc(sizeof *module + object->entry_count * sizeof *module->kernels) : NULL;
    if (!module) {
        complain("cannot load %s: %s", path, object ? strerror(ENOMEM) : dlerror());
        if (library)
            dlclose(library);
        close(file);
        return NULL;
    }
    *module = (struct gpusim_module){file, library, object};
    for (uint64_t i = 0; i < object->entry_count; i++)
        module->kernels[i] = (struct gpusim_kernel){object, &object->entries[i]};
    return module;
}

static void unload(struct gpusim_module *module)
{
    dlclose(module->library);
    close(module->file);
    free(module);
}

static void *find_global(struct gpusim_module *module, const char *name, size_t *size)
{
    for (uint64_t i = 0; i < module->object->global_count; i++) {
        const struct gpusim_global *global = &module->object->globals[i];
        if (strcmp(global->name, name) == 0) {
            *size = global->size;
            return global->address;
        }
    }
    return NULL;
}

static const struct gpusim_kernel *find_kernel(struct gpusim_module *module, const char *name)
{
    for (uint64_t i = 0; i < module->object->entry_count; i++)
        if (strcmp(module->kernels[i].entry->name, name) == 0)
            return &module->kernels[i];
    return NULL;
}

static const void *address_in(const struct gpusim_module *module)
{
    return module->object;
}

__attribute__((visibility("default"))) const struct gpusim_engine gpusim_engine = {
    .load = load,
    .unload = unload,
    .address = address_in,
    .global = find_global,
    .kernel = find_kernel,
    .launch = launch_kernel,
};
