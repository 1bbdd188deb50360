/* An entry of the mapping table, and the ways to get hold of one.
 *
 * Each entry has a lock of its own, which is held while its data is copied; the table's is not. An
 * entry enters the table already locked and leaves it still locked, so nobody else can use one
 * whose first copy is unfinished or whose deletion has begun.
 *
 * Entries are locked in ascending order of address, and before any table accessor. Within an
 * accessor an entry's lock is only tried: a thread that fails lets go of the table, waits, and
 * looks again. */
#ifndef OA_OFFLOAD_TABLE_MAPPING_H
#define OA_OFFLOAD_TABLE_MAPPING_H

#include <stdatomic.h>

#include "offload/base/report.h"
#include "offload/table/attachments.h"
#include "offload/table/table.h"

enum oa_mapping_kind {
    OA_MAPPED,    /* by a map clause; only these own their device memory */
    OA_DECLARED,  /* `declare target` */
    OA_ASSOCIATED /* omp_target_associate_ptr */
};

enum oa_mapping_state {
    OA_UNLOCKED,
    OA_LOCKED,
    OA_IN_TRANSIT /* locked, and arriving or leaving */
};

enum oa_count { OA_DYNAMIC_COUNT, OA_HOLD_COUNT, OA_COUNTS };

/* A count that gets here stays here. */
#define OA_FOREVER UINT32_MAX

struct oa_mapping {
    /* Constant once the entry has arrived. */
    struct oa_range host;
    uintptr_t base; /* of the array or struct that the range is part of */
    uintptr_t device;
    uint16_t padding; /* from the start of the device's block to `device` */
    uint8_t kind;

    _Atomic uint8_t state;

    /* Changed under the entry's lock. The counts are relaxed atomics only so that a dump can read
     * them. Both are zero exactly when the entry has left the table. */
    uint32_t holders; /* running regions; the entry and its device memory outlive them */
    _Atomic uint32_t counts[OA_COUNTS];
    struct oa_attachments *attachments;

    /* Relaxed: it points to constant text, and is only ever cleared. */
    _Atomic(const char *) name;
};

_Static_assert(sizeof(struct oa_mapping) == OA_CACHE_LINE, "an entry is one cache line");

enum oa_outcome {
    OA_ABSENT,
    OA_FOUND,    /* the range lies within the mapping, which is now locked */
    OA_CREATED,  /* the mapping is in transit, and has neither counts nor device memory yet */
    OA_COLLIDES, /* the range overlaps a mapping without lying within it */
    OA_NO_ROOM
};

struct oa_claim {
    struct oa_range range;
    enum oa_outcome outcome;
    struct oa_mapping *mapping; /* if found or created */
    size_t crowd;               /* if created: see oa_table_crowd */
    struct oa_range other;      /* if it collides */
    struct oa_words other_shown;
};

/* Looks for claim->range, which is not empty, and fills in the rest. */
void oa_mapping_claim(struct oa_table *table, struct oa_claim *claim, bool create);

/* For a holder. */
void oa_mapping_lock(struct oa_mapping *mapping);

/* Frees a mapping that has left the table and has no holders. */
void oa_mapping_unlock(struct oa_mapping *mapping);

/* The mapping is locked, and lookups now wait until it is gone. */
void oa_mapping_begin_leaving(struct oa_mapping *mapping);

/* Takes a locked mapping out of the table, and unlocks it. */
void oa_mapping_remove(struct oa_table *table, struct oa_mapping *mapping);

/* The device address of ADDRESS, or zero. The caller has no mapping locked. */
uintptr_t oa_mapping_translate(struct oa_table *table, uintptr_t address);

/* Whether the next mapping above POINTER, at most REACH bytes away, is part of something that
 * starts at or below it. If so, *SHIFT takes a host address to its device address. Never waits. */
bool oa_mapping_match_base(struct oa_table *table, uintptr_t pointer, size_t reach,
                           uintptr_t *shift);

struct oa_words oa_mapping_show(const struct oa_mapping *mapping);

static inline uint32_t oa_mapping_count(const struct oa_mapping *mapping, enum oa_count which)
{
    return atomic_load_explicit(&mapping->counts[which], memory_order_relaxed);
}

static inline void oa_mapping_set_count(struct oa_mapping *mapping, enum oa_count which,
                                        uint32_t count)
{
    atomic_store_explicit(&mapping->counts[which], count, memory_order_relaxed);
}

static inline bool oa_mapping_is_counted(const struct oa_mapping *mapping)
{
    return oa_mapping_count(mapping, OA_DYNAMIC_COUNT) || oa_mapping_count(mapping, OA_HOLD_COUNT);
}

static inline bool oa_mapping_is_in_transit(const struct oa_mapping *mapping)
{
    /* Acquire, with the unlock: an entry that has arrived is complete, and so is its first copy. */
    return atomic_load_explicit(&mapping->state, memory_order_acquire) == OA_IN_TRANSIT;
}

/* Added to a host address, this gives the device address. */
static inline uintptr_t oa_mapping_shift(const struct oa_mapping *mapping)
{
    return mapping->device - mapping->host.begin;
}

#endif
