/* A launch: its limits, its settings, and its line of counts. */
#include "gpu.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SEED = 1, DEFAULT_PATIENCE = 1 << 28, MOST_DYNAMIC_SHARED_BYTES = 227 << 10 };

struct gpu gpu;

static bool read_setting(const char *name, uint64_t *value)
{
    const char *text = getenv(name);
    char *end;
    if (!text || !*text)
        return true;
    errno = 0;
    *value = strtoull(text, &end, 10);
    if (errno || end == text || strspn(end, " \t\r\n") != strlen(end) || strchr(text, '-')) {
        complain("%s must be a whole number", name);
        return false;
    }
    return true;
}

static bool fits(const struct gpusim_kernel *kernel, const struct gpusim_launch *launch)
{
    const struct gpusim_entry *entry = kernel->entry;
    uint64_t threads = 1;
    for (int i = 0; i < 3; i++) {
        if (!launch->teams[i] || !launch->threads[i]) {
            complain("%s: a launch needs at least one team and one thread", entry->name);
            return false;
        }
        if ((threads *= launch->threads[i]) > entry->most_threads) {
            complain("%s: it was compiled for teams of at most %" PRIu64 " threads", entry->name,
                     entry->most_threads);
            return false;
        }
    }
    if (launch->dynamic_shared_bytes > MOST_DYNAMIC_SHARED_BYTES ||
        kernel->object->shared_bytes + launch->dynamic_shared_bytes >= SHARED_WINDOW) {
        complain("%s: it asks for more shared memory than a team can have", entry->name);
        return false;
    }
    return true;
}

static void write_counts(void)
{
    const char *path = getenv("GPUSIM_COUNTS");
    if (!path || !*path)
        return;
    FILE *file = strcmp(path, "-") == 0 ? stderr : fopen(path, "ae");
    if (!file) {
        complain("cannot write to GPUSIM_COUNTS: %s", strerror(errno));
        return;
    }
    const uint32_t *teams = gpu.launch.teams;
    fprintf(file, "kernel=%s teams=%" PRIu64 " threads=%u steps=%" PRIu64, gpu.entry->name,
            (uint64_t)teams[0] * teams[1] * teams[2], gpu.threads, gpu.steps);
    for (int shared = 0; shared < 2; shared++) {
        const char *space = shared ? "shared" : "global";
        const uint64_t *counts = gpu.accesses[shared];
        fprintf(file, " %s_updates=%" PRIu64 " %s_loads=%" PRIu64 " %s_stores=%" PRIu64, space,
                counts[GPUSIM_ATOMIC_UPDATE], space, counts[GPUSIM_ATOMIC_LOAD], space,
                counts[GPUSIM_ATOMIC_STORE]);
    }
    fputc('\n', file);
    if (file != stderr)
        fclose(file);
}

enum gpusim_status launch_kernel(const struct gpusim_kernel *kernel,
                                 const struct gpusim_launch *launch)
{
    static uint64_t launches;
    uint64_t seed = DEFAULT_SEED;
    gpu.patience = DEFAULT_PATIENCE;
    if (!read_setting("GPUSIM_SEED", &seed) || !read_setting("GPUSIM_PATIENCE", &gpu.patience) ||
        !fits(kernel, launch) || !reserve_memory())
        return GPUSIM_BAD_LAUNCH;

    gpu.object = kernel->object;
    gpu.entry = kernel->entry;
    gpu.launch = *launch;
    gpu.lanes = gpu.object->is_lockstep ? 64 : 32;
    gpu.threads = launch->threads[0] * launch->threads[1] * launch->threads[2];
    gpu.warps = (gpu.threads + gpu.lanes - 1) / gpu.lanes;
    gpu.resident = MOST_FIBERS / gpu.threads < MOST_TEAMS ? MOST_FIBERS / gpu.threads : MOST_TEAMS;
    if (launch->teams[1] == 1 && launch->teams[2] == 1 && launch->teams[0] < gpu.resident)
        gpu.resident = launch->teams[0];
    gpu.shared_bytes = gpu.object->shared_bytes + launch->dynamic_shared_bytes;
    gpu.site_shift = seed % 2 ? 0 : 32;
    gpu.random = mix(seed) + mix(++launches << 32);
    gpu.lane = NULL;
    gpu.stored = NULL;
    gpu.idle = gpu.steps = 0;
    memset(gpu.accesses, 0, sizeof gpu.accesses);

    enum gpusim_status status = run_guarded(run_grid);
    fflush(stdout);
    forget_frames(&gpu.root);
    write_counts();
    return status;
}
