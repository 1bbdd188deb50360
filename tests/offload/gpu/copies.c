/* Copies, which on a GPU are queued, staged and cut into pieces. */
#include "ending.h"
#include "pattern.h"

/* Both ends are odd, and the bytes beside them must stay. */
static void go_and_return(char *host, size_t size)
{
    char *device = omp_target_alloc(size + 3, 0);
    CHECK(omp_target_memcpy(device, write_pattern(host + 1, size, size), size, 3, 0, 0, HOST) == 0);
    memset(host, 0, size + 2);
    CHECK(omp_target_memcpy(host, device, size, 1, 3, HOST, 0) == 0);
    CHECK(has_pattern(host + 1, size, size) && host[0] == 0 && host[size + 1] == 0);
    omp_target_free(device, 0);
}

CASE(every_size_arrives_whole)
{
    static const size_t sizes[] = {1, 64 * KIB, 64 * KIB + 1, MIB - 1, 4 * MIB + 1, 13 * MIB, 7};
    char *host = malloc(14 * MIB);
    for (size_t i = 0; i < COUNT(sizes); i++)
        go_and_return(host, sizes[i]);
    free(host);
}

CASE(pinned_and_managed_memory_is_copied_too)
{
    omp_allocator_handle_t allocators[] = {
        omp_init_allocator(omp_default_mem_space, 1,
                           (omp_alloctrait_t[]){{omp_atk_pinned, omp_atv_true}}),
        llvm_omp_target_host_mem_alloc, llvm_omp_target_shared_mem_alloc};
    for (size_t i = 0; i < COUNT(allocators); i++) {
        char *host = omp_alloc(MIB, allocators[i]);
        go_and_return(host, 5);
        go_and_return(host, MIB - 2);
        omp_free(host, allocators[i]);
    }
}

CASE(a_directive_may_have_thousands_of_copies)
{
    enum { ROWS = 1500, COLUMNS = 1000 };
    static int grid[ROWS][COLUMNS];
#pragma omp target enter data map(to : grid)
    write_pattern(grid, sizeof grid, 0);
#pragma omp target update to(grid[0 : ROWS][1 : COLUMNS - 1])
    memset(grid, 0, sizeof grid);
#pragma omp target update from(grid[0 : ROWS][0 : COLUMNS - 1])
    for (size_t row = 0; row < ROWS; row++) {
        CHECK(grid[row][0] == 0 && grid[row][COLUMNS - 1] == 0);
        CHECK(has_pattern(&grid[row][1], (COLUMNS - 2) * sizeof(int),
                          (row * COLUMNS + 1) * sizeof(int)));
    }
}

CASE(a_fill_keeps_to_its_bytes)
{
    enum { SIZE = 200000 };
    static char back[SIZE], wanted[SIZE];
    char *device = omp_target_alloc(SIZE, 0);
    CHECK(omp_target_memset(device, 0, SIZE, 0));
    for (size_t first = 0, size = SIZE - 1; first < 8; first++, size -= first < 5 ? 2 : SIZE / 4) {
        CHECK(omp_target_memset(device + first, (int)(0x180 + first), size, 0));
        memset(wanted + first, (int)(0x80 + first), size);
        CHECK(memcmp(fetch(back, device, SIZE), wanted, SIZE) == 0);
    }
}

static void pass_along(size_t size)
{
    char *host = write_pattern(malloc(size), size, 1), *from = host;
    int source = HOST;
    /* The last step stays on its device. */
    for (int step = 0; step <= LAST_DEVICE + 1; step++) {
        int device = step <= LAST_DEVICE ? step : LAST_DEVICE;
        char *to = omp_target_alloc(size, device);
        CHECK(omp_target_memcpy(to, from, size, 0, 0, device, source) == 0);
        from = to, source = device;
    }
    CHECK(omp_target_memcpy(memset(host, 0, size), from, size, 0, 0, HOST, source) == 0);
    CHECK(has_pattern(host, size, 1));
    free(host);
}

CASE(data_passes_from_gpu_to_gpu)
{
    pass_along(MIB + 1);
}

CASE(and_through_the_host_where_it_must, .variable = "STAND_IN_LACKS=peer",
     .launcher = "env STAND_IN_DEVICES=2")
{
    pass_along(16 * MIB + 1);
}

static void copy_own_bytes(int self)
{
    size_t size = 1 + (size_t)self * 30 * KIB;
    char *own = malloc(size);
    omp_set_default_device(self % 2 * LAST_DEVICE);
    for (size_t round = 0; round < 40; round++) {
        write_pattern(own, size, round + self);
#pragma omp target enter data map(to : own[0 : size])
        memset(own, 0, size);
#pragma omp target exit data map(from : own[0 : size])
        CHECK(has_pattern(own, size, round + self));
    }
    free(own);
}

CASE(threads_start_a_gpu_and_copy_together)
{
    run_threads(8, copy_own_bytes);
}

static void map_too_much(void)
{
    char *huge = (char *)((uintptr_t)1 << 44);
#pragma omp target enter data map(alloc : huge[0 : 4096 * GIB])
}

CASE(lack_of_memory_fails_a_routine_and_ends_a_directive)
{
    CHECK(!omp_target_alloc(4096 * GIB, 0) && omp_target_alloc(MIB, 0));
    CHECK(strstr(last_words_of(map_too_much), "device 0: cannot map huge[0:"));
}

CASE(a_forked_child_is_told_that_it_has_no_gpu)
{
    int value = 1, result, *device = omp_target_alloc(sizeof value, 0);
    CHECK(where_regions_run() == 0);
    IN_CHILD (result)
        CHECK(omp_target_memcpy(device, &value, sizeof value, 0, 0, 0, HOST) != 0);
    CHECK(result == 0);
    EXPECT_MESSAGE("forked child cannot use a GPU");
    IN_CHILD (result)
        where_regions_run();
    CHECK(was_aborted(result) && strstr(take_output(), "forked child cannot use a GPU"));
    CHECK(where_regions_run() == 0);
}
