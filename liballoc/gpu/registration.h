/* Keeping pinned memory registered with the drivers of the GPUs in use. While there is none, and in
 * a forked child, these functions do nothing and take no lock.
 *
 * A driver wants a copy to lie within one registered range, and a range to be unregistered whole
 * before any of its pages go. The provider's hooks are called for just such ranges. A failure to
 * register costs only speed, and is told once. */
#ifndef OA_GPU_REGISTRATION_H
#define OA_GPU_REGISTRATION_H

#include "gpu/gpu.h"
#include "provider/provider.h"

bool oa_registration_is_wanted(void);

/* Marks a provider of locked pages as such, and has its memory registered from now on. */
void oa_registration_follow(struct oa_provider *provider);

/* Registers what was pinned before a driver came into use. */
void oa_registration_catch_up(void);

/* What DRIVER's copies take for a range that lies inside a registered one, or NULL. */
void *oa_registered_address(enum oa_gpu_driver driver, const void *base, size_t size);

#endif
