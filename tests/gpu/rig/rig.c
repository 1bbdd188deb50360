#include "rig.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_ALLOCATORS = 64, PAUSE_MICROSECONDS = 200 * 1000 };

/* A back end that was left out of the build has no rig. */
extern const struct rig cuda_rig __attribute__((weak)), hsa_rig __attribute__((weak));

const struct rig *rig;

static oa_allocator allocators[MOST_ALLOCATORS];
static size_t allocator_count;
static bool is_stand_in;

__attribute__((constructor)) static void choose_rig(void)
{
    const char *name = getenv("TEST_GPU_DRIVER");
    rig = name && strcmp(name, "hsa") == 0 ? &hsa_rig : &cuda_rig;
    CHECK(rig);
}

const struct rig *driver(void)
{
    static _Thread_local bool has_started;
    if (!has_started)
        rig->start();
    has_started = true;
    return rig;
}

const struct stand_in *stand_in(void)
{
    static const struct stand_in *control;
    if (!control)
        control = stand_in_open(rig->name);
    CHECK(control);
    return control;
}

void pause_on_hardware(void *unused)
{
    (void)unused;
    if (!is_stand_in)
        usleep(PAUSE_MICROSECONDS);
}

oa_space gpu_space(int ordinal, enum oa_gpu_memory memory)
{
    oa_space space;
    CHECK(oa_gpu_space(rig->driver, ordinal, memory, &space) == OA_OK);
    is_stand_in = stand_in_open(rig->name) != NULL;
    return space;
}

oa_allocator until_exit(oa_allocator allocator)
{
    CHECK(allocator_count < MOST_ALLOCATORS);
    return allocators[allocator_count++] = allocator;
}

oa_allocator on_gpu(enum oa_gpu_memory memory)
{
    return until_exit(create(gpu_space(0, memory), 0, NULL));
}

__attribute__((destructor)) static void clean_up(void)
{
    while (allocator_count > 0)
        CHECK(oa_destroy_allocator(allocators[--allocator_count]) == OA_OK);
    oa_trim();
}

/* A stand-in reaches its memory without a call, which leaves the counts to ompalloc. */
static void copy(void *to, const void *from, size_t size)
{
    if (is_stand_in)
        stand_in()->read(to, from, size);
    else
        driver()->copy(to, from, size);
}

static void *read_out(const void *block, size_t size)
{
    void *contents = malloc(size);
    CHECK(block && contents);
    copy(contents, block, size);
    return contents;
}

void *fill_anywhere(void *block, size_t size, size_t seed)
{
    if (!block)
        FAIL("a request for %zu bytes gave NULL", size);
    void *contents = fill(malloc(size), size, seed);
    copy(block, contents, size);
    free(contents);
    return block;
}

bool is_intact_anywhere(const void *block, size_t size, size_t seed)
{
    void *contents = read_out(block, size);
    bool holds = is_intact(contents, size, seed);
    free(contents);
    return holds;
}

bool is_all(const void *block, size_t size, int byte)
{
    unsigned char *contents = read_out(block, size);
    bool holds = contents[0] == byte && memcmp(contents, contents + 1, size - 1) == 0;
    free(contents);
    return holds;
}
