/* The GPUs, whatever their driver. A driver is loaded on first need and never unloaded, and a GPU
 * that was opened stays open, so every record here lasts as long as the process. */
#ifndef OA_GPU_GPU_H
#define OA_GPU_GPU_H

#include <ompalloc/descriptor.h>
#include <ompalloc/gpu.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/message.h"

enum { OA_GPU_DRIVERS = 2, OA_GPU_MEMORIES = 3, OA_MAX_GPUS = 64 /* of one driver */ };

/* The first member of its driver's own record: see cuda_driver.h and hsa_driver.h. */
struct oa_gpu {
    const struct oa_gpu_operations *operations;
    void *library; /* for oa_calls_resolve */
    enum oa_gpu_driver driver;
    int ordinal;
    char name[64];
    char uid[48];          /* such as "GPU-" and its UUID */
    char architecture[64]; /* such as "sm_90" or "gfx90a" */
    size_t memory_bytes;
    bool has[OA_GPU_MEMORIES];
    char space_names[OA_GPU_MEMORIES][24];
    atomic_bool is_open;
};

/* All but `open` need the GPU open. Each returns when its work is done, in any thread, and leaves
 * the caller's context as it was. Lack of memory is OA_SPACE_FULL. */
struct oa_gpu_operations {
    /* Threads may race to call it. */
    oa_status (*open)(struct oa_gpu *gpu, struct oa_complaint *complaint);

    oa_status (*allocate)(const struct oa_gpu *gpu, enum oa_gpu_memory memory, size_t size,
                          void **base, struct oa_complaint *complaint);
    oa_status (*release)(const struct oa_gpu *gpu, enum oa_gpu_memory memory, void *base,
                         struct oa_complaint *complaint);

    /* Both take only this GPU's memory from `allocate`. `clear` takes multiples of four bytes. */
    oa_status (*clear)(const struct oa_gpu *gpu, void *base, size_t size,
                       struct oa_complaint *complaint);
    oa_status (*copy)(const struct oa_gpu *gpu, void *to, const void *from, size_t size,
                      struct oa_complaint *complaint);

    /* For all of the driver's GPUs. *ADDRESS is what its copies take in place of BASE, or NULL if
     * the program has registered the range itself. */
    oa_status (*register_range)(const struct oa_gpu *gpu, void *base, size_t size, void **address,
                                struct oa_complaint *complaint);
    oa_status (*unregister_range)(const struct oa_gpu *gpu, void *base,
                                  struct oa_complaint *complaint);

    const struct oa_stream_operations *streams;
};

/* Calls an OPERATION that gives something back to a driver, and tells of a failure after the words
 * in WHAT. A call may fail only to report an error of earlier work, so it has a second try. */
#define OA_GIVE_UP(what, operation, ...)                                                           \
    do {                                                                                           \
        struct oa_complaint trouble;                                                               \
        if ((operation)(__VA_ARGS__, &trouble) != OA_OK)                                           \
            oa_warn("%s%s: %s", what,                                                              \
                    (operation)(__VA_ARGS__, &(struct oa_complaint){0}) == OA_OK                   \
                        ? " at the first try"                                                      \
                        : "",                                                                      \
                    trouble.text);                                                                 \
    } while (0)

/* Such as "cuda" and "device". */
const char *oa_gpu_driver_name(enum oa_gpu_driver driver);
const char *oa_gpu_memory_name(enum oa_gpu_memory memory);

/* These three load the driver, and so must be called with no lock held. */
int oa_driver_gpu_count(enum oa_gpu_driver driver);
const char *oa_driver_absence(enum oa_gpu_driver driver);
struct oa_gpu *oa_driver_gpu(enum oa_gpu_driver driver, int ordinal); /* NULL if there is none */

oa_status oa_gpu_open(struct oa_gpu *gpu, struct oa_complaint *complaint);

/* The driver's first GPU to be opened, or NULL. Loads nothing. */
const struct oa_gpu *oa_driver_gpu_in_use(enum oa_gpu_driver driver);

/* The GPU that the calling thread works with through a driver that the program itself has started,
 * or NULL. Loads and starts no driver, and in a forked child calls none. */
struct oa_gpu *oa_driver_gpu_of_program(enum oa_gpu_driver driver);

/* A child cannot use the driver of the parent that forked it, and must not even free through it. */
void oa_gpus_after_fork(void);
bool oa_gpus_are_lost(void);

/* ---- Spaces ---- */

enum { OA_GPU_SPACES = OA_GPU_DRIVERS * OA_MAX_GPUS * OA_SPACES_PER_GPU };

static inline oa_space oa_space_of_gpu(const struct oa_gpu *gpu, enum oa_gpu_memory memory)
{
    oa_space index = (oa_space)gpu->driver * OA_MAX_GPUS + (oa_space)gpu->ordinal;
    return OA_FIRST_GPU_SPACE + index * OA_SPACES_PER_GPU + memory;
}

/* The reverse, or NULL. It loads nothing: no space is known before its driver is. */
struct oa_gpu *oa_gpu_of_space(oa_space space, enum oa_gpu_memory *memory);

/* Such as "cuda:0 device", or NULL. */
const char *oa_gpu_space_name(oa_space space);

#endif
