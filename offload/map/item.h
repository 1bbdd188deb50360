/* One list item of a directive, or something that the runtime derives from one. */
#ifndef OA_OFFLOAD_MAP_ITEM_H
#define OA_OFFLOAD_MAP_ITEM_H

#include "offload/base/compiler.h"
#include "offload/base/range.h"

enum oa_role {
    OA_DATA,    /* counted, and copied as its type says; never created if it is empty */
    OA_PROBE,   /* only looked up */
    OA_POINTER, /* looked up, to be attached to its partner */
    OA_MAPPER,  /* stands for its components; translated as its partner is */
    OA_ASIDE    /* no business of the table's */
};

struct oa_item {
    uintptr_t begin;
    size_t size; /* zero for probes and pointers */
    union {
        uintptr_t base;
        uintptr_t device_value;          /* of a pointer, while it is being copied */
        const struct oa_stride *strides; /* with OA_MAP_STRIDED */
    };
    uint64_t type;
    const char *name;
    uintptr_t shift; /* from host to device addresses; zero while it is not mapped */
    union {
        uint32_t partner;
        uint16_t padding; /* of a private copy */
    };
    uint8_t role;
    uint8_t dimensions; /* with OA_MAP_STRIDED */
    bool is_frame;      /* only spans other items, which may be mapped apart */
    bool is_mapped : 1, is_new : 1, has_private_copy : 1;
};

static inline struct oa_range oa_item_range(const struct oa_item *item)
{
    return oa_range_at(item->begin, item->size);
}

#endif
