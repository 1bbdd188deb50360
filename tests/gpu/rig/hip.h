/* What the tests need of HIP beyond what ompalloc does. */
#ifndef TESTS_GPU_HIP_H
#define TESTS_GPU_HIP_H

#include <stddef.h>

#include "../../../liballoc/gpu/hip_calls.h"

enum { HIP_STREAM_NON_BLOCKING = 1 };

int hipStreamCreateWithFlags(void **stream, unsigned flags);
int hipStreamDestroy(void *stream);
int hipStreamAddCallback(void *stream, void (*callback)(void *stream, int status, void *argument),
                         void *argument, unsigned flags);
int hipMemsetAsync(void *to, int byte, size_t size, void *stream);

/* Only the stand-in has these. The NTH call from now fails, or none if that is zero. The result is
 * how many calls the earlier plan still had to go, which is at most zero if it has struck. */
long hip_stand_in_fail(long nth);
long hip_stand_in_events(void);

/* The soname of the HIP that is installed. */
const char *hip_file(void);

#endif
