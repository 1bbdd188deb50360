/* Loading a driver enters the dynamic loader, and constructors call ompalloc from inside it, so a
 * lock here would nest both ways. Instead threads that race each look for themselves, and the first
 * to finish publishes. That also leaves nothing locked across a fork. */
#include "gpu/gpu.h"

#include <dlfcn.h>
#include <stdio.h>

#include "base/bits.h"
#include "gpu/driver.h"
#include "machine/loaded.h"
#include "machine/system.h"

static const struct oa_driver *const drivers[OA_GPU_DRIVERS] = {&oa_cuda_driver, &oa_hsa_driver};

/* Stored with release and loaded with acquire, so that a roster is complete when it is seen. */
static _Atomic(const struct oa_roster *) rosters[OA_GPU_DRIVERS];

const char *oa_gpu_driver_name(enum oa_gpu_driver driver)
{
    return driver == OA_GPU_CUDA ? "cuda" : "hsa";
}

const char *oa_gpu_memory_name(enum oa_gpu_memory memory)
{
    static const char *const names[OA_GPU_MEMORIES] = {"device", "managed", "pinned"};
    return names[memory];
}

/* ---- Loading ---- */

static void survey(enum oa_gpu_driver driver, struct oa_roster *roster)
{
    roster->library = dlopen(drivers[driver]->file, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!roster->library) {
        oa_complain(&roster->absence, OA_UNAVAILABLE, "%s", dlerror());
        return;
    }
    oa_gpus_note_driver_loaded();
    if (drivers[driver]->survey(roster) != OA_OK)
        roster->count = 0;
    else if (roster->count == 0)
        oa_complain(&roster->absence, OA_UNAVAILABLE, "the driver finds no GPU");
    for (int ordinal = 0; ordinal < roster->count; ordinal++) {
        struct oa_gpu *gpu = roster->gpus[ordinal];
        gpu->library = roster->library;
        gpu->driver = driver;
        gpu->ordinal = ordinal;
        for (int memory = 0; memory < OA_GPU_MEMORIES; memory++)
            (void)snprintf(gpu->space_names[memory], sizeof gpu->space_names[memory], "%s:%d %s",
                           oa_gpu_driver_name(driver), ordinal, oa_gpu_memory_name(memory));
    }
}

static const struct oa_roster *roster_of(enum oa_gpu_driver driver)
{
    static const struct oa_roster left_out = {.absence = {"ompalloc was built without its header"}},
                                  no_memory = {.absence = {"out of memory"}},
                                  forked = {.absence = {OA_GPUS_ARE_LOST}};
    if (!drivers[driver]->file)
        return &left_out;
    if (oa_gpus_are_lost())
        return &forked;
    const struct oa_roster *known = atomic_load_explicit(&rosters[driver], memory_order_acquire);
    if (known)
        return known;
    size_t size = oa_round_up(drivers[driver]->roster_size, oa_page_size());
    struct oa_roster *roster = oa_map_pages(size, 1);
    if (!roster)
        return &no_memory;
    survey(driver, roster);
    if (atomic_compare_exchange_strong_explicit(&rosters[driver], &known, roster,
                                                memory_order_acq_rel, memory_order_acquire))
        return roster;
    oa_unmap_pages(roster, size);
    return known;
}

static struct oa_gpu *gpu_in(const struct oa_roster *roster, int ordinal)
{
    return roster && ordinal >= 0 && ordinal < roster->count ? roster->gpus[ordinal] : NULL;
}

int oa_driver_gpu_count(enum oa_gpu_driver driver)
{
    return roster_of(driver)->count;
}

const char *oa_driver_absence(enum oa_gpu_driver driver)
{
    const struct oa_roster *roster = roster_of(driver);
    return roster->count == 0 ? roster->absence.text : NULL;
}

struct oa_gpu *oa_driver_gpu(enum oa_gpu_driver driver, int ordinal)
{
    return gpu_in(roster_of(driver), ordinal);
}

struct oa_gpu *oa_driver_gpu_of_program(enum oa_gpu_driver driver)
{
    static struct oa_loaded libraries[OA_GPU_DRIVERS];
    /* The parent may have started the driver without ompalloc. */
    bool may_ask = !oa_gpus_are_inherited();
    const char *file = may_ask ? drivers[driver]->file : NULL;
    void *library = file ? oa_loaded_library(&libraries[driver], file) : NULL;
    int ordinal = library ? drivers[driver]->ordinal_of_program(library) : -1;
    return ordinal >= 0 ? oa_driver_gpu(driver, ordinal) : NULL;
}

/* ---- Spaces ---- */

struct oa_gpu *oa_gpu_of_space(oa_space space, enum oa_gpu_memory *memory)
{
    oa_space offset = space - OA_FIRST_GPU_SPACE, index = offset / OA_SPACES_PER_GPU;
    *memory = (enum oa_gpu_memory)(offset % OA_SPACES_PER_GPU);
    if (offset >= OA_GPU_SPACES || offset % OA_SPACES_PER_GPU >= OA_GPU_MEMORIES)
        return NULL;
    return gpu_in(atomic_load_explicit(&rosters[index / OA_MAX_GPUS], memory_order_acquire),
                  (int)(index % OA_MAX_GPUS));
}

const char *oa_gpu_space_name(oa_space space)
{
    enum oa_gpu_memory memory;
    const struct oa_gpu *gpu = oa_gpu_of_space(space, &memory);
    return gpu ? gpu->space_names[memory] : NULL;
}
