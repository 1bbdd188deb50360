/* What to do when a backend refuses a request for lack of memory.
 *
 * Freed memory that is merely cached or retained is given up, and the request is tried again. But a
 * program may ask for what it cannot have in every round of a loop, and take its fallback each
 * time. Two rules keep that cheap:
 *
 * - Memory that is unlikely to be in the way is given up only once a second, if that did not help.
 * - After a run of refusals, small blocks stop asking for a moment, or until ompalloc frees any
 *   locked or placed memory. Larger blocks always ask. */
#ifndef OA_HEAP_PRESSURE_H
#define OA_HEAP_PRESSURE_H

#include "heap/backend.h"

/* Which memory to give up for the sake of one request. */
struct oa_relief {
    const struct oa_backend *refused;
    oa_status cause;
    bool unlikely_too;
};

static inline bool oa_is_lack_of_memory(oa_status status)
{
    return status == OA_OUT_OF_MEMORY || status == OA_LOCK_LIMIT || status == OA_SPACE_FULL;
}

bool oa_relief_covers(const struct oa_relief *relief, const struct oa_provider *provider);

/* BACKEND has answered STATUS to a request for SIZE bytes. Gives up what may be in the way, and
 * returns whether to try again. EMPTY_CACHES puts back the cached blocks that its argument covers.
 * The caller holds no lock. */
bool oa_pressure_relieve(struct oa_backend *backend, oa_status status, size_t size,
                         void (*empty_caches)(const struct oa_relief *relief));

/* The second try has failed too, for a slab or for a large block. */
void oa_pressure_note_refusal(struct oa_backend *backend, oa_status status, size_t size,
                              enum oa_use use);

/* OA_OK, or the refusal that a request for a slab gets without asking the provider. */
oa_status oa_pressure_standing_refusal(struct oa_backend *backend);

void oa_pressure_note_release(const struct oa_backend *backend);

#endif
