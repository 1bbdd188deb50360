#include "launch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

uint64_t data[DATA_WORDS];

static const struct gpusim_engine *engine;
static struct gpusim_module *module;
static char output[16 * KIB];

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value)
        FAIL("%s is not set", name);
    return value;
}

bool use_seed(int seed)
{
    char text[16];
    snprintf(text, sizeof text, "%d", seed);
    setenv("GPUSIM_SEED", text, true);
    memset(data, 0, sizeof data);
    return seed <= SEEDS;
}

unsigned lanes(void)
{
    return strtoul(setting("KERNEL_LANES"), NULL, 10);
}

bool is_lockstep(void)
{
    return lanes() == 64;
}

static void load(void)
{
    static char image[MIB];
    // NOLINTNEXTLINE(clang-analyzer-optin.taint.GenericTaint): the variable is meant to choose it
    void *library = dlopen(setting("GPUSIM_ENGINE"), RTLD_NOW);
    FILE *file = fopen(setting("KERNELS"), "rb");
    CHECK(library && file);
    size_t size = fread(image, 1, sizeof image, file);
    fclose(file);
    CHECK((engine = dlsym(library, "gpusim_engine")));
    CHECK((module = engine->load(image, size)));
}

enum gpusim_status launch(const char *name, uint32_t teams, uint32_t threads)
{
    if (!module)
        load();
    const struct gpusim_kernel *kernel = engine->kernel(module, name);
    uint64_t *argument = data;
    int capture = memfd_create("output", 0), out = dup(STDOUT_FILENO), error = dup(STDERR_FILENO);
    CHECK(kernel && capture >= 0 && out >= 0 && error >= 0);

    dup2(capture, STDOUT_FILENO);
    dup2(capture, STDERR_FILENO);
    enum gpusim_status status = engine->launch(
        kernel,
        &(struct gpusim_launch){{teams, 1, 1}, {threads, 1, 1}, .arguments = (void *)&argument});
    dup2(out, STDOUT_FILENO);
    dup2(error, STDERR_FILENO);

    ssize_t length = pread(capture, output, sizeof output - 1, 0);
    CHECK(length >= 0);
    output[length] = '\0';
    fputs(output, stderr);
    close(capture);
    close(out);
    close(error);
    return status;
}

bool said(const char *text)
{
    return strstr(output, text);
}
