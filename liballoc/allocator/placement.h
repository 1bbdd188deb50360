/* A placement leads from an allocator's space and traits to the backend that serves the calling
 * thread. Allocators that are placed alike share one, which lasts as long as the process. An
 * allocator over a file or a buffer has its own.
 *
 * The fallback trait says whether a miss is acceptable. With default_mem_fb and no pinning the
 * space is a preference (provider/preference.h), and otherwise a demand (provider/demand.h). */
#ifndef OA_ALLOCATOR_PLACEMENT_H
#define OA_ALLOCATOR_PLACEMENT_H

#include <ompalloc/descriptor.h>

#include "heap/backend.h"
#include "provider/host.h"

struct oa_placement;

/* The first two may load hwloc or a GPU's driver, so the caller holds no lock. */

/* NULL without memory. */
struct oa_placement *oa_placement_for(const struct oa_descriptor *descriptor);

/* The backend for the calling thread. *CPU is where that holds, or OA_ANY_CPU. *DEVICE is zero
 * unless the answer depends on the default device, and then tells one from another. */
oa_status oa_placement_backend(struct oa_placement *placement, struct oa_backend **backend,
                               int *cpu, int *device);

/* How host pages are placed for the calling thread; for moving a block that exists. */
oa_status oa_placement_policy(const struct oa_placement *placement, struct oa_page_policy *policy);

/* Takes over a provider that is open, as oa_backend_create does. */
struct oa_placement *oa_placement_create(const struct oa_host_provider *provider, bool shared);

/* Does nothing unless the placement is its allocator's own. That allocator's heaps must be gone. */
void oa_placement_release(struct oa_placement *placement);

void oa_placements_each_lock(oa_lock_action *action);

#endif
