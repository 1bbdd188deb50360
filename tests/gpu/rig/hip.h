/* HIP's real header, and what its stand-in adds. */
#ifndef TESTS_GPU_HIP_H
#define TESTS_GPU_HIP_H

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>

/* Only the stand-in has these. The NTH call from now fails, or none if that is zero. The result is
 * how many calls the earlier plan still had to go, which is at most zero if it has struck. */
long hip_stand_in_fail(long nth);
long hip_stand_in_events(void);

/* The soname of the HIP that is installed. */
const char *hip_file(void);

#endif
