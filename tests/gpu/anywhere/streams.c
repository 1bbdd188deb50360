/* Allocating and freeing in a stream's order. */
#include "gpu/rig/rig.h"

static void *streams[2];

static oa_allocator with_streams(oa_allocator allocator)
{
    for (size_t i = 0; i < COUNT(streams); i++)
        streams[i] = driver()->create_stream();
    return allocator;
}

static void finish_streams(void)
{
    for (size_t i = 0; i < COUNT(streams); i++) {
        driver()->wait(streams[i]);
        driver()->destroy_stream(streams[i]);
    }
}

/* Frees a block that the stream has yet to fill with ones. */
static void *free_in_use(void *block, size_t size, void *stream)
{
    CHECK(block);
    driver()->set_later(stream, block, 1, size);
    CHECK(oa_gpu_free_async(block, stream) == OA_OK);
    return block;
}

CASE(only_its_own_stream_has_a_block_before_the_work_is_done)
{
    oa_allocator device = with_streams(on_gpu(OA_GPU_DEVICE));
    EACH_PATH (size) {
        void *first = free_in_use(oa_gpu_alloc_async(size, device, streams[0]), size, streams[0]);
        void *other = oa_gpu_alloc_async(size, device, streams[1]), *plain = oa_alloc(size, device);
        CHECK(other && plain && other != first && plain != first);
        CHECK(oa_gpu_alloc_async(size - 9, device, streams[0]) == first);
        CHECK(oa_gpu_alloc_async(size, device, streams[0]) != first);
        driver()->set_later(streams[0], first, 2, size);
        driver()->wait(streams[0]);
        CHECK(is_all(first, size, 2));
    }
    finish_streams();
}

CASE(any_stream_has_it_afterwards)
{
    EACH_MEMORY (memory) {
        oa_allocator allocator = with_streams(on_gpu(memory));
        EACH_PATH (size) {
            void *first = free_in_use(oa_alloc(size, allocator), size, streams[0]);
            driver()->wait(streams[0]);
            CHECK(oa_gpu_alloc_async(size, allocator, streams[1]) == first);
            oa_free(first);
        }
        finish_streams();
    }
}

CASE(a_block_does_not_serve_another_allocator_or_a_far_smaller_request)
{
    oa_allocator device = with_streams(on_gpu(OA_GPU_DEVICE)), other = on_gpu(OA_GPU_DEVICE);
    void *first = free_in_use(oa_alloc(MIB, device), MIB, streams[0]);
    CHECK(oa_gpu_alloc_async(MIB, other, streams[0]) != first);
    CHECK(oa_gpu_alloc_async(800 * KIB, device, streams[0]) != first);
    CHECK(oa_gpu_alloc_async(MIB + 1, device, streams[0]) != first);
    CHECK(oa_gpu_alloc_async(950 * KIB, device, streams[0]) == first);
    finish_streams();
}

CASE(the_cpu_may_write_at_once_to_what_it_reaches)
{
    const oa_allocator allocators[] = {with_streams(on_gpu(OA_GPU_PINNED)), on_gpu(OA_GPU_MANAGED)};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        free_in_use(oa_alloc(MIB, allocators[i]), MIB, streams[0]);
        void *block = fill(oa_gpu_alloc_async(MIB, allocators[i], streams[0]), MIB, i);
        driver()->wait(streams[0]);
        CHECK(is_intact(block, MIB, i));
    }
    finish_streams();
}

CASE(a_host_block_waits_for_its_stream_too)
{
    oa_allocator device = with_streams(on_gpu(OA_GPU_DEVICE));
    void *host = oa_gpu_alloc_async(MIB, oa_pinned_mem_alloc, streams[0]);
    driver()->set_later(streams[0], oa_alloc(1, device), 1, 1);
    CHECK(oa_gpu_free_async(host, streams[0]) == OA_OK);
    void *next = oa_alloc(MIB, oa_pinned_mem_alloc);
    CHECK(next && next != host);
    oa_free(next);
    finish_streams();
}

CASE(a_new_stream_does_not_pass_for_a_destroyed_one)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *stream = driver()->create_stream();
    free_in_use(oa_alloc(MIB, device), MIB, stream);
    driver()->destroy_stream(stream);
    stream = driver()->create_stream();
    void *block = oa_gpu_alloc_async(MIB, device, stream);
    driver()->set_later(stream, block, 2, MIB);
    driver()->wait(stream);
    oa_trim();
    CHECK(is_all(block, MIB, 2));
    driver()->destroy_stream(stream);
}

CASE(a_full_pool_waits_for_the_stream_before_it_refuses)
{
    oa_allocator pool = with_streams(ON_GPU(OA_GPU_DEVICE, {OA_TRAIT_POOL_SIZE, MIB + 1}));
    void *first = free_in_use(oa_alloc(MIB + 1, pool), MIB, streams[0]);
    CHECK(oa_gpu_alloc_async(MIB + 1, pool, streams[0]) == first);
    CHECK(refused(oa_alloc(1, pool), OA_POOL_FULL));
    free_in_use(first, MIB, streams[0]);
    void *second = fill_anywhere(oa_alloc(MIB, pool), MIB, 2);
    CHECK(oa_alloc(1, pool) && refused(oa_gpu_alloc_async(1, pool, streams[1]), OA_POOL_FULL));
    finish_streams();
    CHECK(is_intact_anywhere(second, MIB, 2));
}

/* A stand-in ends the process if memory goes back to it while queued work uses it. */
CASE(trim_and_destroy_wait_for_the_stream)
{
    oa_space space = gpu_space(0, OA_GPU_DEVICE);
    oa_allocator device = with_streams(create(space, 0, NULL));
    EACH_PATH (size)
        free_in_use(oa_alloc(size, device), size, streams[0]);
    oa_trim();
    CHECK(oa_gpu_reserved(space) == 0);
    EACH_PATH (size)
        free_in_use(oa_alloc(size, device), size, streams[1]);
    CHECK(oa_destroy_allocator(device) == OA_OK && oa_gpu_reserved(space) == 0);
    finish_streams();
}

CASE(a_second_free_of_either_kind_is_caught)
{
    oa_allocator device = with_streams(on_gpu(OA_GPU_DEVICE));
    EACH_PATH (size) {
        void *block = free_in_use(oa_alloc(size, device), size, streams[0]);
        CHECK(oa_owner(block) == oa_null_allocator);
        oa_free(block);
        EXPECT_MESSAGE("already free");
        CHECK(oa_gpu_free_async(block, streams[1]) == OA_BAD_POINTER);
        EXPECT_MESSAGE("already free");
        CHECK(oa_alloc(size, device) != block);
    }
    CHECK(oa_gpu_free_async(NULL, streams[0]) == OA_OK);
    CHECK(refused(oa_gpu_alloc_async(0, device, streams[0]), OA_OK));
    CHECK(refused(oa_gpu_alloc_async(1, 999, streams[0]), OA_BAD_ALLOCATOR));
    EXPECT_MESSAGE("0x3e7");
    finish_streams();
}

CASE(the_default_stream_serves_a_thread_that_has_no_context)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    if (rig->driver == OA_GPU_HSA)
        driver()->wait(NULL);
    void *block = oa_gpu_alloc_async(MIB, device, NULL);
    CHECK(block && oa_gpu_free_async(block, NULL) == OA_OK);
    CHECK(oa_gpu_alloc_async(MIB, device, NULL) == block);
}

static uint64_t counter(oa_allocator allocator, enum oa_counter which)
{
    uint64_t value;
    CHECK(oa_get_counter(allocator, which, &value) == OA_OK);
    return value;
}

CASE(the_counters_see_each_call_when_it_is_made, .variable = "OMPALLOC_COUNT=1")
{
    oa_allocator device = with_streams(on_gpu(OA_GPU_DEVICE));
    EACH_PATH (size) {
        void *first = free_in_use(oa_gpu_alloc_async(size, device, streams[0]), size, streams[0]);
        CHECK(counter(device, OA_COUNTER_LIVE_BYTES) == 0);
        CHECK(oa_gpu_alloc_async(size - 9, device, streams[0]) == first);
        CHECK(counter(device, OA_COUNTER_LIVE_BYTES) == size - 9);
        free_in_use(first, size - 9, streams[0]);
    }
    oa_trim();
    CHECK(counter(device, OA_COUNTER_LIVE_BYTES) == 0);
    CHECK(counter(device, OA_COUNTER_ALLOCATIONS) == 6 && counter(device, OA_COUNTER_FREES) == 6);
    finish_streams();
}

CASE(under_checking_a_free_waits_for_its_stream, .variable = "OMPALLOC_CHECK=1")
{
    EACH_MEMORY (memory) {
        oa_allocator pool = with_streams(ON_GPU(memory, {OA_TRAIT_POOL_SIZE, 1000}));
        void *block = free_in_use(oa_gpu_alloc_async(1000, pool, streams[0]), 1000, streams[0]);
        CHECK(is_all(block, 1000, 1) && oa_gpu_alloc_async(1000, pool, streams[1]));
        finish_streams();
    }
}
