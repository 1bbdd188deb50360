/* The driver as a CUDA or HIP program sees it, so that one case serves both back ends, on a
 * stand-in or on a GPU. TEST_GPU_DRIVER chooses "cuda" or "hsa". */
#ifndef TESTS_GPU_RIG_H
#define TESTS_GPU_RIG_H

#include "stand_in/stand_in.h"
#include "support/standalone.h"

struct rig {
    enum oa_gpu_driver driver;
    const char *name;

    /* Starts the driver, and makes the first GPU the calling thread's. */
    void (*start)(void);

    /* Between ordinary memory and the first GPU's. They wait for no stream. */
    void (*copy)(void *to, const void *from, size_t size);

    /* The driver's own word. HSA cannot tell managed from pinned, and says STAND_IN_PINNED. */
    enum stand_in_memory (*kind_at)(const void *address);

    void *(*create_stream)(void);
    void (*destroy_stream)(void *stream);

    /* Queued behind a pause, so that it is still pending during the calls that follow. */
    void (*set_later)(void *stream, void *block, int byte, size_t size);
    void (*wait)(void *stream);
};

extern const struct rig *rig;

/* Starts the driver the first time, and leaves the calling thread with a GPU. */
const struct rig *driver(void);

/* For the cases in stand_in/. It loads the library and starts nothing. */
const struct stand_in *stand_in(void);

/* How long a real stream pauses. A stand-in defers the work anyway. */
void pause_on_hardware(void *unused);

oa_space gpu_space(int ordinal, enum oa_gpu_memory memory);

/* An allocator on the first GPU. When the case ends it is destroyed and ompalloc is trimmed, and a
 * stand-in then fails the case if anything is left. */
#define ON_GPU(memory, ...) until_exit(CREATE(gpu_space(0, memory), __VA_ARGS__))
oa_allocator on_gpu(enum oa_gpu_memory memory);
oa_allocator until_exit(oa_allocator allocator);

#define EACH_MEMORY(memory)                                                                        \
    for (enum oa_gpu_memory memory = OA_GPU_DEVICE; (memory) <= OA_GPU_PINNED; (memory)++)

/* One size for each path that a block may take. */
#define EACH_PATH(size) for (size_t size = 1000; (size) < 10 * MIB; (size) = (size) * 50 + 1)

/* As in blocks.h, for memory of any kind. */
void *fill_anywhere(void *block, size_t size, size_t seed);
bool is_intact_anywhere(const void *block, size_t size, size_t seed);
bool is_all(const void *block, size_t size, int byte);

#endif
