/* The routines and traits of OpenMP 6.0, which only LLVM's omp.h declares. The host is the only
 * device. */
#include "support/openmp.h"

#ifdef __clang__

CASE(the_host_has_every_space)
{
    const omp_memspace_handle_t spaces[] = {omp_default_mem_space, omp_high_bw_mem_space};
    const handle allocators[] = {omp_default_mem_alloc, omp_high_bw_mem_alloc};
    const int host = omp_get_initial_device(), both[] = {host, -1};
    for (size_t i = 0; i < COUNT(spaces); i++) {
        CHECK(omp_get_device_memspace(host, spaces[i]) == spaces[i]);
        CHECK(omp_get_devices_memspace(2, both, spaces[i]) == spaces[i]);
        CHECK(omp_get_device_and_host_memspace(host, spaces[i]) == spaces[i]);
        CHECK(omp_get_devices_and_host_memspace(2, both, spaces[i]) == spaces[i]);
        CHECK(omp_get_devices_all_memspace(spaces[i]) == spaces[i]);
        CHECK(omp_get_device_allocator(host, spaces[i]) == allocators[i]);
        CHECK(omp_get_devices_allocator(2, both, spaces[i]) == allocators[i]);
        CHECK(omp_get_device_and_host_allocator(host, spaces[i]) == allocators[i]);
        CHECK(omp_get_devices_and_host_allocator(2, both, spaces[i]) == allocators[i]);
        CHECK(omp_get_devices_all_allocator(spaces[i]) == allocators[i]);
    }
}

CASE(another_device_has_none)
{
    CHECK(omp_get_device_memspace(42, omp_default_mem_space) == omp_null_mem_space);
    EXPECT_MESSAGE("device 42");
    CHECK(omp_get_device_allocator(42, omp_default_mem_space) == omp_null_allocator);
    EXPECT_MESSAGE("device 42");
    CHECK(omp_get_devices_memspace(1, NULL, omp_default_mem_space) == omp_null_mem_space);
    EXPECT_MESSAGE("1 devices");
}

CASE(a_subspace_has_the_resources_that_were_named)
{
    int count = omp_get_memspace_num_resources(omp_default_mem_space);
    omp_memspace_handle_t first = omp_get_submemspace(omp_default_mem_space, 1, (int[]){0});
    CHECK(count >= 1 && first != omp_null_mem_space && omp_get_memspace_num_resources(first) == 1);
    handle allocator = omp_get_devices_all_allocator(first);
    CHECK(allocator != omp_null_allocator && omp_get_devices_all_allocator(first) == allocator);
    CHECK(omp_get_submemspace(first, 0, NULL) == omp_null_mem_space);
    CHECK(omp_get_submemspace(omp_default_mem_space, 1, &count) == omp_null_mem_space);
    EXPECT_MESSAGE("no resource %d", count);
    CHECK(omp_get_submemspace(first, 1, (int[]){-1}) == omp_null_mem_space);
    EXPECT_MESSAGE("no resource -1");
    CHECK(omp_get_memspace_num_resources((omp_memspace_handle_t)77) == 0);
    EXPECT_MESSAGE("77");
}

CASE(the_new_traits_are_taken_and_checked)
{
    handle pool =
        MAKE({omp_atk_pin_device, 0}, {omp_atk_preferred_device, 0},
             {omp_atk_target_access, omp_atv_multiple}, {omp_atk_atomic_scope, omp_atv_all},
             {omp_atk_part_size, 64 * KIB}, ACCESS(memspace), POOL_SIZE(100), OR_NULL);
    CHECK(has_room_for_exactly(pool, 100));
    CHECK(TRY_MAKE({omp_atk_target_access, omp_atv_thread}) == omp_null_allocator);
    EXPECT_MESSAGE("target_access");
    CHECK(TRY_MAKE({omp_atk_part_size, 0}) == omp_null_allocator);
    EXPECT_MESSAGE("part_size");
}

#endif

int omp_get_memspace_num_resources_(const omp_memspace_handle_t *space);
omp_memspace_handle_t omp_get_submemspace_(const omp_memspace_handle_t *space, const int *count,
                                           const int *resources);
void omp_set_default_allocator_(uintptr_t by_value);

CASE(fortran_passes_spaces_by_reference_and_flang_handles_by_value)
{
    const omp_memspace_handle_t space = omp_default_mem_space;
    const int wrong = -1, one = 1, first = 0;
    omp_memspace_handle_t part = omp_get_submemspace_(&space, &one, &first);
    CHECK(omp_get_memspace_num_resources_(&part) == 1);
    CHECK(omp_get_submemspace_(&space, &wrong, &first) == 0);
    EXPECT_MESSAGE("-1 resources");
    omp_set_default_allocator_(omp_low_lat_mem_alloc);
    CHECK(omp_get_default_allocator() == omp_low_lat_mem_alloc);
    omp_set_default_allocator_(omp_null_allocator);
    CHECK(omp_get_default_allocator() == omp_default_mem_alloc);
}
