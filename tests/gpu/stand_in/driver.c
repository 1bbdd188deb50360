/* What ompalloc asks of the driver, and what it does with the answers. */
#include "gpu/rig/rig.h"

static size_t device_bytes(int device)
{
    return stand_in()->bytes(STAND_IN_DEVICE, device);
}

CASE(nothing_is_loaded_for_host_memory)
{
    oa_free(touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB));
    oa_trim();
    CHECK(!dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
    CHECK(!dlopen("libhsa-runtime64.so.1", RTLD_NOW | RTLD_NOLOAD));
}

CASE(a_driver_that_the_program_has_only_loaded_is_not_started)
{
    stand_in();
    void *block = touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB);
    CHECK(stand_in()->calls("cuInit") + stand_in()->calls("hsa_init") == 0);
    CHECK(oa_gpu_free_async(block, NULL) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("no GPU is in use");
    oa_free(block);
}

CASE(a_driver_without_gpus_is_no_news, .variable = "STAND_IN_DEVICES=0")
{
    CHECK(oa_gpu_count(rig->driver) == 0 && stand_in()->live("context") == 0);
    CHECK(strstr(oa_gpu_absence(rig->driver),
                 rig->driver == OA_GPU_CUDA ? "cuInit: no device was found" : "finds no GPU"));
}

CASE(a_missing_kind_of_memory_is_named_or_stood_in_for, .variable = "STAND_IN_LACKS=managed")
{
    oa_space space;
    oa_status status = oa_gpu_space(rig->driver, 0, OA_GPU_MANAGED, &space);
    if (rig->driver == OA_GPU_HSA) {
        CHECK(stand_in()->kind_at(oa_alloc(1, on_gpu(OA_GPU_MANAGED))) == STAND_IN_PINNED);
    } else {
        CHECK(status == OA_UNAVAILABLE);
        EXPECT_MESSAGE("has no managed memory");
    }
}

static void move_between_two_gpus(void)
{
    oa_allocator second = until_exit(create(gpu_space(1, OA_GPU_DEVICE), 0, NULL));
    void *block = fill_anywhere(oa_alloc(5 * MIB, on_gpu(OA_GPU_DEVICE)), 5 * MIB, 1);
    CHECK(stand_in()->device_at(block) == 0 && device_bytes(1) == 0);
    block = oa_realloc(block, 5 * MIB, second);
    CHECK(stand_in()->device_at(block) == 1 && is_intact_anywhere(block, 5 * MIB, 1));
    CHECK(stand_in()->device_at(oa_calloc(1, 1, second)) == 1);
    CHECK(oa_gpu_reserved(gpu_space(1, OA_GPU_DEVICE)) == device_bytes(1));
}

CASE(each_gpu_has_its_own_memory)
{
    move_between_two_gpus();
}

CASE(gpus_need_not_reach_each_other, .variable = "STAND_IN_LACKS=peer")
{
    move_between_two_gpus();
}

CASE(a_well_aligned_driver_gets_no_padding, .variable = "STAND_IN_ALIGNMENT=2M")
{
    CHECK(oa_alloc(8 * MIB, on_gpu(OA_GPU_DEVICE)) && device_bytes(0) == 8 * MIB);
}

CASE(retained_memory_is_given_back_before_a_refusal, .variable = "STAND_IN_MEMORY=65M")
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE), other = on_gpu(OA_GPU_DEVICE);
    EACH_PATH (size)
        oa_free(oa_alloc(size, other));
    CHECK(device_bytes(0) > 2 * MIB);
    void *all = oa_alloc(64 * MIB, device);
    CHECK(all && oa_alloc(100, other) && refused(oa_alloc(MIB, other), OA_SPACE_FULL));
    EXPECT_MESSAGE("the memory space is full");
    oa_free(all);
    CHECK(oa_alloc(MIB, other));
}

CASE(a_full_device_waits_for_the_streams, .variable = "STAND_IN_MEMORY=65M")
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE), other = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream();
    for (int i = 0; i < 3; i++) {
        void *block = oa_alloc(20 * MIB, other);
        driver()->set_later(stream, block, 1, 100);
        CHECK(oa_gpu_free_async(block, stream) == OA_OK);
    }
    void *all = fill_anywhere(oa_alloc(64 * MIB, device), 100, 2);
    driver()->wait(stream);
    CHECK(is_intact_anywhere(all, 100, 2));
    driver()->destroy_stream(stream);
}

static size_t retained_after_freeing(size_t blocks)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *live[16];
    for (size_t i = 0; i < blocks; i++)
        CHECK((live[i] = oa_alloc(8 * MIB, device)));
    for (size_t i = 0; i < blocks; i++)
        oa_free(live[i]);
    return device_bytes(0) / MIB;
}

CASE(a_quarter_of_the_device_is_retained, .variable = "STAND_IN_MEMORY=128M")
{
    CHECK(retained_after_freeing(12) == 32);
}

CASE(the_retention_can_be_set, .variable = "OMPALLOC_GPU_RETAIN= 16 mib ")
{
    CHECK(retained_after_freeing(12) == 16);
}

CASE(a_wrong_retention_is_named, .variable = "OMPALLOC_GPU_RETAIN=lots")
{
    CHECK(retained_after_freeing(2) == 16);
    EXPECT_MESSAGE("OMPALLOC_GPU_RETAIN: 'lots'");
}

/* Counts, and so the same on any machine. bench/gpu has the churn at its full size. */
static void churn(oa_allocator allocator, size_t slot_count, size_t largest)
{
    enum { ROUNDS = 20000 };
    static void *slots[1000];
    uint64_t state = 1;
    long calls = 0;
    for (size_t round = 0; round < 2 * (size_t)ROUNDS; round++) {
        void **slot = &slots[random_below(&state, slot_count)];
        size_t top = largest >> random_below(&state, 12);
        oa_free(*slot);
        CHECK((*slot = oa_alloc(top - random_below(&state, top / 2), allocator)));
        if (round == ROUNDS)
            calls = stand_in()->calls("*");
    }
    CHECK(stand_in()->calls("*") - calls <= ROUNDS / 1000);
    for (size_t i = 0; i < slot_count; i++)
        oa_free(slots[i]);
}

CASE(churn_seldom_calls_the_driver)
{
    churn(on_gpu(OA_GPU_DEVICE), 1000, 16 * MIB);
}

CASE(churn_of_registered_memory_seldom_calls_the_driver)
{
    CHECK(oa_alloc(1, on_gpu(OA_GPU_DEVICE)));
    churn(oa_pinned_mem_alloc, 50, 128 * KIB);
}

static oa_allocator shared;

/* Each block is set to its own byte by its stream, and must keep that for as long as it is live. */
static void use_a_stream(int self)
{
    void *stream = driver()->create_stream();
    uint64_t state = (uint64_t)self + 1;
    for (int round = 0; round < 200; round++) {
        size_t size = (size_t)256 << random_below(&state, 4) * 4;
        int byte = self * 50 + round % 50;
        void *block = oa_gpu_alloc_async(size, shared, stream);
        CHECK(block);
        driver()->set_later(stream, block, byte, 256);
        if (random_below(&state, 4) == 0) {
            driver()->wait(stream);
            CHECK(is_all(block, 256, byte));
        }
        CHECK(oa_gpu_free_async(block, stream) == OA_OK);
        if (round == 40 * self)
            oa_trim();
    }
    driver()->destroy_stream(stream);
}

CASE(threads_with_streams_share_a_tight_pool)
{
    shared = ON_GPU(OA_GPU_DEVICE, {OA_TRAIT_POOL_SIZE, 4 * MIB});
    stand_in();
    run_threads(4, use_a_stream);
}

CASE(a_stream_that_runs_ahead_needs_no_more_memory)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream();
    for (int round = 0; round < 500; round++) {
        void *block = oa_gpu_alloc_async(8 * MIB, device, stream);
        driver()->set_later(stream, block, 1, 1);
        CHECK(oa_gpu_free_async(block, stream) == OA_OK);
    }
    CHECK(device_bytes(0) / MIB == 8);
    driver()->destroy_stream(stream);
}

/* Two questions for each call, one event for the free, and a poll for a batch of frees. */
CASE(a_pair_in_a_streams_order_makes_few_calls)
{
    enum { PAIRS = 400 };
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream();
    CHECK(oa_alloc(GIB, device));
    long calls = 0;
    for (size_t round = 0; round < 2 * (size_t)PAIRS; round++) {
        if (round == PAIRS)
            calls = stand_in()->calls("*");
        void *block = oa_gpu_alloc_async(256 * (1 + round % 100), device, stream);
        CHECK(block && oa_gpu_free_async(block, stream) == OA_OK);
    }
    CHECK(stand_in()->calls("*") - calls <= 5 * PAIRS + PAIRS / 8);
    driver()->destroy_stream(stream);
}

CASE(a_finished_stream_does_not_answer_for_the_others)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *idle = driver()->create_stream();
    /* Some of so many share a queue with the idle one, whose blocks lie before and behind theirs.
     */
    for (int i = 0; i < 300; i++) {
        void *busy = driver()->create_stream(), *block = oa_alloc(MIB, device);
        void *own[] = {oa_alloc(KIB, device), oa_alloc(KIB, device)};
        oa_trim();
        CHECK(oa_gpu_free_async(own[0], idle) == OA_OK);
        driver()->set_later(busy, block, 1, 1);
        CHECK(oa_gpu_free_async(block, busy) == OA_OK);
        CHECK(oa_gpu_free_async(own[1], idle) == OA_OK);
        void *next = oa_gpu_alloc_async(MIB, device, idle);
        CHECK(next && next != block);
        oa_free(next);
        driver()->destroy_stream(busy);
    }
    driver()->destroy_stream(idle);
}

CASE(frees_alone_bring_finished_blocks_back)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream();
    for (int round = 0; round < 500; round++)
        CHECK(oa_gpu_free_async(oa_alloc(8 * MIB, device), stream) == OA_OK);
    CHECK(stand_in()->peak_bytes(STAND_IN_DEVICE, 0) / MIB <= 64);
    driver()->destroy_stream(stream);
}

/* Without an OpenMP runtime, the default device is the first GPU. */
CASE(llvm_and_gcc_handles_have_the_first_gpu)
{
    const struct {
        oa_allocator handle;
        enum stand_in_memory kind;
    } handles[] = {{100, STAND_IN_PINNED},
                   {101, STAND_IN_MANAGED},
                   {102, STAND_IN_DEVICE},
                   {201, STAND_IN_MANAGED},
                   {200, STAND_IN_REGISTERED}};
    for (size_t i = 0; i < COUNT(handles); i++) {
        void *block = oa_calloc(1, 100, handles[i].handle);
        CHECK(stand_in()->kind_at(block) == handles[i].kind);
        CHECK(handles[i].handle == 200 || is_aligned(block, 256));
        oa_free(block);
    }
}
