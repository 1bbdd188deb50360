/* Telling of a wrong map: the variable, the line, and what to write instead. Each is told once. */
#ifndef OA_OFFLOAD_CHECK_MISTAKES_H
#define OA_OFFLOAD_CHECK_MISTAKES_H

#include "offload/check/shadow.h"

enum oa_mistake {
    OA_STALE_ON_DEVICE,
    OA_NEVER_WRITTEN,
    OA_LOST_ON_DEVICE,
    OA_OUTSIDE,
    OA_STALE_ON_HOST,
    OA_DROPPED_AND_READ,
    OA_DROPPED,
    OA_OVERWRITTEN_AND_READ,
    OA_OVERWRITTEN
};

void oa_mistakes_start(bool aborts);

/* OFFSET is that of a byte which shows it. */
void oa_tell_mistake(enum oa_mistake mistake, const struct oa_shadow *shadow, ptrdiff_t offset,
                     const struct oa_location *location);

/* The directive is about to copy SIZE bytes, and the host has fewer there. */
void oa_tell_too_long(const struct oa_directive *directive, const char *name, size_t size);

/* The region has used host memory through the pointer NAME, or if OFFSET is not negative, through
 * the pointer at that byte of NAME. */
void oa_tell_unmapped(const struct oa_directive *region, const char *name, ptrdiff_t offset);

#endif
