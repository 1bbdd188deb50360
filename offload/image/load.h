/* One image on one device: loading it, and making its symbols known. */
#ifndef OA_OFFLOAD_IMAGE_LOAD_H
#define OA_OFFLOAD_IMAGE_LOAD_H

#include "offload/image/targets.h"

struct oa_load;

/* Copies all that oa_load_run needs, so that the binary may be closed meanwhile. */
struct oa_load *oa_load_prepare(struct oa_target *target, const struct oa_binary *binary,
                                const struct oa_embedded_image *image, bool shares_memory);

/* Enters the dynamic loader, so the caller holds no lock. Ends the program if it fails. */
void oa_load_run(struct oa_load *load, const char *file);

/* These two change the target's kernels and table, under the lock that guards the kernels. */
void oa_load_publish(const struct oa_load *load);
void oa_load_withdraw(const struct oa_load *load);

/* Runs the image's destructors, if unloading is not what does that. */
void oa_load_stop(struct oa_load *load);

/* Stops and unloads the image, and so enters the dynamic loader too. */
void oa_load_discard(struct oa_load *load);

#endif
