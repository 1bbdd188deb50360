#include <signal.h>
#include <stdlib.h>

#include "driver.h"

static uint64_t *begin_with_kernels(void)
{
    begin();
    load();
    return allocate(STAND_IN_PINNED, 4 * KIB);
}

static int run(const char *name, void *argument)
{
    queue_kernel(name, 1, 1, argument);
    return wait_for_work();
}

static int read_on_device(uint64_t *data, const void *address)
{
    data[0] = (uintptr_t)address;
    return run("read_the_address", data);
}

CASE(a_kernel_runs_only_at_the_wait)
{
    uint64_t *host = begin_with_kernels(), *device = allocate(STAND_IN_DEVICE, 4 * KIB);
    queue_kernel("number_threads", 3, 100, device);
    queue_copy(host, device, 4 * KIB);
    struct stand_in_launch launch = stand_in->latest_launch();
    CHECK(launch.teams[0] == 3 && launch.threads[0] == 100 && peek(device) != 3000);
    CHECK(wait_for_work() == 0);
    for (uint64_t i = 0; i < 300; i++)
        CHECK(host[i] == 3000 + i);
}

CASE(copies_and_kernels_share_a_variable)
{
    uint64_t *data = begin_with_kernels();
    size_t size;
    void *total = find_variable("total", &size);
    CHECK(total && size == 8 && peek(total) == 40 && !find_variable("absent", &size));
    data[0] = 2, data[1] = 100;
    queue_copy(total, &data[1], 8);
    queue_kernel("add_to_total", 1, 1, data);
    queue_copy(&data[2], total, 8);
    CHECK(wait_for_work() == 0 && data[0] == 102 && data[2] == 102);
    unload();
    load();
    CHECK(peek(find_variable("total", &size)) == 40);
}

CASE(the_host_faults_on_a_variable)
{
    EXPECT_END(-SIGSEGV, "");
    begin_with_kernels();
    *(volatile uint64_t *)find_variable("total", &(size_t){0});
}

CASE(a_kernel_finds_garbage_in_new_memory)
{
    uint64_t *data = begin_with_kernels();
    data[1] = 0;
    CHECK(read_on_device(data, allocate(STAND_IN_DEVICE, GIB) + 100 * MIB) == 0 && data[1] != 0);
}

#define FAULTS_ON(name, text, address)                                                             \
    CASE(a_kernel_faults_on_##name)                                                                \
    {                                                                                              \
        EXPECT_END(0, text);                                                                       \
        uint64_t *data = begin_with_kernels();                                                     \
        CHECK(read_on_device(data, address) == driver.bad_address);                                \
    }

static uint64_t words[1000];

static void *registered(void)
{
    register_memory(words, sizeof words);
    return words;
}

static void *used_and_freed(uint64_t *data)
{
    void *memory = allocate(STAND_IN_DEVICE, 8);
    CHECK(read_on_device(data, memory) == 0);
    release(memory);
    return memory;
}

FAULTS_ON(the_hosts_stack, "not the driver's memory", &data)
FAULTS_ON(the_hosts_variables, "not the driver's memory", words)
FAULTS_ON(the_hosts_heap, "not the driver's memory", calloc(1, 8))
FAULTS_ON(the_hosts_libraries, "not the driver's memory", stand_in)
FAULTS_ON(the_hosts_address_of_registered_memory, "the host's address", registered())
FAULTS_ON(freed_memory, "or is freed", used_and_freed(data))

CASE(a_kernel_uses_registered_memory)
{
    begin_with_kernels();
    uint64_t *device = register_memory(&words[1], 900 * sizeof *words);
    words[0] = words[901] = 7, words[1] = 2;
    queue_kernel("add_to_total", 1, 1, device);
    queue_kernel("number_threads", 8, 100, device + 100);
    CHECK(wait_for_work() == 0 && words[1] == 42 && words[101] == 8000 && words[900] == 8799);
    CHECK(words[0] == 7 && words[901] == 7);
}

CASE(a_gpu_that_shares_memory_uses_the_hosts, .variable = "STAND_IN_PAGEABLE=1")
{
    uint64_t *data = begin_with_kernels(), local = 2;
    CHECK(run("add_to_total", &local) == 0 && local == 42);
    CHECK(read_on_device(data, NULL) == driver.bad_address);
}

CASE(a_trap_is_reported_at_the_wait)
{
    CHECK(run("trap", begin_with_kernels()) == driver.trap);
}

CASE(a_queued_kernel_can_fail, .variable = "STAND_IN_FAIL=queued kernel:2=43")
{
    uint64_t *data = begin_with_kernels();
    CHECK(run("add_to_total", data) == 0);
    CHECK(run("add_to_total", data) == 43);
}

CASE(a_kernel_that_hangs_ends_the_program)
{
    EXPECT_BROKEN_RULE("would hang a GPU");
    uint64_t *data = begin_with_kernels();
    data[0] = 0;
    run("spin", data);
}

CASE(unloading_under_a_queued_kernel_is_caught)
{
    EXPECT_BROKEN_RULE("use after free");
    queue_kernel("add_to_total", 1, 1, begin_with_kernels());
    unload();
}

CASE(an_image_for_another_gpu_is_refused)
{
    size_t size;
    const void *image = read_image(&size);
    setenv("STAND_IN_CUDA_ARCH", "sm_80", true);
    setenv("STAND_IN_HSA_ARCH", "gfx942", true);
    begin();
    CHECK(try_to_load(image, size) == driver.wrong_gpu);
}

CASE(what_is_no_image_is_refused)
{
    begin();
    CHECK(try_to_load(words, sizeof words) == driver.bad_image);
}

CASE(an_image_needs_the_simulator, .variable = "GPUSIM_IMAGES=")
{
    EXPECT_BROKEN_RULE("build it with scripts/gpusim");
    begin_with_kernels();
}

CASE(kernels_can_be_skipped, .variable = "STAND_IN_KERNELS=skip")
{
    unsetenv("GPUSIM_ENGINE");
    queue_kernel("trap", 100000, 64, begin_with_kernels());
    CHECK(wait_for_work() == 0 && stand_in->latest_launch().teams[0] == 100000);
    CHECK(peek(find_variable("total", &(size_t){0})) == 40);
}
