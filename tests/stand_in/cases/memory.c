#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "driver.h"

CASE(the_host_faults_on_device_memory)
{
    EXPECT_END(-SIGSEGV, "");
    begin();
    *(volatile uint64_t *)allocate(STAND_IN_DEVICE, KIB);
}

CASE(the_host_faults_on_freed_pinned_memory)
{
    EXPECT_END(-SIGSEGV, "freed");
    begin();
    volatile uint64_t *pinned = allocate(STAND_IN_PINNED, KIB);
    *pinned = 1;
    release((void *)pinned);
    CHECK(write(STDERR_FILENO, "freed", 5) == 5);
    *pinned = 2;
}

CASE(new_memory_is_not_zeros)
{
    begin();
    const uint64_t *device = allocate(STAND_IN_DEVICE, 8 * MIB);
    CHECK(peek(device) != 0 && peek(device + MIB - 1) != 0);
    CHECK(*allocate(STAND_IN_PINNED, KIB) != 0);
}

CASE(a_copy_happens_only_at_the_wait)
{
    begin();
    uint64_t *host = allocate(STAND_IN_PINNED, 16), *device = allocate(STAND_IN_DEVICE, 8);
    host[0] = 1, host[1] = 0;
    queue_copy(device, &host[0], 8);
    queue_copy(&host[1], device, 8);
    host[0] = 2;
    CHECK(host[1] == 0 && stand_in->live("work") == 2);
    CHECK(wait_for_work() == 0 && host[1] == 2 && stand_in->live("work") == 0);
}

CASE(a_free_under_a_queued_copy_is_caught)
{
    EXPECT_BROKEN_RULE("use after free");
    begin();
    void *device = allocate(STAND_IN_DEVICE, 8);
    queue_copy(device, allocate(STAND_IN_PINNED, 8), 8);
    release(device);
}

CASE(a_second_free_is_caught)
{
    EXPECT_BROKEN_RULE("freed already");
    begin();
    void *device = allocate(STAND_IN_DEVICE, 8);
    release(device);
    release(device);
}

CASE(a_copy_past_the_end_is_caught)
{
    EXPECT_BROKEN_RULE("reach past their allocation");
    begin();
    queue_copy(allocate(STAND_IN_DEVICE, 4 * KIB), allocate(STAND_IN_PINNED, MIB), 4 * KIB + 1);
}

CASE(unmapping_registered_memory_is_caught)
{
    EXPECT_BROKEN_RULE("while it was registered");
    begin();
    void *host = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    register_memory(host, MIB);
    munmap(host, MIB);
    unregister_memory(host);
}

CASE(a_leak_fails_the_program, .variable = "STAND_IN_MAY_KEEP=context,stream,memory=1")
{
    EXPECT_BROKEN_RULE("leaked memory=2");
    begin();
    allocate(STAND_IN_DEVICE, 8);
    allocate(STAND_IN_PINNED, 8);
}

CASE(a_program_that_gives_all_back_passes, .variable = "STAND_IN_MAY_KEEP=")
{
    begin();
    uint64_t *data = allocate(STAND_IN_DEVICE, 4 * KIB);
    CHECK(stand_in->bytes(STAND_IN_DEVICE, 0) == 4 * KIB && stand_in->device_at(data) == 0);
    load();
    queue_kernel("number_threads", 1, 1, data);
    CHECK(wait_for_work() == 0);
    unload();
    release(data);
    CHECK(stand_in->bytes(STAND_IN_DEVICE, 0) == 0);
    CHECK(stand_in->peak_bytes(STAND_IN_DEVICE, 0) == 4 * KIB);
    stop_driver();
}

CASE(memory_runs_out, .variable = "STAND_IN_MEMORY=1M")
{
    begin();
    void *first = allocate(STAND_IN_DEVICE, 600 * KIB), *second;
    CHECK(try_to_allocate(STAND_IN_DEVICE, 600 * KIB, &second) == driver.out_of_memory);
    release(first);
    CHECK(try_to_allocate(STAND_IN_DEVICE, 600 * KIB, &second) == 0);
}

CASE(a_call_fails_when_it_is_told_to)
{
    begin();
    void *memory;
    long before = stand_in->calls(driver.allocating_call);
    stand_in->fail(driver.allocating_call, 2, 2, 77);
    for (int nth = 1; nth <= 4; nth++)
        CHECK(try_to_allocate(STAND_IN_DEVICE, 8, &memory) == (nth == 2 || nth == 3 ? 77 : 0));
    CHECK(stand_in->calls(driver.allocating_call) == before + 4);
}

CASE(a_variable_plans_a_failure_too, .variable = "STAND_IN_FAIL=cuMemAlloc:2+=5, *_allocate:2+=5")
{
    begin();
    void *memory;
    for (int nth = 1; nth <= 3; nth++)
        CHECK(try_to_allocate(STAND_IN_DEVICE, 8, &memory) == (nth >= 2 ? 5 : 0));
}

CASE(a_queued_copy_can_fail, .variable = "STAND_IN_FAIL=queued copy")
{
    begin();
    queue_copy(allocate(STAND_IN_DEVICE, 8), allocate(STAND_IN_PINNED, 8), 8);
    CHECK(wait_for_work() != 0);
}

CASE(a_forked_child_cannot_use_the_driver)
{
    begin();
    EXPECT_BROKEN_RULE("forked child");
    allocate(STAND_IN_DEVICE, 8);
}

CASE(a_wrong_setting_is_named, .variable = "STAND_IN_DEVICES=many")
{
    EXPECT_BROKEN_RULE("STAND_IN_DEVICES: \"many\"");
    begin();
}
