/* The ranges of host memory that are registered with the drivers of the GPUs in use. While there is
 * none, and in a forked child, these functions do nothing and take no lock. */
#ifndef OA_MACHINE_REGISTRATION_H
#define OA_MACHINE_REGISTRATION_H

#include "machine/gpu.h"

bool oa_registration_is_wanted(void);

/* May be repeated, for a driver that came later or a range that has grown. A failure costs only
 * speed, and is told once. */
void oa_register(void *base, size_t size);

/* Must come before the pages are given back. BASE need not be registered. */
void oa_unregister(void *base);

/* What DRIVER's copies take for a range that lies inside a registered one, or NULL. */
void *oa_registered_address(enum oa_gpu_driver driver, const void *base, size_t size);

#endif
