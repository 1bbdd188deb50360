/* A range of addresses, from BEGIN up to but not including END. */
#ifndef OA_OFFLOAD_BASE_RANGE_H
#define OA_OFFLOAD_BASE_RANGE_H

#include "base/bits.h"

struct oa_range {
    uintptr_t begin, end;
};

static inline struct oa_range oa_range_at(uintptr_t begin, size_t size)
{
    return (struct oa_range){begin, begin + size};
}

static inline size_t oa_range_size(struct oa_range range)
{
    return range.end - range.begin;
}

static inline bool oa_range_has(struct oa_range range, uintptr_t address)
{
    return address >= range.begin && address < range.end;
}

static inline bool oa_range_covers(struct oa_range outer, struct oa_range inner)
{
    return inner.begin >= outer.begin && inner.end <= outer.end;
}

#endif
