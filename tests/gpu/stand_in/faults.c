/* Every call that ompalloc makes in a scenario is made to fail, one at a time. */
#include <unistd.h>

#include "gpu/rig/hip.h"
#include "gpu/rig/library.h"
#include "gpu/rig/rig.h"

enum { SMALL = 300, MEDIUM = 40 * KIB, LARGE = 2 * MIB, CHECKED = 300 };

static struct {
    long left; /* of ompalloc's calls until one fails */
    int code;
    bool is_of_hip;
} plan;

static int general_error(void)
{
    return rig->driver == OA_GPU_CUDA ? 999 : 0x1000;
}

static int lack_of_memory(void)
{
    return rig->driver == OA_GPU_CUDA ? 2 : 0x1008;
}

/* Not queued work, whose failure ruins a CUDA context. */
static const char *any_call(void)
{
    return rig->driver == OA_GPU_CUDA ? "cu*" : "hsa_*";
}

/* The scenario's own calls are neither counted nor failed. */
static long arm(void)
{
    if (plan.left > 0 && plan.is_of_hip)
        FUNCTION(hip_file(), hip_stand_in_fail)(plan.left);
    else if (plan.left > 0)
        stand_in()->fail(any_call(), plan.left, 1, plan.code);
    return stand_in()->calls("*");
}

/* Returns whether the failure has just struck. */
static bool disarm(long calls_before)
{
    bool was_due = plan.left > 0;
    stand_in()->fail("*", 0, 0, 0);
    plan.left = plan.is_of_hip ? FUNCTION(hip_file(), hip_stand_in_fail)(0)
                               : plan.left - (stand_in()->calls("*") - calls_before);
    return was_due && plan.left <= 0;
}

/* Also empties stderr, which would grow past what the runner reads. */
static bool was_told(const char *text)
{
    char output[4096] = "";
    CHECK(pread(STDERR_FILENO, output, sizeof output - 1, 0) >= 0);
    CHECK(ftruncate(STDERR_FILENO, 0) == 0 && lseek(STDERR_FILENO, 0, SEEK_SET) == 0);
    take_messages();
    return strstr(output, text) != NULL;
}

/* A step fails only because of the failure, says why, and works at the next try. Only lack of
 * memory goes without the driver's words. */
#define STEP(succeeds)                                                                             \
    do {                                                                                           \
        long before = arm();                                                                       \
        bool done = (succeeds), has_struck = disarm(before);                                       \
        bool has_words = was_told(rig->driver == OA_GPU_CUDA ? ": cu"                              \
                                  : plan.is_of_hip           ? ": hip"                             \
                                                             : ": hsa_");                          \
        if (!done && !(has_struck && (has_words || oa_last_status() == OA_SPACE_FULL)))            \
            FAIL("%s failed without a clear cause", #succeeds);                                    \
        CHECK(done || (succeeds));                                                                 \
    } while (0)

static bool moves(void **block, size_t size, oa_allocator allocator)
{
    void *moved = oa_realloc(*block, size, allocator);
    *block = moved ? moved : *block;
    CHECK(is_intact_anywhere(*block, CHECKED, 9));
    return moved != NULL;
}

static void use_blocks(void)
{
    const size_t sizes[] = {SMALL, LARGE};
    oa_allocator allocators[4];
    void *blocks[COUNT(allocators)][COUNT(sizes)], *zeroed, *traveller;
    for (size_t i = 0; i < COUNT(allocators); i++) {
        allocators[i] = create(gpu_space((int)i / 3, (enum oa_gpu_memory)(i % 3)), 0, NULL);
        for (size_t j = 0; j < COUNT(sizes); j++) {
            STEP((blocks[i][j] = oa_alloc(sizes[j], allocators[i])) != NULL);
            fill_anywhere(blocks[i][j], CHECKED, i + j);
        }
    }
    STEP((zeroed = oa_aligned_calloc(4 * MIB, 1, CHECKED, allocators[0])) != NULL);
    CHECK(is_all(zeroed, CHECKED, 0));
    traveller = fill(oa_alloc(CHECKED, oa_default_mem_alloc), CHECKED, 9);
    STEP(moves(&traveller, CHECKED, allocators[0]));
    STEP(moves(&traveller, MEDIUM, allocators[0]));
    STEP(moves(&traveller, CHECKED, allocators[3]));
    STEP(moves(&traveller, CHECKED, oa_pinned_mem_alloc));
    for (size_t i = 0; i < COUNT(allocators); i++) {
        for (size_t j = 0; j < COUNT(sizes); j++)
            CHECK(is_intact_anywhere(blocks[i][j], CHECKED, i + j));
        STEP(oa_destroy_allocator(allocators[i]) == OA_OK);
    }
    STEP((oa_free(traveller), oa_trim(), true));
}

static void use_streams(void)
{
    void *streams[] = {driver()->create_stream(), driver()->create_stream()}, *block;
    oa_allocator pool = CREATE(gpu_space(0, OA_GPU_DEVICE), {OA_TRAIT_POOL_SIZE, MEDIUM});
    const size_t turns[] = {0, 0, 1, 0};
    for (size_t i = 0; i < COUNT(turns); i++) {
        void *stream = streams[turns[i]];
        STEP((block = oa_gpu_alloc_async(MEDIUM, pool, stream)) != NULL);
        driver()->set_later(stream, block, (int)i + 1, CHECKED);
        if (i == 2) {
            driver()->wait(streams[1]);
            driver()->wait(streams[0]);
            CHECK(is_all(block, CHECKED, (int)i + 1));
        }
        STEP(oa_gpu_free_async(block, stream) == OA_OK);
    }
    STEP(oa_destroy_allocator(pool) == OA_OK);
    STEP((oa_trim(), true));
    for (size_t i = 0; i < COUNT(streams); i++) {
        driver()->wait(streams[i]);
        driver()->destroy_stream(streams[i]);
    }
}

static void expect_nothing_left(void)
{
    static const char *const kinds[] = {"memory", "registration", "event", "signal", "work"};
    for (size_t i = 0; i < COUNT(kinds); i++)
        if (stand_in()->live(kinds[i]) != 0)
            FAIL("the driver still has %s", kinds[i]);
    if (plan.is_of_hip) {
        CHECK(FUNCTION(hip_file(), hip_stand_in_events)() == 0);
        CHECK(FUNCTION(hip_file(), hipGetLastError)() == hipSuccess);
    }
}

static void sweep(void (*scenario)(void), int code, long fewest_calls)
{
    long nth = 0;
    plan.code = code;
    plan.left = 0;
    scenario();
    do {
        plan.left = ++nth;
        scenario();
        expect_nothing_left();
    } while (plan.left <= 0);
    CHECK(nth > fewest_calls);
}

CASE(any_call_for_a_block_may_fail)
{
    sweep(use_blocks, general_error(), 40);
}

CASE(any_call_for_a_block_may_lack_memory)
{
    sweep(use_blocks, lack_of_memory(), 40);
}

CASE(any_call_for_a_stream_may_fail)
{
    plan.is_of_hip = rig->driver == OA_GPU_HSA;
    sweep(use_streams, general_error(), 20);
}

/* The driver is looked at once, so each failure needs a process of its own. */
static bool start_up(long nth)
{
    stand_in()->fail(any_call(), nth, 1, general_error());
    if (oa_gpu_count(rig->driver) == 0) {
        CHECK(strstr(oa_gpu_absence(rig->driver), rig->driver == OA_GPU_CUDA ? "999" : "0x1000"));
        CHECK(stand_in()->live("context") == 0);
        return true;
    }
    CHECK(stand_in()->calls("*") < nth);
    plan.left = nth - stand_in()->calls("*");
    plan.code = general_error();
    stand_in()->fail("*", 0, 0, 0);
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    STEP(oa_alloc(SMALL, device) != NULL);
    return plan.left <= 0;
}

CASE(any_call_at_the_start_may_fail, .variable = "STAND_IN_DEVICES=1")
{
    enum { NOT_REACHED = 42 };
    int status = 0;
    long nth = 0;
    while (status == 0) {
        nth++;
        IN_CHILD (status)
            if (!start_up(nth))
                _exit(NOT_REACHED);
    }
    CHECK(status == NOT_REACHED << 8 && nth > 10);
}

CASE(a_copy_that_fails_on_the_device_leaves_the_block, .variable = "STAND_IN_CUDA_MAY_KEEP=all")
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *block = fill_anywhere(oa_alloc(SMALL, device), SMALL, 1);
    stand_in()->fail("queued copy", 1, 1, general_error());
    CHECK(refused(oa_realloc(block, LARGE, device), OA_DRIVER_ERROR));
    CHECK(was_told("cannot copy 512 bytes") && is_intact_anywhere(block, SMALL, 1));
    /* CUDA's context is of no use after that, even to free. */
    if (rig->driver == OA_GPU_HSA)
        return;
    oa_free(block);
    oa_trim();
    CHECK(was_told("cannot free GPU memory: cuMemFree: unknown error"));
}

CASE(an_error_takes_the_fallback_with_the_words_of_the_driver)
{
    oa_allocator device = ON_GPU(OA_GPU_DEVICE, {OA_TRAIT_FALLBACK, OA_FALLBACK_DEFAULT_MEM});
    const char *call = rig->driver == OA_GPU_CUDA ? "cuMemAlloc" : "hsa_amd_memory_pool_allocate";
    stand_in()->fail(call, 1, 1, general_error());
    CHECK(oa_owner(oa_alloc(LARGE, device)) == oa_default_mem_alloc && was_told(call));
    CHECK(oa_owner(oa_alloc(LARGE, device)) == device);
}

CASE(memory_that_cannot_be_registered_is_still_pinned)
{
    const char *call = rig->driver == OA_GPU_CUDA ? "cuMemHostRegister" : "hsa_amd_memory_lock";
    CHECK(oa_alloc(1, on_gpu(OA_GPU_DEVICE)));
    stand_in()->fail(call, 1, STAND_IN_FOR_EVER, lack_of_memory());
    void *blocks[] = {oa_alloc(SMALL, oa_pinned_mem_alloc), oa_alloc(LARGE, oa_pinned_mem_alloc)};
    EXPECT_MESSAGE("%s", call);
    CHECK(is_locked(blocks[0], SMALL) && is_locked(blocks[1], LARGE));
    oa_free(blocks[0]);
    oa_free(blocks[1]);
}

/* The rig frees them in a destructor, after the driver has gone. */
CASE(blocks_may_outlive_the_driver, .variable = "STAND_IN_SHUTDOWN=early")
{
    EACH_MEMORY (memory)
        CHECK(oa_alloc(LARGE, on_gpu(memory)));
    oa_free(oa_alloc(MEDIUM, oa_pinned_mem_alloc));
    void *stream = driver()->create_stream(), *block = oa_alloc(SMALL, on_gpu(OA_GPU_DEVICE));
    driver()->set_later(stream, block, 1, SMALL);
    CHECK(oa_gpu_free_async(block, stream) == OA_OK);
}
