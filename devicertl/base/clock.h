#ifndef OA_DEVICERTL_BASE_CLOCK_H
#define OA_DEVICERTL_BASE_CLOCK_H

#include "arch/arch.h"

/* Ticks since a kernel on this device first asked. An H100's own clock counts nanoseconds since
 * 1970, and a double would round those to steps of 238. */
uint64_t oa_clock_elapsed(void);

#endif
