/* Digests that tell whether memory has changed. They resist chance, not an adversary. None is zero.
 */
#ifndef OA_OFFLOAD_OBSERVE_DIGEST_H
#define OA_OFFLOAD_OBSERVE_DIGEST_H

#include "offload/device/device.h"

uint64_t oa_digest(const void *bytes, size_t size);

/* Of 1 KiB at the most, spread over the whole, which has at least that much. */
uint64_t oa_digest_of_samples(const void *bytes, size_t size);

/* The same as oa_digest gives, or zero if the memory cannot be read. */
uint64_t oa_digest_on_device(const struct oa_device *device, uintptr_t address, size_t size);

#endif
