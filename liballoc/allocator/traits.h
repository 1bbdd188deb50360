/* From a list of traits to a descriptor, and the names of both keys and values. */
#ifndef OA_ALLOCATOR_TRAITS_H
#define OA_ALLOCATOR_TRAITS_H

#include <ompalloc/trait_check.h>

#include "base/text.h"

static inline bool oa_pools_follow_teams(const struct oa_descriptor *descriptor)
{
    return descriptor->pool_size != 0 &&
           (descriptor->access == OA_ACCESS_PTEAM || descriptor->access == OA_ACCESS_CGROUP);
}

/* oa_traits_check, with words for what it refuses. */
oa_status oa_traits_apply(struct oa_descriptor *descriptor, size_t count,
                          const struct oa_trait *traits, struct oa_complaint *complaint);

/* Such as "null_fb", for the value of a trait in a descriptor. */
const char *oa_trait_word(unsigned value);

/* Reads the two sides of "key=value". The value of fb_data is left to the caller. */
oa_status oa_trait_from_text(struct oa_text key, struct oa_text value, struct oa_trait *trait,
                             struct oa_complaint *complaint);

#endif
