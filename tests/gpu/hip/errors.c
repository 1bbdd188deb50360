/* HIP's last error, which ompalloc shares with the program. */
#include "gpu/rig/hip.h"
#include "gpu/rig/library.h"
#include "gpu/rig/rig.h"

/* Gives HIP's last error after a poll of a stream that is still busy. */
static hipError_t last_error_after_a_poll(bool has_failed_before)
{
    oa_allocator device = on_gpu(OA_GPU_DEVICE);
    void *streams[] = {driver()->create_stream(), driver()->create_stream()};
    void *block = oa_alloc(KIB, device);
    driver()->set_later(streams[0], block, 1, KIB);
    CHECK(oa_gpu_free_async(block, streams[0]) == OA_OK);
    if (has_failed_before) {
        FUNCTION(hip_file(), hip_stand_in_fail)(1);
        CHECK(FUNCTION(hip_file(), hipGetDevice)(&(int){0}) == hipErrorUnknown);
    }
    CHECK(oa_gpu_alloc_async(KIB, device, streams[1]) != block);
    return FUNCTION(hip_file(), hipGetLastError)();
}

CASE(a_poll_keeps_the_programs_own_error_of_hip)
{
    CHECK(last_error_after_a_poll(true) == hipErrorUnknown);
}

CASE(a_poll_leaves_no_error_in_an_old_hip, .variable = "STAND_IN_OLD_HIP=1")
{
    CHECK(last_error_after_a_poll(false) == hipSuccess);
}
