/* What differs between GPU drivers, behind one table. All else about a GPU is in this folder.
 *
 * A vendor's code only calls its driver: it has no policy, and gets no memory that the GPU cannot
 * reach. A failure's complaint names the call and has the driver's words. */
#ifndef OA_OFFLOAD_DEVICE_GPU_VENDOR_H
#define OA_OFFLOAD_DEVICE_GPU_VENDOR_H

#include "gpu/gpu.h"
#include "offload/base/range.h"
#include "offload/device/device.h"

struct oa_gpu_limits {
    uint32_t warp;
    uint32_t units, unit_threads; /* multiprocessors, and the threads that one holds at once */
    uint32_t usual_threads, most_threads; /* of a team */
    uint32_t most_teams;
    uint64_t most_grid_threads;
    uint32_t most_shared_bytes; /* of a team, static and dynamic together */
    uint64_t clock_hz;
};

/* A kernel, as its driver knows it. */
struct oa_gpu_code {
    uint64_t handle;
    uint32_t most_threads;
    uint32_t shared_bytes, private_bytes;
    uint32_t argument_bytes; /* with the hidden ones; zero if there are none of those */
};

struct oa_grid {
    uint32_t teams[3], threads[3];
    uint32_t shared_bytes; /* dynamic */
};

/* A kernel's arguments, in pinned memory that lasts until the kernel has ended. Zeros follow the
 * SIZE bytes, up to the code's argument_bytes. */
struct oa_gpu_arguments {
    char *bytes;
    size_t size;
};

enum oa_procedure { OA_CONSTRUCTORS, OA_DESTRUCTORS };
enum { OA_MARKS = 2 };

/* CONTEXT, MODULE and STREAM are the vendor's own records. One thread at a time uses a stream. */
struct oa_gpu_vendor {
    /* Before anything else, with the GPU open and no lock held. Threads may race here, so a new
     * context must be one record that oa_free undoes. */
    oa_status (*start)(const struct oa_gpu *gpu, void **context, struct oa_gpu_limits *limits,
                       struct oa_complaint *complaint);
    /* For host memory that the program itself has had pinned: where the GPU reaches it, or zero. */
    oa_status (*find_pinned)(void *context, uintptr_t host, size_t size, uintptr_t *address,
                             struct oa_complaint *complaint);

    oa_status (*load)(void *context, const void *bytes, size_t size, void **module,
                      struct oa_complaint *complaint);
    /* Frees the record even if it fails. */
    oa_status (*unload)(void *module, struct oa_complaint *complaint);
    /* An absent variable has an empty range. */
    oa_status (*find_variable)(void *module, const char *name, struct oa_range *range,
                               struct oa_complaint *complaint);
    oa_status (*find_kernel)(void *module, const char *name, struct oa_gpu_code *code,
                             struct oa_complaint *complaint);
    /* The kernels that the compiler adds to run them. */
    const char *procedures[2];
    /* The image's linker has not gathered them into arrays. */
    bool lacks_procedure_arrays;

    oa_status (*create_stream)(void *context, void **stream, struct oa_complaint *complaint);
    oa_status (*copy)(void *stream, uintptr_t to, uintptr_t from, size_t size,
                      enum oa_direction direction, struct oa_complaint *complaint);
    /* OA_UNAVAILABLE, with nothing done, if there is no direct way. */
    oa_status (*copy_from_peer)(void *stream, uintptr_t to, void *peer_context, uintptr_t from,
                                size_t size, struct oa_complaint *complaint);
    oa_status (*fill)(void *stream, uintptr_t to, uint32_t word, size_t count,
                      struct oa_complaint *complaint);
    oa_status (*launch)(void *stream, void *module, const struct oa_gpu_code *code,
                        const struct oa_grid *grid, struct oa_gpu_arguments arguments,
                        struct oa_complaint *complaint);
    /* A stream has OA_MARKS marks. Each stands behind the work that was queued when it was set. */
    oa_status (*set_mark)(void *stream, int mark, struct oa_complaint *complaint);
    oa_status (*wait_for_mark)(void *stream, int mark, struct oa_complaint *complaint);
    /* Never waits. *IS_DONE says whether all the work that is queued has ended. */
    oa_status (*poll)(void *stream, bool *is_done, struct oa_complaint *complaint);
    oa_status (*wait)(void *stream, struct oa_complaint *complaint);

    /* Whether the last failure came because the process is ending and the driver has gone first. */
    bool (*has_shut_down)(void *context);
};

/* Returns from the calling function if the expression, a status, is a failure. */
#define OA_TRY(expression)                                                                         \
    do {                                                                                           \
        oa_status tried = (expression);                                                            \
        if (tried != OA_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

#endif
