/* The program's own work on the CUDA stream of an interop object. */
#ifdef ON_CUDA
#include <cuda.h>
#endif
#include <unistd.h>

#include "gpu/rig/library.h"
#include "offload/device.h"

#ifdef ON_CUDA
static void pause_stream(void *unused)
{
    (void)unused;
    usleep(50000);
}

CASE(use_waits_for_the_programs_own_work)
{
    static int value;
    omp_interop_t object = omp_interop_none;
#pragma omp target enter data map(to : value)
#pragma omp interop init(targetsync : object)
    CUstream stream = omp_get_interop_ptr(object, omp_ipr_targetsync, NULL);
    CUDA(cuCtxSetCurrent, omp_get_interop_ptr(object, omp_ipr_device_context, NULL));
    CUDA(cuLaunchHostFunc, stream, pause_stream, NULL);
    CUDA(cuMemsetD32Async, (uintptr_t)copy_of(&value), 7, 1, stream);
#pragma omp interop use(object)
    CHECK(ON_DEVICE(value) == 7);
#pragma omp interop destroy(object)
}
#endif
