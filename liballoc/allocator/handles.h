/* The table of allocators. A handle's index leads to its entry, without a lock; its generation
 * tells a stale handle from the entry's next user. Entries are never moved or unmapped. */
#ifndef OA_ALLOCATOR_HANDLES_H
#define OA_ALLOCATOR_HANDLES_H

#include <ompalloc/descriptor.h>

#include "heap/heap.h"

enum { OA_MAX_ALLOCATORS = (1 << OA_HANDLE_INDEX_BITS) - OA_FIRST_USER_INDEX };

/* The table grows by this many entries at a time. The first chunk is the predefined handles'. */
enum { OA_HANDLE_CHUNK = OA_FIRST_USER_INDEX };

struct oa_allocator {
    _Atomic uint64_t live_handle; /* zero unless the allocator exists */
    struct oa_descriptor descriptor;
    oa_pool_list pools;
    _Atomic(struct oa_placement *) placement; /* found on first use */

    /* Rises with every allocator, so a fallback chain, which leads to older ones, has an end. */
    uint64_t serial;

    /* The largest alignment that it had to give as another allocator's fallback. */
    atomic_size_t borrowed_alignment;

    /* These belong to observed.c, and all may be NULL. */
    _Atomic(struct oa_stats *) stats;
    char *name;
    const char *backing; /* "file" or "buffer" */
    const void *creator;
    bool yields; /* it keeps to its space's limit by giving way (precedence.h), and not by refusing
                  */

    struct oa_allocator *next_free;
};

/* Enters the predefined allocators. */
void oa_handles_init(void);

/* Gives a predefined handle other traits, before the library has started. False without memory. */
bool oa_handle_redefine(const struct oa_descriptor *descriptor);

/* What default_mem_fb leads to: default memory, even where the default allocator is redefined. */
struct oa_allocator *oa_handle_last_resort(void);

/* NULL unless HANDLE, which may be any value, is live. */
struct oa_allocator *oa_handle_find(uint64_t handle);

/* PLACEMENT may be NULL. */
oa_status oa_handle_create(const struct oa_descriptor *descriptor, struct oa_placement *placement,
                           uint64_t *handle);

/* Ends a user's handle and returns its entry, or NULL if it was not live. Once the entry is
 * emptied, oa_handle_recycle lets it be used again. */
struct oa_allocator *oa_handle_revoke(uint64_t handle);
void oa_handle_recycle(struct oa_allocator *entry);

/* Rises after each creation and each destruction. */
uint64_t oa_handles_edition(void);

/* Moves *FIRST, the first index of a chunk, on to a chunk that has changed after edition SINCE, and
 * copies its descriptors, with zeros where no allocator is live. Returns how many, up to the last
 * index that was ever used: 0 if no such chunk is left. */
size_t oa_handles_read(size_t *first, uint64_t since, struct oa_descriptor *descriptors);

void oa_handles_each_lock(oa_lock_action *action);

#endif
