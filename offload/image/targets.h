/* The devices that the program can use, each with its mapping table. A device appears when the
 * first image that it can run is registered, and then stays. The host's number is their count. */
#ifndef OA_OFFLOAD_IMAGE_TARGETS_H
#define OA_OFFLOAD_IMAGE_TARGETS_H

#include <stdatomic.h>

#include "offload/base/index.h"
#include "offload/base/settings.h"
#include "offload/device/device.h"
#include "offload/table/table.h"

enum { OA_MAX_TARGETS = OA_MAX_DEVICES };

struct oa_target {
    struct oa_device device;
    struct oa_table *table;

    /* The furthest that any mapping has ever begun from its base. Relaxed: it only grows, and a
     * program that uses a mapping has synchronised with its making. */
    atomic_size_t reach;

    /* For region.c, on a GPU. Relaxed: it only chooses between two ways that are both right. */
    atomic_uint running_regions;

    /* binaries.c guards these: the edition whose images are loaded, and the kernels by marker. */
    _Atomic uint64_t edition;
    struct oa_index kernels;
};

extern OA_HIDDEN struct oa_target oa_targets[OA_MAX_TARGETS];
extern OA_HIDDEN atomic_int oa_open_targets;

static inline int oa_target_count(void)
{
    /* Acquire, with the release that adds one: the targets below the count are complete. */
    return atomic_load_explicit(&oa_open_targets, memory_order_acquire);
}

static inline void *oa_target_find_kernel(const struct oa_target *target, uintptr_t marker)
{
    struct oa_range found;
    void *kernel = oa_index_next(&target->kernels, marker, &found);
    return kernel && found.begin == marker ? kernel : NULL;
}

/* Loads the drivers that the binary has images for, so the caller holds no lock. */
void oa_targets_look_for(const struct oa_binary *binary);

/* Opens the devices that can run one of the binary's images, and says why if there is none, where
 * a user would want to know. FILE is the binary's name. Each of those devices gets the image that
 * suits it best, at its number in IMAGES. Callers take turns. */
bool oa_targets_open_for(const struct oa_binary *binary, const char *file,
                         const struct oa_embedded_image *images[OA_MAX_TARGETS]);

bool oa_binary_shares_memory(const struct oa_binary *binary);

#endif
