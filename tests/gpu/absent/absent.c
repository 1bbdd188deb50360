/* A driver's real library that finds no GPU. TEST_GPU_ABSENCE is what ompalloc must say of it. */
#include <stdlib.h>

#include "gpu/rig/rig.h"

CASE(there_is_no_gpu_and_a_reason)
{
    const char *reason = getenv("TEST_GPU_ABSENCE");
    oa_space space;
    CHECK(reason && oa_gpu_count(rig->driver) == 0 && strstr(oa_gpu_absence(rig->driver), reason));
    CHECK(oa_gpu_space(rig->driver, 0, OA_GPU_DEVICE, &space) == OA_UNAVAILABLE);
    EXPECT_MESSAGE("%s", reason);
}

CASE(the_program_runs_on_with_host_memory)
{
    CHECK(oa_gpu_count(rig->driver) == 0);
    for (oa_allocator handle = 100; handle <= 102; handle++)
        CHECK(oa_owner(touch(oa_gpu_alloc_async(MIB, handle, NULL), MIB)) == handle);
    CHECK(is_locked(touch(oa_alloc(MIB, oa_pinned_mem_alloc), MIB), MIB));
    CHECK(oa_owner(touch(oa_alloc(MIB, 201), MIB)) == oa_default_mem_alloc);
    EXPECT_MESSAGE("not available; using default memory");
    int status;
    IN_CHILD (status)
        touch(oa_alloc(MIB, 102), MIB);
    CHECK(status == 0);
}
