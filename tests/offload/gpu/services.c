/* What the host provides for the device runtime: the heap, the allocators, and a way out for text.
 */
#include <assert.h>
#include <stdio.h>

#include "ending.h"

static bool heap_has(size_t size)
{
    bool has = false;
#pragma omp target map(from : has)
    {
        char *volatile block = malloc(size);
        has = block != NULL;
        free(block);
    }
    return has;
}

CASE(the_heap_has_a_default_size)
{
    CHECK(heap_has(200 * MIB) && !heap_has(256 * MIB + 1));
}

CASE(our_variable_sizes_the_heap, .variable = "OMPALLOC_DEVICE_HEAP= 8 MiB",
     .launcher = "env LIBOMPTARGET_HEAP_SIZE=33554432")
{
    CHECK(heap_has(6 * MIB) && !heap_has(8 * MIB + 1));
}

CASE(so_does_llvms, .variable = "LIBOMPTARGET_HEAP_SIZE=33554432")
{
    CHECK(heap_has(24 * MIB) && !heap_has(32 * MIB + 1));
}

CASE(there_may_be_no_heap, .variable = "OMPALLOC_DEVICE_HEAP=0")
{
    CHECK(!heap_has(1));
}

static void run_a_region(void)
{
    where_regions_run();
}

CASE(a_heap_that_does_not_fit_names_its_variable, .variable = "OMPALLOC_DEVICE_HEAP=1024G")
{
    CHECK(strstr(last_words_of(run_a_region), "heap, whose size OMPALLOC_DEVICE_HEAP sets"));
}

/* ---- Allocators ---- */

static omp_allocator_handle_t make_pool(size_t size)
{
    omp_alloctrait_t traits[] = {{omp_atk_pool_size, size}, {omp_atk_fallback, omp_atv_null_fb}};
    return omp_init_allocator(omp_default_mem_space, COUNT(traits), traits);
}

/* The block is not freed. */
static bool grants(omp_allocator_handle_t pool, size_t size, int device)
{
    bool has = false;
#pragma omp target map(from : has) firstprivate(pool) device(device)
    has = omp_alloc(size, pool) != NULL;
    return has;
}

CASE(a_pool_keeps_its_count_while_others_come_and_go)
{
    static omp_allocator_handle_t others[2500];
    omp_allocator_handle_t pool = make_pool(1000);
    CHECK(grants(pool, 600, 0));
    for (size_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(others); i++)
            others[i] = make_pool(1 + round + i);
        size_t last = COUNT(others) - 1;
        CHECK(!grants(others[last], 2 + round + last, 0));
        CHECK(grants(others[last], 1 + round + last, 0));
        for (size_t i = 0; i < COUNT(others); i++)
            omp_destroy_allocator(others[i]);
    }
    CHECK(!grants(pool, 401, 0) && grants(pool, 400, 0));
    CHECK(grants(pool, 1000, LAST_DEVICE) == (LAST_DEVICE > 0));
}

/* ---- Text ---- */

#define FORMAT "%d|%5u|%-4x|%+ld|%c|%8.3f|%e|%s|%.2s|%%|%llu\n"
#define ITEMS -1, 2U, 255, 1L << 40, 'c', 3.14159, 1e-300, "text", "cut", ~0ULL

CASE(printf_has_printed_when_its_region_ends)
{
    char wanted[200];
    snprintf(wanted, sizeof wanted, FORMAT, ITEMS);
#pragma omp target
    printf(FORMAT, ITEMS);
    fflush(stdout);
    CHECK(strcmp(take_output(), wanted) == 0);
}

static void fail_an_assertion(void)
{
    int apples = 2;
#pragma omp target
    assert(apples == 3);
}

CASE(a_kernel_that_stops_says_why_and_where)
{
    const char *text = last_words_of(fail_an_assertion);
    CHECK(strstr(text, "apples == 3") && strstr(text, "services.c:") && strstr(text, "device 0: "));
}
