/* A child has no GPUs. A stand-in ends one that calls the driver. */
#include "gpu/rig/rig.h"

CASE(a_child_frees_what_it_inherits_and_the_parent_goes_on)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    oa_allocator managed = ON_GPU(OA_GPU_MANAGED, {OA_TRAIT_FALLBACK, OA_FALLBACK_DEFAULT_MEM});
    void *small = fill_anywhere(oa_alloc(100, device), 100, 1);
    void *large = fill_anywhere(oa_alloc(4 * MIB, device), 4 * MIB, 2);
    void *pinned = fill(oa_alloc(MIB, oa_pinned_mem_alloc), MIB, 3);
    void *stream = driver()->create_stream(), *parked = oa_alloc(MIB, device);
    driver()->set_later(stream, parked, 1, MIB);
    CHECK(oa_gpu_free_async(parked, stream) == OA_OK);
    oa_free(oa_alloc(100, managed));
    int status;
    IN_CHILD (status) {
        CHECK(oa_gpu_count(rig->driver) == 0 && strstr(oa_gpu_absence(rig->driver), "forked"));
        CHECK(refused(oa_alloc(100, device), OA_UNAVAILABLE));
        CHECK(refused(oa_gpu_alloc_async(MIB, device, stream), OA_UNAVAILABLE));
        CHECK(oa_owner(touch(oa_alloc(100, managed), 100)) == oa_default_mem_alloc);
        CHECK(!oa_realloc(small, 200, oa_default_mem_alloc));
        CHECK(oa_gpu_free_async(large, stream) == OA_UNAVAILABLE);
        CHECK(is_locked(touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB), MIB));
        oa_free(large);
        oa_free(pinned);
        oa_trim();
        CHECK(oa_destroy_allocator(device) == OA_OK);
    }
    CHECK(status == 0 && take_messages() == 3);
    CHECK(is_intact_anywhere(small, 100, 1) && is_intact_anywhere(large, 4 * MIB, 2));
    CHECK(is_intact(pinned, MIB, 3) && oa_alloc(8 * MIB, device));
    oa_free(pinned);
    driver()->destroy_stream(stream);
}

CASE(a_child_keeps_out_of_a_driver_that_only_the_program_started)
{
    driver();
    int status;
    IN_CHILD (status)
        touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB);
    CHECK(status == 0);
}

CASE(a_child_that_is_forked_before_the_driver_is_loaded_has_the_gpus)
{
    oa_free(oa_alloc(MIB, oa_pinned_mem_alloc));
    int status;
    IN_CHILD (status)
        CHECK(is_all(oa_calloc(1, MIB, on_gpu(OA_GPU_DEVICE)), MIB, 0));
    CHECK(status == 0);
}
