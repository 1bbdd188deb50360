/* Target IDs, such as "gfx90a:sramecc+:xnack-": a processor, and the features that are fixed. */
#ifndef OA_OFFLOAD_DEVICE_HSA_TARGET_H
#define OA_OFFLOAD_DEVICE_HSA_TARGET_H

#include "base/text.h"

#define OA_HSA_TRIPLE "amdgcn-amd-amdhsa--"

/* 4 or more, or zero if the image is no code object for the HSA runtime. */
int oa_hsa_image_version(const void *bytes, size_t size);

/* Empty if the image names none. */
struct oa_text oa_hsa_image_target(const void *bytes, size_t size);

/* Zero if an image for IMAGE cannot run on DEVICE. Otherwise more, the more it has fixed. */
int oa_hsa_target_fit(struct oa_text image, struct oa_text device);

#endif
