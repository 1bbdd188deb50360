/* A GPU as the rest of the library sees it, and the operations that each vendor gives it. */
#ifndef OA_GPU_TYPES_H
#define OA_GPU_TYPES_H

#include <ompalloc/descriptor.h>
#include <ompalloc/gpu.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/message.h"

enum { OA_GPU_DRIVERS = 2, OA_GPU_MEMORIES = 3, OA_MAX_GPUS = 64 /* of one driver */ };

/* The first member of its driver's own record: see cuda_calls.h and hsa_calls.h. */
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
/* Which end of a copy is the host's memory. */
enum oa_host_end { OA_HOST_AT_NEITHER, OA_HOST_AT_SOURCE, OA_HOST_AT_TARGET };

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
                      enum oa_host_end host_end, struct oa_complaint *complaint);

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

#endif
