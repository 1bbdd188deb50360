/* The executables and libraries that have offload code, as they come and go. */
#ifndef OA_OFFLOAD_IMAGE_BINARIES_H
#define OA_OFFLOAD_IMAGE_BINARIES_H

#include "offload/image/targets.h"

void oa_binaries_add(const struct oa_binary *binary);
void oa_binaries_remove(const struct oa_binary *binary);

/* The name of the region whose marker is at this address, or NULL. It lies in the binary. */
const char *oa_binaries_kernel_name(const void *marker);

/* Changes whenever a binary comes or goes. */
extern OA_HIDDEN _Atomic uint64_t oa_binaries_edition;

/* Some binary requires unified_shared_memory. Relaxed: set before that binary's code runs. */
extern OA_HIDDEN atomic_bool oa_shares_memory;

void oa_target_load_images(struct oa_target *target);

/* Loads the images that the device does not have yet. Whatever uses its table calls this first. */
static inline void oa_target_prepare(struct oa_target *target)
{
    /* Acquire, with the release after loading: the images are complete. The other is relaxed, since
     * a binary is registered before its code can run. */
    if (OA_UNLIKELY(atomic_load_explicit(&target->edition, memory_order_acquire) !=
                    atomic_load_explicit(&oa_binaries_edition, memory_order_relaxed)))
        oa_target_load_images(target);
}

/* The kernel of the region whose marker is at this address, or NULL. The target is prepared. */
void *oa_target_kernel(struct oa_target *target, const void *region);

#endif
