/* The omp_target_ routines, and allocators in and around regions. */
#include <ompalloc.h>
#include <unistd.h>

#include <dlfcn.h>

#include "device.h"
#include "support/tasks.h"

CASE(copies_go_between_all_devices)
{
    char text[] = "abcdef", back[8] = "", *first = omp_target_alloc(8, 0);
    char *second = omp_target_alloc(8, LAST_DEVICE), *on_host = omp_target_alloc(8, HOST);
    CHECK(oa_owner(first) && oa_owner(second));
    CHECK((oa_owner(first) == oa_owner(second)) == (LAST_DEVICE == 0));
    CHECK(omp_target_memset(first, '-', 8, 0) == first);
    CHECK(omp_target_memcpy(first, text, 3, 2, 1, 0, HOST) == 0);
    CHECK(omp_target_memcpy(second, first, 7, 0, 1, LAST_DEVICE, 0) == 0);
    CHECK(omp_target_memcpy(on_host, second, 7, 0, 0, -1, LAST_DEVICE) == 0);
    CHECK(omp_target_memcpy(back, on_host, 6, 0, 0, HOST, HOST) == 0);
    CHECK(strcmp(back, "-bcd--") == 0);
    omp_target_free(first, 0);
    omp_target_free(NULL, 0);
    CHECK(!oa_owner(first) && !omp_target_alloc(0, 0));
}

CASE(a_box_is_copied_between_shapes)
{
    static short source[4][5][6], back[3][4][6];
    const size_t source_shape[] = {4, 5, 6}, shape[] = {3, 4, 6}, origin[] = {0, 0, 0};
    short *device = omp_target_alloc(sizeof back, 0);
    for (int i = 0; i < 4 * 5 * 6; i++)
        source[i / 30][i / 6 % 5][i % 6] = (short)(i + 1);
    /* The second box has whole rows. */
    for (size_t width = 2; width <= 6; width += 4) {
        const size_t volume[] = {2, 3, width}, from[] = {2, 1, 6 - width}, to[] = {1, 0, 0};
        omp_target_memset(device, 0, sizeof back, 0);
        CHECK(omp_target_memcpy_rect(device, source, 2, 3, volume, to, from, shape, source_shape, 0,
                                     HOST) == 0);
        CHECK(omp_target_memcpy_rect(back, device, 2, 3, shape, origin, origin, shape, shape, HOST,
                                     0) == 0);
        for (size_t i = 0, x, y, z; x = i / 24, y = i / 6 % 4, z = i % 6, x < 3; i++)
            CHECK(back[x][y][z] ==
                  (x >= 1 && y < 3 && z < width ? source[x + 1][y + 1][z + from[2]] : 0));
    }
    CHECK(omp_target_memcpy_rect(NULL, NULL, 0, 0, NULL, NULL, NULL, NULL, NULL, 0, HOST) == 15);
    CHECK(omp_target_memcpy_rect(device, source, 2, 3, source_shape, origin, origin, shape,
                                 source_shape, 0, HOST) != 0);
    EXPECT_MESSAGE("dimension 1, 5 elements from 0 on do not fit in 4");
}

CASE(asynchronous_routines_follow_their_dependences)
{
    char source[4] = "", back[4] = "", *device = omp_target_alloc(4, 0);
    size_t two = 2, zero = 0, one = 1, four = 4;
    omp_depend_t objects[2];
#pragma omp depobj(objects[0]) depend(inout : back)
#pragma omp depobj(objects[1]) depend(in : source)
#pragma omp parallel num_threads(2)
    {
#pragma omp single nowait
        {
#pragma omp task depend(out : source) shared(source)
            {
                usleep(30000);
                memcpy(source, "abc", 4);
            }
            CHECK(omp_target_memcpy_async(device, source, 4, 0, 0, 0, HOST, 2, objects) == 0);
            CHECK(omp_target_memset_async(device, 'x', 2, 0, 1, objects) == device);
            CHECK(omp_target_memcpy_rect_async(back, device, 1, 1, &two, &zero, &one, &four, &four,
                                               HOST, 0, 1, objects) == 0);
            two = 0;
        }
        wait_until_tasks_are_made();
    }
    CHECK(strcmp(back, "xc") == 0);
}

CASE(an_associated_buffer_is_used_without_copies)
{
    int array[4] = {0}, *buffer = omp_target_alloc(2 * sizeof array, 0);
    omp_target_memset(buffer, 0, 2 * sizeof array, 0);
    for (int round = 1; round <= 3; round++) {
        for (int again = 0; again < 2; again++)
            CHECK(omp_target_associate_ptr(array, buffer, sizeof array, sizeof array, 0) == 0);
#pragma omp target map(array)
        array[1]++;
#pragma omp target exit data map(delete : array)
        CHECK(array[1] == 0 && copy_of(&array[1]) == &buffer[5]);
        CHECK(omp_target_disassociate_ptr(array, 0) == 0 && !is_present(array));
        CHECK(AT(&buffer[5]) == round && oa_owner(buffer));
    }
}

CASE(wrong_associations_are_refused)
{
    int array[8] = {0}, *buffer = omp_target_alloc(sizeof array, 0);
    CHECK(omp_target_disassociate_ptr(array, 0) != 0);
    EXPECT_MESSAGE("not mapped");
#pragma omp target data map(array[2 : 2])
    {
        CHECK(omp_target_associate_ptr(array, buffer, sizeof array, 0, 0) != 0);
        EXPECT_MESSAGE("overlaps array[2:2]");
        CHECK(omp_target_disassociate_ptr(&array[2], 0) != 0);
        EXPECT_MESSAGE("no association");
    }
    CHECK(omp_target_associate_ptr(array, buffer, sizeof array, 0, 0) == 0);
    CHECK(omp_target_associate_ptr(array, buffer, sizeof array, 4, 0) != 0);
    EXPECT_MESSAGE("already mapped");
#pragma omp target data map(ompx_hold, to : array)
    CHECK(omp_target_disassociate_ptr(array, 0) != 0);
    EXPECT_MESSAGE("ompx_hold");
}

CASE(wrong_arguments_are_named)
{
    char byte = 0;
    CHECK(!omp_target_alloc(8, 99));
    EXPECT_MESSAGE("omp_target_alloc: device 99 does not exist");
    CHECK(!omp_target_is_present(&byte, -7));
    EXPECT_MESSAGE("device -7");
    CHECK(omp_target_memcpy(&byte, NULL, 1, 0, 0, HOST, 0) != 0);
    EXPECT_MESSAGE("source is null");
    CHECK(!omp_target_memset_async(&byte, 0, 1, HOST, 1, NULL));
    EXPECT_MESSAGE("dependences");
    omp_target_free(&byte, 0);
    EXPECT_MESSAGE("cannot free");
}

CASE(queries)
{
    char local = 0, *shared = omp_alloc(100, llvm_omp_target_shared_mem_alloc);
    CHECK(omp_get_mapped_ptr(&local, HOST) == &local && omp_target_is_present(&local, HOST));
    CHECK(!omp_get_mapped_ptr(&local, 0) && !omp_get_mapped_ptr(NULL, 0));
    CHECK(omp_target_is_accessible(&local, 1, HOST) && !omp_target_is_accessible(&local, 1, 0));
    CHECK(omp_target_is_accessible(shared, 100, 0) && !omp_target_is_accessible(shared, MIB, 0));
    for (int device = 0; device <= HOST; device++)
        CHECK(omp_get_device_from_uid(omp_get_uid_from_device(device)) == device);
    CHECK(omp_get_device_from_uid("none") == omp_invalid_device);
}

/* ---- Allocators ---- */

#define SMALL_POOL                                                                                 \
    {                                                                                              \
        {omp_atk_alignment, 512}, {omp_atk_pool_size, 1000},                                       \
        {                                                                                          \
            omp_atk_fallback, omp_atv_null_fb                                                      \
        }                                                                                          \
    }

static bool is_small_pool(omp_allocator_handle_t pool)
{
    void *block = omp_alloc(1000, pool);
    bool holds = block && (uintptr_t)block % 512 == 0 && !omp_alloc(1, pool);
    omp_free(block, pool);
    return holds;
}

CASE(the_target_spaces_serve_regions)
{
    omp_alloctrait_t small_pool[] = SMALL_POOL;
    for (uintptr_t number = 100; number <= 102; number++) {
        int *block = omp_calloc(1, sizeof *block, (omp_allocator_handle_t)number);
        CHECK(oa_owner(block) == number);
#pragma omp target is_device_ptr(block)
        ++*block;
        CHECK(AT(block) == 1);
        CHECK(is_small_pool(omp_init_allocator((omp_memspace_handle_t)number, 3, small_pool)));
    }
}

CASE(handles_work_in_a_region)
{
    omp_alloctrait_t small_pool[] = SMALL_POOL;
    omp_allocator_handle_t from_host = omp_init_allocator(omp_default_mem_space, 3, small_pool);
    bool holds = false;
#pragma omp target map(from : holds) firstprivate(from_host)
    holds = is_small_pool(from_host);
    CHECK(holds);
#ifndef ON_GPU /* where this clause crashes clang 22 */
    const omp_alloctrait_t traits[] = SMALL_POOL;
    omp_allocator_handle_t own = omp_null_allocator;
#pragma omp target map(from : holds) uses_allocators(own(traits))
    holds = is_small_pool(own);
    CHECK(holds);
#endif
}

void __tgt_rtl_init(void), __tgt_rtl_deinit(void), __tgt_init_all_rtls(void);
int __tgt_print_device_info(int64_t device);
void *llvm_omp_target_lock_mem(void *start, size_t size, int device);
void llvm_omp_target_unlock_mem(void *start, int device);

CASE(llvms_extensions_work)
{
    static _Alignas(4096) int locked[1024] = {[1023] = 3};
    __tgt_rtl_init();
    __tgt_init_all_rtls();
    CHECK(llvm_omp_target_lock_mem(locked, sizeof locked, 0));
#pragma omp target map(locked)
    locked[1023]++;
    llvm_omp_target_unlock_mem(locked, 0);
    __tgt_rtl_deinit();
    CHECK(locked[1023] == 4 && where_regions_run() == 0 && __tgt_print_device_info(0));
    EXPECT_MESSAGE("%s", omp_get_uid_from_device(0));
}

CASE(the_device_queries_have_llvms_version_too)
{
    static const char *const names[] = {"omp_get_num_devices", "omp_get_initial_device",
                                        "omp_get_device_num"};
    for (size_t i = 0; i < COUNT(names); i++) {
        int (*query)(void) = (int (*)(void))dlvsym(RTLD_DEFAULT, names[i], "VERS1.0");
        CHECK(query && query() == omp_get_num_devices());
    }
}
