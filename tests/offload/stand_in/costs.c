/* What directives ask of the driver: calls, waits and memory. */
#include "driver.h"
#include "offload/gpu/pattern.h"

static int first[100], second[100], third[100];

static void enter_three(void)
{
#pragma omp target enter data map(to : first, second, third)
}

static void exit_three(void)
{
#pragma omp target exit data map(from : first, second, third)
}

static void update_one(void)
{
#pragma omp target update to(first)
}

static void update_both_ways(void)
{
#pragma omp target update to(first) from(second, third)
}

static void run_on_three(void)
{
#pragma omp target map(to : first, second) map(from : third)
    third[9] = first[9] + second[9];
}

CASE(a_construct_waits_once)
{
    run_on_three();
    enter_three();
    /* HSA's wait may return early, and so takes more than one call. */
    long once = calls_by(update_one, WAIT_CALL);
    CHECK(once >= 1 && once <= BY_VENDOR(1, 2));
    CHECK(calls_by(update_both_ways, WAIT_CALL) == once);
    CHECK(calls_by(run_on_three, WAIT_CALL) == once);
    CHECK(calls_by(exit_three, WAIT_CALL) == once);
    first[9] = 2, second[9] = 3;
    CHECK(calls_by(run_on_three, WAIT_CALL) == once && third[9] == 5);
    CHECK(calls_by(enter_three, WAIT_CALL) == once && driver()->live("work") == 0);
}

CASE(a_construct_waits_once_again_after_an_overlap)
{
    run_on_three();
    long once = calls_by(run_on_three, WAIT_CALL);
    for (int i = 0; i < 8; i++) {
#pragma omp target nowait map(from : third[i : 1])
        third[i] = i;
    }
#pragma omp taskwait
    CHECK(calls_by(run_on_three, WAIT_CALL) == once);
}

CASE(what_is_present_costs_no_call)
{
    enter_three();
    CHECK(calls_by(enter_three, "*") == 0 && calls_by(exit_three, "*") == 0);
    run_on_three();
    CHECK(calls_by(run_on_three, COPY_CALL) == 0);
}

CASE(a_repeated_region_makes_nothing_anew)
{
    static const char *const makers[] = {"*[aA]lloc*", "*[cC]reate*", "*[fF]ree*", "*Module*",
                                         "hsa_executable_*"};
    run_on_three();
    for (size_t i = 0; i < COUNT(makers); i++)
        CHECK(calls_by(run_on_three, makers[i]) == 0);
    CHECK(calls_by(run_on_three, COPY_CALL) == 3);
}

struct cell {
    long value, *shared;
};
#pragma omp declare mapper(struct cell cell) map(cell, cell.shared[0 : 1])

static struct cell cells[1024];

static void add_to_cells(void)
{
#pragma omp target map(cells[0 : COUNT(cells)])
    for (size_t i = 0; i < COUNT(cells); i++)
        cells[i].value += *cells[i].shared;
}

CASE(attached_pointers_travel_with_their_array)
{
    static long one = 1;
    for (size_t i = 0; i < COUNT(cells); i++)
        cells[i] = (struct cell){(long)i, &one};
    where_regions_run();
    /* The pointee both ways, the array in, and each of its pages out. */
    CHECK(calls_by(add_to_cells, COPY_CALL) <= 3 + (long)sizeof cells / 4096 + 1);
    for (size_t i = 0; i < COUNT(cells); i++)
        CHECK(cells[i].value == (long)i + 1 && cells[i].shared == &one);
}

CASE(a_gpu_starts_when_it_is_first_used)
{
    CHECK(omp_get_num_devices() == 4 && driver()->live("memory") == 0);
    CHECK(driver()->calls("cuDevicePrimaryCtxRetain") == 0);
    omp_set_default_device(2);
    run_on_three();
    CHECK(driver()->latest_launch().device == 2 && driver()->live("module") == 1);
    for (int device = 0; device < 4; device++)
        CHECK((driver()->bytes(STAND_IN_DEVICE, device) > 0) == (device == 2));
}

CASE(each_routine_gives_its_kind_of_memory)
{
    extern void *llvm_omp_target_alloc_host(size_t size, int device);
    extern void *llvm_omp_target_alloc_shared(size_t size, int device);
    void *device = omp_target_alloc(8, 1), *shared = llvm_omp_target_alloc_shared(8, 1);
    CHECK(driver()->kind_at(device) == STAND_IN_DEVICE && driver()->device_at(device) == 1);
    CHECK(driver()->kind_at(shared) == STAND_IN_MANAGED);
    CHECK(driver()->kind_at(llvm_omp_target_alloc_host(8, 1)) == STAND_IN_PINNED);
    CHECK(omp_target_is_accessible(device, 8, 1) && !omp_target_is_accessible(device, 8, 0));
    CHECK(omp_target_is_accessible(shared, 8, 0));
}

/* ---- Staging ---- */

static size_t pinned_bytes(void)
{
    return driver()->bytes(STAND_IN_PINNED, STAND_IN_ALL_DEVICES);
}

/* How many copies the driver is asked for. */
static long go_and_return(char *host, size_t size)
{
    char *device = omp_target_alloc(size, 0);
    long before = driver()->calls(COPY_CALL);
    CHECK(omp_target_memcpy(device, write_pattern(host, size, 0), size, 0, 0, 0, HOST) == 0);
    CHECK(has_pattern(fetch(memset(host, 0, size), device, size), size, 0));
    omp_target_free(device, 0);
    return driver()->calls(COPY_CALL) - before;
}

CASE(staging_memory_is_bounded, .variable = "STAND_IN_ALIGNMENT=2M")
{
    char *host = malloc(24 * MIB);
    go_and_return(host, 100);
    size_t at_first = pinned_bytes();
    CHECK(at_first <= 2 * MIB && go_and_return(host, 24 * MIB) > 2);
    CHECK(pinned_bytes() <= at_first + 8 * MIB);
    free(host);
}

CASE(pinned_memory_is_not_staged)
{
    omp_allocator_handle_t pinned = omp_init_allocator(
        omp_default_mem_space, 1, (omp_alloctrait_t[]){{omp_atk_pinned, omp_atv_true}});
    char *before_the_gpu_starts = omp_alloc(2 * MIB, pinned);
    CHECK(go_and_return(before_the_gpu_starts, 2 * MIB) == 2);
    CHECK(go_and_return(omp_alloc(2 * MIB, pinned), 2 * MIB) == 2);
    CHECK(go_and_return(omp_alloc(2 * MIB, llvm_omp_target_host_mem_alloc), 2 * MIB) == 2);
}

/* Gives the copies that a range takes which goes past the end of what is pinned. */
static long use_what_the_program_has_pinned(void)
{
    char *host = aligned_alloc(4096, 3 * MIB);
    void *library = dlopen(BY_VENDOR("libcuda.so.1", "libhsa-runtime64.so.1"), RTLD_NOW);
#ifdef ON_CUDA
    void *context, *current;
    CHECK(((int (*)(void **, int))dlsym(library, "cuDevicePrimaryCtxRetain"))(&context, 1) == 0);
    CHECK(((int (*)(void *))dlsym(library, "cuCtxSetCurrent"))(context) == 0);
    CHECK(((int (*)(void *, size_t, unsigned))dlsym(library, "cuMemHostRegister_v2"))(host, 2 * MIB,
                                                                                      1) == 0);
    /* The program's context is that of another GPU, and stays current. */
    CHECK(where_regions_run() == 0);
    CHECK(((int (*)(void **))dlsym(library, "cuCtxGetCurrent"))(&current) == 0 &&
          current == context);
#else
    void *address;
    CHECK(((int (*)(void *, size_t, void *, int, void **))dlsym(library, "hsa_amd_memory_lock"))(
              host, 2 * MIB, NULL, 0, &address) == 0);
#endif
    CHECK(go_and_return(host + 8, 2 * MIB - 8) == 2);
    return go_and_return(host + 8, 2 * MIB);
}

/* With SVM the rest of the range is mapped too, since nothing tells where the lock ends. */
CASE(nor_is_what_the_program_has_pinned_itself)
{
    long copies = use_what_the_program_has_pinned();
    CHECK(BY_VENDOR(copies > 2, copies == 2));
}

CASE(the_same_holds_without_svm, .variable = "STAND_IN_LACKS=svm")
{
    CHECK(use_what_the_program_has_pinned() > 2);
}

CASE(peers_copy_directly)
{
    char *from = omp_target_alloc(4 * MIB, 0), *to = omp_target_alloc(4 * MIB, 3);
    CHECK(omp_target_memcpy(to, from, 4 * MIB, 0, 0, 3, 0) == 0);
    CHECK(driver()->calls(COPY_CALL) == 1 && pinned_bytes() == 0);
}

/* ---- Launches ---- */

CASE(a_generic_kernel_gets_a_warp_for_its_main_thread)
{
    int limit = 64, threads = 0;
#pragma omp target teams num_teams(2) thread_limit(limit) map(threads)
    for (volatile int once = 0; once < 1; once++) {
#pragma omp parallel
#pragma omp atomic
        threads++;
    }
    struct stand_in_launch launch = driver()->latest_launch();
    CHECK(threads == 2 * 64 && launch.teams[0] == 2 && launch.threads[0] == 64 + WARP);
}

CASE(dynamic_shared_memory_is_passed_on_up_to_the_limit)
{
    int size = 60 * KIB;
#pragma omp target ompx_dyn_cgroup_mem(size)
    first[0] = 0;
    CHECK(driver()->latest_launch().dynamic_shared_bytes == 60 * KIB);
}

int depth_of(int levels)
{
    return levels > 0 ? depth_of(levels - 1) / 2 + depth_of(levels - 2) + 1 : 0;
}

/* CUDA's own 1 KiB would not hold the frames of the runtime and a region without optimisation. */
CASE(a_kernel_that_may_recurse_has_room_by_default)
{
    int depth = 3;
#pragma omp target map(depth)
    depth = depth_of(depth);
    CHECK(depth == depth_of(3) && driver()->latest_launch().stack_bytes >= 4 * KIB);
}

CASE(the_stack_size_is_passed_on, .variable = "LIBOMPTARGET_STACK_SIZE=40k")
{
    int depth = 3;
#pragma omp target map(depth)
    depth = depth_of(depth);
    size_t bytes = driver()->latest_launch().stack_bytes;
    CHECK(depth == depth_of(3) && bytes >= 40 * KIB && bytes < 44 * KIB);
}
