/* What a handle stands for, in a form that host and device code share. It holds no pointers. */
#ifndef OMPALLOC_DESCRIPTOR_H
#define OMPALLOC_DESCRIPTOR_H

#include <stddef.h>
#include <stdint.h>

/* A handle is a generation above an index, 31 bits in all: clang 14 passes the handle of an
 * allocate clause as an int. Predefined handles have generation 0 and the lowest indexes. */
#define OA_HANDLE_INDEX_BITS 20
#define OA_HANDLE_BITS 31
#define OA_FIRST_USER_INDEX 1024

struct oa_descriptor {
    uint64_t handle;
    uint64_t alignment;
    uint64_t pool_size; /* zero for no pool */
    uint64_t part_size; /* zero to let ompalloc choose */
    uint64_t fallback_allocator;
    uint32_t space;
    uint8_t access, fallback, partition; /* values of enum oa_trait_value */
    uint8_t pinned;
};

_Static_assert(sizeof(struct oa_descriptor) == 48 && _Alignof(struct oa_descriptor) == 8 &&
                   offsetof(struct oa_descriptor, space) == 40 &&
                   offsetof(struct oa_descriptor, pinned) == 47,
               "the descriptor has one layout on every target");

#endif
