/* The stand-in under a case. Its names for one job differ by vendor. */
#ifndef TESTS_OFFLOAD_STAND_IN_DRIVER_H
#define TESTS_OFFLOAD_STAND_IN_DRIVER_H

#include "offload/device.h"
#include "stand_in/stand_in.h"

#ifdef ON_CUDA
#define BY_VENDOR(cuda, hsa) (cuda)
#else
#define BY_VENDOR(cuda, hsa) (hsa)
#endif

#define COPY_CALL BY_VENDOR("cuMemcpy*", "hsa_amd_memory_async_copy")
#define WAIT_CALL BY_VENDOR("cu*Synchronize", "hsa_signal_wait_*")
#define WARP BY_VENDOR(32U, 64U)

/* A general error, and how ompalloc quotes the driver's words for it. */
#define SOME_ERROR BY_VENDOR(999, 0x1000)
#define ITS_WORDS BY_VENDOR("(CUDA_ERROR_UNKNOWN, 999)", "(0x1000): HSA_STATUS_ERROR: ")

static inline const struct stand_in *driver(void)
{
    const struct stand_in *control = stand_in_open(BY_VENDOR("cuda", "hsa"));
    CHECK(control);
    return control;
}

/* How often ACTION calls the driver's functions whose names match. */
static inline long calls_by(void (*action)(void), const char *pattern)
{
    long before = driver()->calls(pattern);
    action();
    return driver()->calls(pattern) - before;
}

#endif
