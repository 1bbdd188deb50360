/* The spaces that depend on OpenMP's devices. The cases name the devices as libomptarget does, so
 * that they need no offload image: device 0 is the second GPU, 1 the first, and 2 a host device. */
#include "abi/private.h"
#include "gpu/rig/rig.h"
#include "support/openmp.h"

enum { HOST_DEVICE = 2, HOST = 3 };

/* Not every omp.h has these. */
#define TARGET_HOST ((handle)100)
#define TARGET_SHARED ((handle)101)
#define TARGET_DEVICE ((handle)102)
#define GNU_MANAGED ((handle)201)

static void name_devices(void)
{
    for (int number = 0; number < HOST_DEVICE; number++) {
        const struct oa_gpu *gpu;
        CHECK(oa_private_gpu_open(rig->driver, 1 - number, &gpu, &(struct oa_complaint){0}) ==
              OA_OK);
        oa_private_set_device(number, gpu);
    }
    oa_private_set_device(HOST_DEVICE, NULL);
}

static bool gives(handle allocator, enum stand_in_memory kind, int gpu)
{
    void *block = opaque_pointer(omp_calloc(1, 100, allocator));
    bool holds = block && stand_in()->kind_at(block) == kind &&
                 (kind != STAND_IN_DEVICE || stand_in()->device_at(block) == gpu);
    omp_free(block, omp_null_allocator);
    return holds;
}

CASE(without_a_device_only_the_managed_allocator_has_a_gpu)
{
    CHECK(gives(TARGET_HOST, STAND_IN_PAGEABLE, 0) && gives(TARGET_SHARED, STAND_IN_PAGEABLE, 0));
    CHECK(gives(TARGET_DEVICE, STAND_IN_PAGEABLE, 0) && gives(GNU_MANAGED, STAND_IN_MANAGED, 0));
}

CASE(the_handles_follow_the_default_device)
{
    name_devices();
    for (int device = 0; device <= HOST; device++) {
        bool is_gpu = device < HOST_DEVICE;
        omp_set_default_device(device);
        CHECK(gives(TARGET_HOST, is_gpu ? STAND_IN_PINNED : STAND_IN_PAGEABLE, 0));
        CHECK(gives(TARGET_SHARED, is_gpu ? STAND_IN_MANAGED : STAND_IN_PAGEABLE, 0));
        CHECK(gives(TARGET_DEVICE, is_gpu ? STAND_IN_DEVICE : STAND_IN_PAGEABLE, 1 - device));
        CHECK(gives(GNU_MANAGED, STAND_IN_MANAGED, 0));
    }
}

CASE(each_device_has_a_pool_of_its_own)
{
    name_devices();
    handle pool = until_exit(MAKE_IN((omp_memspace_handle_t)102, POOL_SIZE(100)));
    for (int device = 0; device < HOST; device++) {
        omp_set_default_device(device);
        CHECK(has_room_for_exactly(pool, 100) && omp_alloc(100, pool));
    }
}

#ifdef __clang__

CASE(the_routines_of_openmp_6_give_what_all_the_devices_reach)
{
    const omp_memspace_handle_t usual = omp_default_mem_space;
    const int gpus[] = {0, 1}, mixed[] = {1, HOST_DEVICE};
    name_devices();
    CHECK(omp_get_device_memspace(0, usual) == gpu_space(1, OA_GPU_DEVICE));
    CHECK(gives(omp_get_device_allocator(0, usual), STAND_IN_DEVICE, 1));
    CHECK(gives(omp_get_device_allocator(1, omp_high_bw_mem_space), STAND_IN_DEVICE, 0));
    CHECK(gives(omp_get_devices_allocator(1, gpus, usual), STAND_IN_DEVICE, 1));
    CHECK(gives(omp_get_device_allocator(HOST_DEVICE, usual), STAND_IN_PAGEABLE, 0));
    CHECK(gives(omp_get_device_allocator(0, llvm_omp_target_host_mem_space), STAND_IN_PINNED, 0));
    CHECK(gives(omp_get_devices_allocator(2, gpus, usual), STAND_IN_MANAGED, 0));
    CHECK(gives(omp_get_devices_allocator(2, mixed, usual), STAND_IN_MANAGED, 0));
    CHECK(gives(omp_get_device_and_host_allocator(1, usual), STAND_IN_MANAGED, 0));
    CHECK(gives(omp_get_devices_and_host_allocator(2, gpus, usual), STAND_IN_MANAGED, 0));
    CHECK(gives(omp_get_devices_all_allocator(usual), STAND_IN_MANAGED, 0));
    CHECK(omp_get_device_allocator(0, usual) == omp_get_device_allocator(0, usual));
    CHECK(omp_get_device_allocator(HOST + 1, usual) == omp_null_allocator);
    EXPECT_MESSAGE("device 4");
}

CASE(a_space_of_a_device_takes_traits_and_is_one_resource)
{
    name_devices();
    omp_memspace_handle_t space = omp_get_device_memspace(1, omp_default_mem_space);
    handle pool = until_exit(MAKE_IN(space, POOL_SIZE(MIB), ALIGNMENT(64 * KIB)));
    CHECK(gives(pool, STAND_IN_DEVICE, 0) && has_room_for_exactly(pool, MIB));
    CHECK(aligns_to(pool, 100, 64 * KIB));
    CHECK(omp_get_memspace_num_resources(space) == 1);
    CHECK(omp_get_submemspace(space, 1, (int[]){0}) == space);
    CHECK(omp_get_submemspace(space, 1, (int[]){1}) == omp_null_mem_space);
    EXPECT_MESSAGE("no resource 1");
}

#endif
