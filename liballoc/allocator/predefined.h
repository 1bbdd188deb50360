/* The predefined allocators of OpenMP, LLVM and GCC. */
#ifndef OA_ALLOCATOR_PREDEFINED_H
#define OA_ALLOCATOR_PREDEFINED_H

#include "allocator/traits.h"

struct oa_predefined {
    const char *stem; /* the name without _alloc or _space */
    const char *short_name;
    oa_allocator handle;
    oa_space space;
    bool names_space; /* stem_space is the name of the space */
};

/* Ends with a null stem. */
extern const struct oa_predefined oa_predefined_allocators[];

/* NULL for any other handle. */
const char *oa_predefined_stem(uint64_t handle);

struct oa_descriptor oa_predefined_descriptor(const struct oa_predefined *predefined);

#endif
