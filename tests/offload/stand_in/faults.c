/* A driver that fails. programs/workload.c does the same for directives, which end the program. */
#include <stdio.h>
#include <unistd.h>

#include "driver.h"
#include "offload/gpu/ending.h"
#include "offload/gpu/pattern.h"

/* So much fills both staging buffers, and has to wait for the first. */
enum { LARGEST = 8 * MIB + 2 };

static char host[LARGEST], back[LARGEST], *on_first, *on_second;
static size_t size = LARGEST;

static bool use_routines(void)
{
    static size_t round;
    write_pattern(host, size, ++round);
    if (omp_target_memcpy(on_first, host, size, 0, 0, 0, HOST) != 0 ||
        !omp_target_memset(on_first + 1, 7, 100 * KIB, 0) ||
        omp_target_memcpy(on_second, on_first, size, 0, 0, 1, 0) != 0 ||
        omp_target_memcpy(back, on_second, size, 0, 0, HOST, 1) != 0)
        return false;
    memset(host + 1, 7, 100 * KIB);
    CHECK(memcmp(host, back, size) == 0);
    return true;
}

static long count_objects(void)
{
    static const char *const kinds[] = {"memory", "stream", "event", "signal", "work"};
    long count = 0;
    for (size_t i = 0; i < COUNT(kinds); i++)
        count += driver()->live(kinds[i]);
    return count;
}

/* Makes the first call of this name fail, then the second, and so on. */
static void fail_in_turn(const char *name, const char *words)
{
    long objects = count_objects(), nth = 1;
    for (;; nth++) {
        driver()->fail(name, nth, 1, SOME_ERROR);
        bool has_worked = use_routines();
        driver()->fail(name, 0, 0, 0);
        if (has_worked)
            break;
        const char *text = take_output();
        CHECK(strstr(text, "ompalloc: omp_target_mem") && strstr(text, words));
        CHECK(strstr(text, name) || strstr(name, "queued"));
        CHECK(count_objects() == objects);
    }
    CHECK(nth > 1 && count_objects() == objects);
}

CASE(a_routine_names_a_failed_call_and_the_next_works)
{
    on_first = omp_target_alloc(size, 0), on_second = omp_target_alloc(size, 1);
    CHECK(use_routines() && use_routines());
#ifdef ON_CUDA
    fail_in_turn("cuEventRecord", ITS_WORDS);
    fail_in_turn("cuEventSynchronize", ITS_WORDS);
    size = 2 * MIB + 2;
    static const char *const calls[] = {"cuMemcpyAsync", "cuMemcpyPeerAsync", "cuMemsetD32Async",
                                        "cuStreamSynchronize"};
#else
    size = 2 * MIB + 2;
    static const char *const calls[] = {"hsa_amd_memory_async_copy", "hsa_amd_memory_fill"};
    fail_in_turn("queued copy", "the copy has failed");
#endif
    for (size_t i = 0; i < COUNT(calls); i++)
        fail_in_turn(calls[i], ITS_WORDS);
}

static void use_plugin(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    CHECK(plugin && ((int (*)(int))dlsym(plugin, "accumulate"))(5) == 5 && dlclose(plugin) == 0);
}

CASE(a_library_takes_its_image_along_or_says_why_not)
{
    const char *unload = BY_VENDOR("cuModuleUnload", "hsa_executable_destroy");
    use_plugin();
    CHECK(driver()->live("module") == 1 && driver()->live("reader") == BY_VENDOR(0, 1));
    driver()->fail(unload, 1, 1, SOME_ERROR);
    use_plugin();
    EXPECT_MESSAGE("cannot unload an image on device 0: %s", unload);
    use_plugin();
}

CASE(a_driver_that_has_gone_first_is_no_error)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    CHECK(plugin);
    driver()->fail(BY_VENDOR("cu*", "hsa_[es][xy]*"), 1, STAND_IN_FOR_EVER, BY_VENDOR(4, 0x100b));
    CHECK(dlclose(plugin) == 0 && driver()->live("module") == 2);
}

static void run_a_region(void)
{
    where_regions_run();
}

CASE(a_kernel_that_fails_ends_the_program)
{
    run_a_region();
    driver()->fail("queued kernel", 1, 1, SOME_ERROR);
    const char *text = last_words_of(run_a_region);
    CHECK(strstr(text, "device.h:") && strstr(text, ITS_WORDS));
}

static void increase(void)
{
    int value = 1;
#pragma omp target map(value)
    value++;
}

CASE(no_kernel_runs_on_data_that_has_not_arrived)
{
    increase();
    driver()->fail("queued copy", 1, 1, BY_VENDOR(719, 1));
    CHECK(strstr(last_words_of(increase), BY_VENDOR("LAUNCH_FAILED", "the copy has failed")));
}

static void touch_the_hosts_memory(void)
{
    uintptr_t address = (uintptr_t)host;
#pragma omp target
    {
        printf("about to stray\n");
        *(volatile char *)address = 1;
    }
}

CASE(nor_does_a_wild_kernel_pass_unnoticed)
{
    CHECK(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);
    const char *text = last_words_of(touch_the_hosts_memory);
    CHECK(strstr(text, BY_VENDOR("CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access near 0x")));
    CHECK(strstr(text, "faults.c:") && BY_VENDOR(true, strstr(text, "about to stray")));
}

static void ask_for_too_much_shared_memory(void)
{
#pragma omp target ompx_dyn_cgroup_mem(MIB)
    back[0] = 0;
}

CASE(too_much_shared_memory_is_refused)
{
    CHECK(strstr(last_words_of(ask_for_too_much_shared_memory), "1048576 bytes of dynamic shared"));
}

#ifdef ON_HSA
/* The program's own kernels may have caused it, and then the runtime's report and abort are right.
 */
CASE(a_memory_fault_is_left_to_the_runtime_while_no_region_runs)
{
    run_a_region();
    bool (*is_taken)(int) =
        dlsym(dlopen("libhsa-runtime64.so.1", RTLD_NOW), "stand_in_memory_fault");
    CHECK(driver()->calls("hsa_amd_register_system_event_handler") == 1 && !is_taken(0));
}
#endif
