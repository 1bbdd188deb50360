/* From a list of traits to a descriptor, and the names of both keys and values. */
#ifndef OA_ALLOCATOR_TRAITS_H
#define OA_ALLOCATOR_TRAITS_H

#include <ompalloc/descriptor.h>

#include "base/text.h"

#define OA_MAX_ALIGNMENT ((size_t)1 << 30)

/* OpenMP 6.0's further keys and values, as LLVM numbers them. */
enum {
    OA_TRAIT_PIN_DEVICE = 9,
    OA_TRAIT_PREFERRED_DEVICE = 10,
    OA_TRAIT_DEVICE_ACCESS = 11,
    OA_TRAIT_TARGET_ACCESS = 12,
    OA_TRAIT_ATOMIC_SCOPE = 13,
    OA_LAST_TRAIT = OA_TRAIT_PART_SIZE
};
enum { OA_VALUE_ALL = 19, OA_VALUE_SINGLE = 20, OA_VALUE_MULTIPLE = 21, OA_VALUE_MEMSPACE = 22 };

/* An allocator in SPACE with every trait at its default. */
struct oa_descriptor oa_default_descriptor(oa_space space);

static inline bool oa_pools_follow_teams(const struct oa_descriptor *descriptor)
{
    return descriptor->pool_size != 0 &&
           (descriptor->access == OA_ACCESS_PTEAM || descriptor->access == OA_ACCESS_CGROUP);
}

/* Checks the traits and applies them. It does not look whether fb_data is a live handle. */
oa_status oa_traits_apply(struct oa_descriptor *descriptor, size_t count,
                          const struct oa_trait *traits, struct oa_complaint *complaint);

/* Such as "null_fb", for the value of a trait in a descriptor. */
const char *oa_trait_word(unsigned value);

/* Reads the two sides of "key=value". The value of fb_data is left to the caller. */
oa_status oa_trait_from_text(struct oa_text key, struct oa_text value, struct oa_trait *trait,
                             struct oa_complaint *complaint);

#endif
