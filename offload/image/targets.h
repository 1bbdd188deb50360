/* The devices that the program can use, each with its mapping table. A back end's devices appear
 * when the first image for it is registered, and then stay. The host's number is their count. */
#ifndef OA_OFFLOAD_IMAGE_TARGETS_H
#define OA_OFFLOAD_IMAGE_TARGETS_H

#include <stdatomic.h>

#include "offload/base/settings.h"
#include "offload/device/device.h"
#include "offload/table/index.h"
#include "offload/table/table.h"

enum { OA_MAX_TARGETS = OA_MAX_HOST_DEVICES };

struct oa_target {
    struct oa_device device;
    struct oa_table *table;

    /* The furthest that any mapping has ever begun from its base. Relaxed: it only grows, and a
     * program that uses a mapping has synchronised with its making. */
    atomic_size_t reach;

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

/* Opens the back end that can run this image, if that is not yet done. False if there is none.
 * Callers take turns. */
bool oa_targets_open_for(const void *bytes, size_t size);

#endif
