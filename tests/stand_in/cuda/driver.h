/* What the files of the stand-in libcuda share. */
#ifndef STAND_IN_CUDA_DRIVER_H
#define STAND_IN_CUDA_DRIVER_H

#include <cuda.h>

#include "../core/calls.h"
#include "../core/memory.h"
#include "../core/work.h"

enum {
    MAX_THREADS_PER_BLOCK = 1024,
    MAX_BLOCK_DEPTH = 64,
    MAX_GRID_HEIGHT = 65535,
    SHARED_BYTES = 48 * KIB,
    SHARED_BYTES_OPTED_IN = 227 * KIB,
    THREADS_PER_MULTIPROCESSOR = 2048,
    LIMITS = CU_LIMIT_MALLOC_HEAP_SIZE + 1
};

/* The tags of allocations. */
enum { PLAIN, STREAM_ORDERED };

struct stream {
    struct object object;
    unsigned flags;
    bool is_capturing;
    uint64_t tail; /* the ticket of its latest work */
};

struct context {
    struct object object;
    int device;
    bool is_primary, is_active, has_launched;
    unsigned flags;
    unsigned peers;       /* the other devices that may reach its memory */
    CUresult fatal_error; /* all further work fails with it */
    size_t limits[LIMITS];
    struct stream default_stream;
    uint64_t orphans; /* a ticket for the work of blocking streams that are destroyed */
};

bool is_started(void);
CUresult check_started(void);
CUresult check_device(CUdevice device);
CUresult find_context(CUcontext handle, struct context **context);
bool has_current_context(void);
CUresult find_current_context(struct context **context);
struct context *context_of(const struct object *object);

/* Opens an entry point that needs cuInit. */
#define STARTED_CALL()                                                                             \
    FALLIBLE_CALL();                                                                               \
    TRY(check_started())

/* Opens one that needs a current context too, and declares `context`. */
#define CONTEXT_CALL()                                                                             \
    STARTED_CALL();                                                                                \
    struct context *context;                                                                       \
    TRY(find_current_context(&context))

/* And declares `stream` too. */
#define STREAM_CALL(handle)                                                                        \
    CONTEXT_CALL();                                                                                \
    struct stream *stream;                                                                         \
    TRY(find_stream(context, handle, &stream))

#define REQUIRE_VALUE(condition)                                                                   \
    REQUIRE(condition, CUDA_ERROR_INVALID_VALUE, "invalid value: needs %s", #condition)

/* The default streams are those of `context`. */
CUresult find_stream(struct context *context, CUstream handle, struct stream **stream);
void enqueue(struct stream *stream, struct work *work);
CUresult synchronize(struct stream *stream);

/* A fault ruins the context of the work, and for all but an assertion every other one too. */
void fail_fatally(const struct work *work, CUresult error);

/* Work after a fatal error is dropped. */
bool is_ruined(const struct work *work);

CUresult allocate_in(struct context *context, enum stand_in_memory kind, size_t size,
                     struct allocation **result);
CUresult find_to_free(uintptr_t address, bool is_host, struct allocation **result);

/* Such as 90 for sm_90. */
int compute_capability(CUdevice device);

#endif
