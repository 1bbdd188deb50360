/* What the host goes on to read of the bytes that are wrong on its side. */
#ifndef OA_OFFLOAD_CHECK_HOST_H
#define OA_OFFLOAD_CHECK_HOST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* At the end of a directive. A rehearsal of up to TIME nanoseconds, with so many single steps,
 * returns from here first and runs the program up to its next directive. With no time or no traps
 * there is none. */
void oa_host_check(bool can_trap, int64_t time, size_t steps);

#endif
